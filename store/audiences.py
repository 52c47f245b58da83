"""Writes who may read what. Reading it is the job of `access`."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from schema.events import EMPLOYEES, Audience, Frozen, Revoked, workspace_principal
from store import workspaces
from store.queries import Connection, column, rows, run, table, value
from store.statements import Stated, clearly_newer, deciding


@dataclass(frozen=True, kw_only=True)
class _Statement(Stated):
    audience: int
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


def state(db: Connection, audience: Audience, *, source: int, as_of: list[float], live: bool = False) -> list[int]:
    """Record what one source says. It takes effect when the ids that this returns are settled."""
    expiring = Jsonb({principal: moment.isoformat() for principal, moment in audience.expiring.items()})
    said: dict[str, Any] = {"key": audience.key, "label": audience.label, "principals": sorted(audience.principals)}
    said["downloaders"] = None if audience.downloaders is None else sorted(audience.downloaders)
    said["in_workspace"] = audience.in_workspace
    return column(db, "audiences.state", source=source, as_of=as_of, live=live, expiring=expiring, **said)


def revoke(db: Connection, revoked: Revoked, **said: Any) -> list[int]:
    principals, freeze = sorted(revoked.principals), isinstance(revoked, Frozen)
    changed = column(db, "audiences.revoke", key=revoked.key, principals=principals, freeze=freeze, **said)
    run(db, "audiences.revoke_lost", key=revoked.key, principals=principals, source=said["source"])
    return changed


def frozen(db: Connection, source_id: int) -> dict[str, Audience]:
    return {
        row["key"]: Audience(key=row["key"], label=row["label"], principals=frozenset(row["principals"]))
        for row in rows(db, "audiences.frozen", source=source_id)
    }


def settle(db: Connection, source_id: int, only: Collection[int] | None = None) -> None:
    """Work out the grants of these audiences, or of all that the source bears on."""
    wanted = sorted(column(db, "audiences.borne_on", source=source_id) if only is None else only)
    run(db, "audiences.lock", ids=wanted)
    by_audience: dict[int, list[_Statement]] = defaultdict(list)
    by_source: dict[int, dict[int, _Statement]] = defaultdict(dict)
    for each in (_Statement(**row) for row in rows(db, "audiences.statements", ids=wanted, source=source_id)):
        by_audience[each.audience].append(each)
        if each.listed:
            by_source[each.source][each.audience] = each
    closed_workspaces = workspaces.members_only(db)
    for audience in wanted:
        decisive = deciding(by_audience[audience])
        newest = max(decisive, key=lambda each: each.as_of)
        granted = set.intersection(*(set(each.principals) for each in decisive))
        # A public channel that a newer export of the workspace omits was made private, or deleted.
        omitted = not newest.listed or any(
            audience not in other and _supersedes(other, by_source[newest.source]) for other in by_source.values()
        )
        if omitted:
            granted.discard(EMPLOYEES)
        disputed = len({frozenset(each.principals) for each in decisive}) > 1
        doubt = "omitted" if omitted else "disputed" if disputed else None
        members_only = (
            EMPLOYEES in granted and newest.tenant in closed_workspaces and not _opened(by_audience[audience])
        )
        if members_only:
            granted.remove(EMPLOYEES)
            if newest.tenant and newest.in_workspace:
                granted.add(workspace_principal("slack", newest.tenant))
        limits = _limits(by_audience[audience])
        grants = table(_grant(workspaces.limited(principal, limits), newest, decisive) for principal in sorted(granted))
        facts = {"label": newest.label, "doubt": doubt, "members_only": members_only, "limits": limits}
        run(db, "audiences.grant", audience=audience, rows=grants, **facts)


def set_source_readers(db: Connection, source_id: int, label: str, principals: frozenset[str]) -> None:
    """A folder's readers are its audience. Those of Slack or an export limit its channels, or as everyone open them."""
    if workspaces.set_readers(db, source_id, principals):
        settle(db, source_id)
        return
    audience = Audience(key=source_key(source_id), label=label, principals=principals)
    settle(db, source_id, state(db, audience, source=source_id, as_of=[0.0, 0.0]))


def source_readers(db: Connection, source_id: int) -> frozenset[str]:
    return frozenset(value(db, "audiences.stated", key=source_key(source_id)) or workspaces.readers(db, source_id))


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
    common = next((audience for audience in other if audience in one), None)
    return common is not None and clearly_newer(one[common], other[common])
