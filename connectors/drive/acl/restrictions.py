"""A shared drive's restrictions. They block people whose permissions Drive still lists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from connectors.drive.acl.directory import GoogleDirectory
from connectors.drive.acl.permissions import COMPANY_ONLY, Role, Share, download_role
from connectors.drive.api.responses import Record, record
from schema.events import EMPLOYEES, domain_principal


@dataclass(frozen=True, kw_only=True)
class Restrictions:
    """Its repr is hashed into stored cursors, so renaming it or a field costs every source a full scan."""

    members_only: bool = False
    domain_only: bool = False
    download: Role = Role.READER  # the lowest role that may download


NONE = Restrictions()
UNKNOWN = Restrictions(members_only=True, domain_only=True)


def restrictions_of(drive: Record) -> Restrictions:
    given = record(drive, "restrictions")
    return Restrictions(
        members_only=bool(given.get("driveMembersOnly")),
        domain_only=bool(given.get("domainUsersOnly")),
        download=download_role(given, record(given, "downloadRestriction")),
    )


def among_members(shares: tuple[Share, ...], members: tuple[Share, ...], directory: GoogleDirectory) -> Iterator[Share]:
    """Narrows shares to the drive's members, who may be members through a group."""
    own = {member.principal for member in members}
    for share in shares:
        if share.principal in own:
            yield share
            continue
        # Members inherit, so outside a limited-access folder another share can only give them a higher role.
        covered = {other.principal for other in shares if other.role >= share.role and other.end is None}
        if uncovered := own - covered:
            named = directory.expanded(share.principal)
            inside = frozenset().union(*map(directory.expanded, uncovered))
            both = {person for person in named if _within(person, inside)} | {
                person for person in inside if _within(person, named)
            }
            yield from (replace(share, principal=principal) for principal in both)


def inside_company(shares: tuple[Share, ...], directory: GoogleDirectory) -> Iterator[Share]:
    """Narrows shares to people in the company. The drive must be the company's, or the account could not see it."""
    for share in shares:
        if share.principal == EMPLOYEES:
            yield from (replace(share, principal=domain_principal(domain)) for domain in directory.domains())
        elif share.group:
            yield replace(share, principal=share.principal + COMPANY_ONLY)
        elif directory.is_inside(share.principal):
            yield share


def _within(principal: str, others: frozenset[str]) -> bool:
    return not others.isdisjoint((principal, EMPLOYEES, domain_principal(principal.rpartition("@")[2])))
