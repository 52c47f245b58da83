"""Two limits on Slack channels: workspaces that are for members only, and readers that an admin gave a source.

A grant on a limited channel goes to a principal such as `within:4,7:employees`. A reader has that principal if they
have `employees` and are among the readers of sources 4 and 7. So every query that checks grants applies the limits.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from schema.events import EMPLOYEES, Tenant
from store.db import Connection
from store.db.queries import column, rows, run, value

NOBODY = "nobody"  # as a source's only reader it closes the source, whereas no readers means no limit
_LIMITED = "within:"


@dataclass(frozen=True, kw_only=True)
class Limit:
    source: int
    name: str
    location: str
    readers: list[str]
    removed: bool


def record(db: Connection, source_id: int, tenants: Collection[Tenant]) -> set[int]:
    """Records the workspaces that a source reads. Returns the sources whose grants must be updated."""
    for tenant in tenants:
        run(db, "workspaces.state", source=source_id, tenant=tenant.id)
    return set(column(db, "workspaces.close", on_grid=[tenant.id for tenant in tenants if tenant.on_grid]))


def members_only(db: Connection) -> set[str]:
    """The workspaces whose public channels only their own members can read."""
    return set(column(db, "workspaces.members_only"))


def has_members_only(db: Connection, source_id: int) -> bool:
    """Whether any of the source's public channels is closed to employees outside its workspace."""
    return bool(value(db, "workspaces.has_members_only", source=source_id))


def readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(value(db, "workspaces.readers", source=source_id) or ())


def set_readers(db: Connection, source_id: int, principals: frozenset[str]) -> bool:
    """False if the source is neither Slack nor an export of it."""
    return bool(run(db, "workspaces.set_readers", source=source_id, readers=sorted(principals) or None))


def limits(db: Connection, source_id: int) -> list[Limit]:
    """The sources whose readers limit this source's channels."""
    return [Limit(**row) for row in rows(db, "workspaces.limits", source=source_id)]


def limited(principal: str, sources: Sequence[int]) -> str:
    return f"{_LIMITED}{','.join(map(str, sources))}:{principal}" if sources else principal


def unlimited(principal: str) -> str:
    return principal.split(":", 2)[2] if principal.startswith(_LIMITED) else principal


def limited_principals(db: Connection, principals: Collection[str]) -> set[str]:
    """The `within:` principals that a reader has, given their other principals with groups and teams."""
    own = [principal for principal in principals if principal.startswith((EMPLOYEES, "slack:", "workspace:"))]
    met = column(db, "workspaces.limits_met", principals=sorted(principals))
    return {limited(principal, sources) for sources in met for principal in own}
