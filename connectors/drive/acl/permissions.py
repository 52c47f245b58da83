"""Turns a file's Drive permissions into principals and an ACL."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import lru_cache

from connectors.drive.api.responses import Record, parse_time, records, text
from schema.events import EMPLOYEES, Acl, domain_principal, email_principal, group_principal

PROVIDER = "google"
# After a group's address, it names those of its members who are in the company. No address holds a space.
COMPANY_ONLY = " (company members)"

_GROUP = group_principal(PROVIDER, "")


class Role(IntEnum):
    """Its name and members are hashed into stored cursors, through the repr of Restrictions."""

    READER = 1
    WRITER = 2
    MANAGER = 3


_ROLES = {
    **dict.fromkeys(("reader", "commenter", ""), Role.READER),
    **dict.fromkeys(("writer", "fileOrganizer"), Role.WRITER),
    **dict.fromkeys(("organizer", "owner"), Role.MANAGER),
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Share:
    principal: str
    role: Role
    end: datetime | None = None

    @property
    def group(self) -> str:
        return group_address(self.principal)


@dataclass(frozen=True, kw_only=True)
class Grants:
    ends: tuple[tuple[str, datetime | None], ...] = ()  # each principal in order, and when its access ends
    downloaders: frozenset[str] | None = None  # None: all of them

    @property
    def groups(self) -> list[str]:
        """The addresses of the groups that have access."""
        return [address for principal, _ in self.ends if (address := group_address(principal))]

    def acl(self, namespace: str) -> Acl:
        facts = self.ends if self.downloaders is None else (self.ends, sorted(self.downloaders))
        digest = hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:32]
        return Acl(
            key=f"drive:{namespace}:{digest}",
            label=f"Drive files shared with {self._summary()}",
            principals=frozenset(principal for principal, _ in self.ends),
            expiring={principal: end for principal, end in self.ends if end},
            downloaders=self.downloaders,
        )

    def _summary(self) -> str:
        kinds = Counter(principal.partition(":")[0] for principal, _ in self.ends)
        nouns = (("domain", "domain", "domains"), ("group", "group", "groups"), ("email", "person", "people"))
        parts = [
            f"{kinds[kind]} {singular if kinds[kind] == 1 else many}" for kind, singular, many in nouns if kinds[kind]
        ]
        return "all employees" if kinds[EMPLOYEES] else ", ".join(parts) or "nobody known"


CLOSED = Grants()


def granted(shares: Collection[Share], *, download: Role) -> Grants:
    """Merges a file's shares into one grant for each principal. `download` is the lowest role that may download."""
    ends: dict[str, datetime | None] = {}
    for share in shares:
        other = ends.get(share.principal, share.end)
        ends[share.principal] = max(share.end, other) if share.end and other else None
    allowed = frozenset(
        share.principal for share in shares if share.role >= download and share.end == ends[share.principal]
    )
    return Grants(ends=tuple(sorted(ends.items())), downloaders=None if allowed == ends.keys() else allowed)


def shares_of(permissions: Iterable[Record], *, cut_off: Collection[str] = ()) -> tuple[Share, ...]:
    """Parses Drive's permission records, leaving out those that grant nothing here.

    `cut_off` holds the folders above a limited-access folder. Only managers inherit access from those.
    """
    shares = []
    for permission in permissions:
        principal, role = _principal(permission), _role(permission, cut_off)
        end = parse_time(text(permission, "expirationTime"))
        if principal and role and (end or not permission.get("expirationTime")):
            shares.append(_share(principal, role, end))
    return tuple(shares)


def download_role(resource: Record, *restrictions: Record) -> Role:
    """The lowest role that may download, by a file's or a drive's older flag and its DownloadRestriction records."""
    if any(restriction.get("restrictedForWriters") for restriction in restrictions):
        return Role.MANAGER
    for_readers = any(restriction.get("restrictedForReaders") for restriction in restrictions)
    return Role.WRITER if for_readers or resource.get("copyRequiresWriterPermission") else Role.READER


def group_address(principal: str) -> str:
    """The address of a group principal. Empty for any other principal."""
    return principal.removeprefix(_GROUP) if principal.startswith(_GROUP) else ""


@lru_cache(maxsize=2**16)
def _share(principal: str, role: Role, end: datetime | None) -> Share:
    """Cached to save memory: a full scan holds every file's shares, and most are alike."""
    return Share(principal=principal, role=role, end=end)


def _principal(permission: Record) -> str | None:
    if permission.get("deleted") or permission.get("view"):
        return None
    address, domain = text(permission, "emailAddress").lower(), text(permission, "domain").lower()
    discoverable = permission.get("allowFileDiscovery") is True
    match permission.get("type"):
        case "user" if address:
            return email_principal(address)
        case "group" if address:
            return group_principal(PROVIDER, address)
        case "domain" if domain and discoverable:
            return domain_principal(domain)
        case "anyone" if discoverable:
            return EMPLOYEES
    return None


def _role(permission: Record, cut_off: Collection[str]) -> Role | None:
    stated, details = _ROLES.get(text(permission, "role")), records(permission, "permissionDetails")
    if not stated or not any(text(detail, "inheritedFrom") in cut_off for detail in details):
        return stated
    roles = [(detail, _ROLES.get(text(detail, "role") or text(permission, "role"), Role.READER)) for detail in details]
    kept = (role for detail, role in roles if role == Role.MANAGER or text(detail, "inheritedFrom") not in cut_off)
    return max(kept, default=None)
