"""What Drive's permissions grant, as principals and audiences."""

import hashlib
import json
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from connectors.drive.replies import Record, moment, records, text
from schema.events import EMPLOYEES, Audience, domain_principal, email_principal, group_principal

PROVIDER = "google"

_GROUP = group_principal(PROVIDER, "")
_MANAGERS = ("owner", "organizer")
_READERS = (*_MANAGERS, "fileOrganizer", "writer", "commenter", "reader", "")


@dataclass(frozen=True, kw_only=True)
class Grants:
    ends: tuple[tuple[str, datetime | None], ...] = ()  # each principal in order, and when its access ends

    @property
    def groups(self) -> list[str]:
        """Their addresses."""
        return [principal.removeprefix(_GROUP) for principal, _ in self.ends if principal.startswith(_GROUP)]

    def audience(self, namespace: str) -> Audience:
        digest = hashlib.sha256(json.dumps(self.ends, default=str).encode()).hexdigest()[:32]
        return Audience(
            key=f"drive:{namespace}:{digest}",
            label=f"Drive files shared with {self._summary()}",
            principals=frozenset(principal for principal, _ in self.ends),
            expiring={principal: end for principal, end in self.ends if end},
        )

    def _summary(self) -> str:
        kinds = Counter(principal.partition(":")[0] for principal, _ in self.ends)
        nouns = (("domain", "domain", "domains"), ("group", "group", "groups"), ("email", "person", "people"))
        parts = [f"{kinds[kind]} {one if kinds[kind] == 1 else many}" for kind, one, many in nouns if kinds[kind]]
        return "all employees" if kinds[EMPLOYEES] else ", ".join(parts) or "nobody known"


CLOSED = Grants()


def granted(permissions: Iterable[Record], *, cut_off: Collection[str] = ()) -> Grants:
    """`cut_off` holds the folders above a limited-access one, from which only managers inherit."""
    ends: dict[str, datetime | None] = {}
    for permission in permissions:
        principal = _principal(permission)
        if principal is None or _is_cut_off(permission, cut_off):
            continue
        end = moment(text(permission, "expirationTime"))
        if end is None and permission.get("expirationTime"):
            continue
        other = ends.get(principal, end)
        ends[sys.intern(principal)] = max(end, other) if end and other else None
    return Grants(ends=tuple(sorted(ends.items())))


def _principal(permission: Record) -> str | None:
    if permission.get("deleted") or permission.get("view") or text(permission, "role") not in _READERS:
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


def _is_cut_off(permission: Record, folders: Collection[str]) -> bool:
    details = records(permission, "permissionDetails")
    return bool(details) and all(
        text(each, "inheritedFrom") in folders and (text(each, "role") or text(permission, "role")) not in _MANAGERS
        for each in details
    )
