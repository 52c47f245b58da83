"""Stores lint passes, the last one's findings, the fixes that they make, and merges of pages."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from psycopg.types.json import Jsonb

from schema.api.lint import Fault, Kind
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, first, rows, run, table, value


@dataclass(frozen=True, kw_only=True)
class RecurringName:
    key: str
    name: str
    units: list[int]


@dataclass(frozen=True, kw_only=True)
class LastPass:
    at: datetime
    pages: int


def can_read_repo(db: Connection, reader: Reader, team: int) -> bool:
    """Whether the reader can read everything that goes into the team's repo."""
    return bool(value(db, "lint.can_read_repo", team=team, **reader.parameters))


def recurring_names(db: Connection, reader: Reader, team: int, min_sources: int) -> list[RecurringName]:
    """Names, other than people's, that several sources mention and none defines. The most frequent come first."""
    found = rows(db, "lint.recurring_names", least=min_sources, team=team, **reader.parameters)
    return [RecurringName(**row) for row in found]


def add_pass(db: Connection, team: int, *, pages: int, faults: Mapping[Kind, int], fixed: int) -> None:
    """Records a pass for log.md, with the number of queries since the last one."""
    run(db, "lint.add_pass", team=team, pages=pages, faults=Jsonb(faults), fixed=fixed)


def set_old_before(db: Connection, team: int, day: date) -> None:
    """From now on, the team's pages mark unconfirmed statements from before this day as old."""
    run(db, "lint.set_old_before", team=team, day=day)


def keep_faults(db: Connection, team: int, faults: Iterable[tuple[Fault, Collection[int]]]) -> None:
    """Replaces the team's last findings. Each comes with the units that it was made from."""
    records = (
        {"position": at, "units": sorted(units), "record": fault.model_dump(exclude={"team"})}
        for at, (fault, units) in enumerate(faults)
    )
    run(db, "lint.drop_findings", team=team)
    run(db, "lint.add_findings", team=team, rows=table(records))


def last_pass(db: Connection, team: int) -> LastPass | None:
    row = first(db, "lint.last_pass", team=team)
    return LastPass(**row) if row else None


def kept_faults(db: Connection, reader: Reader, team: int, name: str) -> list[Fault]:
    """The last findings that still hold, and that were made only from what the reader can read now."""
    return [Fault(team=name, **record) for record in column(db, "lint.kept_faults", team=team, **reader.parameters)]


def mark_stale(db: Connection, team: int, keys: list[str]) -> None:
    """Has the next compile write these pages again."""
    run(db, "lint.mark_stale", team=team, keys=keys)


def merge(db: Connection, team: int, *, key: str, item: str | None, into_key: str, into_item: str | None) -> None:
    run(db, "lint.merge", team=team, key=key, item=item, into_key=into_key, into_item=into_item)


def unmerge(db: Connection, merge_id: int) -> None:
    run(db, "lint.unmerge", id=merge_id)


def forget_unused(db: Connection) -> None:
    """Deletes the findings whose sources have changed, and the merges whose pages no longer have any source."""
    run(db, "lint.forget_unused")
