"""Writes who may read what. Reading it is the job of `access`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from schema.events import EMPLOYEES, Acl, Frozen, Revoked, workspace_principal
from store.acl.precedence import Stated, clearly_newer, deciding
from store.db import Connection
from store.db.queries import column, rows, run, table, value
from store.sources import workspaces


@dataclass(frozen=True, kw_only=True)
class _Statement(Stated):
    acl: int
    source: int
    label: str
    principals: list[str]
    expiring: dict[str, str]
    listed: bool  # in the source's last read
    live: bool
    open_to: list[str]  # the principals that mean all employees
    tenant: str | None  # a channel's workspace
    in_workspace: bool
    readers: list[str] | None  # those that an admin gave a Slack source

    @property
    def opened(self) -> bool:
        return EMPLOYEES in (self.readers or ())


def state(db: Connection, acl: Acl, *, source: int, as_of: list[float], live: bool = False) -> list[int]:
    """Record what one source says. It takes effect when the ids that this returns are settled."""
    expiring = Jsonb({principal: moment.isoformat() for principal, moment in acl.expiring.items()})
    said: dict[str, Any] = {"key": acl.key, "label": acl.label, "principals": sorted(acl.principals)}
    said["downloaders"] = None if acl.downloaders is None else sorted(acl.downloaders)
    said["in_workspace"] = acl.in_workspace
    return column(db, "acl_writer.state", source=source, as_of=as_of, live=live, expiring=expiring, **said)


def revoke(db: Connection, revoked: Revoked, **said: Any) -> list[int]:
    principals, freeze = sorted(revoked.principals), isinstance(revoked, Frozen)
    changed = column(db, "acl_writer.revoke", key=revoked.key, principals=principals, freeze=freeze, **said)
    run(db, "acl_writer.revoke_lost", key=revoked.key, principals=principals, source=said["source"])
    return changed


def frozen(db: Connection, source_id: int) -> dict[str, Acl]:
    return {
        row["key"]: Acl(key=row["key"], label=row["label"], principals=frozenset(row["principals"]))
        for row in rows(db, "acl_writer.frozen", source=source_id)
    }


def settle(db: Connection, source_id: int, only: Collection[int] | None = None) -> None:
    """Work out the grants of these audiences, or of all that the source bears on."""
    wanted = sorted(column(db, "acl_writer.borne_on", source=source_id) if only is None else only)
    run(db, "acl_writer.lock", ids=wanted)
    by_acl: dict[int, list[_Statement]] = defaultdict(list)
    by_source: dict[int, dict[int, _Statement]] = defaultdict(dict)
    for each in (
        _Statement(acl=row.pop("audience"), **row)
        for row in rows(db, "acl_writer.statements", ids=wanted, source=source_id)
    ):
        by_acl[each.acl].append(each)
        if each.listed:
            by_source[each.source][each.acl] = each
    closed_workspaces = workspaces.members_only(db)
    for acl in wanted:
        decisive = deciding(by_acl[acl])
        newest = max(decisive, key=lambda each: each.as_of)
        granted = set.intersection(*(set(each.principals) for each in decisive))
        # A public channel that a newer export of the workspace omits was made private, or deleted.
        omitted = not newest.listed or any(
            acl not in other and _supersedes(other, by_source[newest.source]) for other in by_source.values()
        )
        if omitted:
            granted.discard(EMPLOYEES)
        disputed = len({frozenset(each.principals) for each in decisive}) > 1
        doubt = "omitted" if omitted else "disputed" if disputed else None
        members_only = EMPLOYEES in granted and newest.tenant in closed_workspaces and not _opened(by_acl[acl])
        if members_only:
            granted.remove(EMPLOYEES)
            if newest.tenant and newest.in_workspace:
                granted.add(workspace_principal("slack", newest.tenant))
        limits = _limits(by_acl[acl])
        grants = table(_grant(workspaces.limited(principal, limits), newest, decisive) for principal in sorted(granted))
        facts = {"label": newest.label, "doubt": doubt, "members_only": members_only, "limits": limits}
        run(db, "acl_writer.grant", audience=acl, rows=grants, **facts)


def set_source_readers(db: Connection, source_id: int, label: str, principals: frozenset[str]) -> None:
    """A folder's readers are its audience. Those of Slack or an export limit its channels, or as everyone open them."""
    if workspaces.set_readers(db, source_id, principals):
        settle(db, source_id)
        return
    acl = Acl(key=source_key(source_id), label=label, principals=principals)
    settle(db, source_id, state(db, acl, source=source_id, as_of=[0.0, 0.0]))


def source_readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(value(db, "acl_writer.stated", key=source_key(source_id)) or workspaces.readers(db, source_id))


def source_key(source_id: int) -> str:
    return f"source:{source_id}"


def _opened(statements: list[_Statement]) -> bool:
    """Opening an old export must not open what a newer source reads in the same channel."""
    active = deciding([statement for statement in statements if statement.active])
    return bool(active) and all(statement.opened for statement in active)


def _limits(statements: list[_Statement]) -> list[int]:
    """Removing a source leaves its limit on the channel, until an admin gives readers to one that remains."""
    chosen = [statement for statement in statements if statement.readers]
    in_force = [statement for statement in chosen if statement.active] or chosen
    return sorted(statement.source for statement in in_force if not statement.opened)


def _grant(principal: str, newest: _Statement, decisive: list[_Statement]) -> dict[str, Any]:
    """A grant from a live source lapses when that source falls silent, and later if it is to all employees."""
    live = next((statement for statement in decisive if statement.live and statement.active), None)
    return {
        "principal": principal,
        "expires_at": newest.expiring.get(principal),
        "source_id": live and live.source,
        "company_wide": live is not None and principal in live.open_to,
    }


def _supersedes(one: dict[int, _Statement], other: dict[int, _Statement]) -> bool:
    common = next((acl for acl in other if acl in one), None)
    return common is not None and clearly_newer(one[common], other[common])
