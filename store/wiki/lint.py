"""Stores lint passes, the fixes that they make, and merges of pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from psycopg.types.json import Jsonb

from schema.api.lint import Kind
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run, value


@dataclass(frozen=True, kw_only=True)
class RecurringName:
    key: str
    name: str
    sources: int


def can_read_repo(db: Connection, reader: Reader, team: int) -> bool:
    """Whether the reader can read everything that goes into the team's repo."""
    return bool(value(db, "lint.can_read_repo", team=team, **reader.parameters))


def recurring_names(db: Connection, reader: Reader, team: int, min_sources: int) -> list[RecurringName]:
    """Names, other than people's, that several sources mention. The most frequent come first."""
    found = rows(db, "lint.recurring_names", least=min_sources, team=team, **reader.parameters)
    return [RecurringName(**row) for row in found]


def add_pass(db: Connection, team: int, *, pages: int, faults: Mapping[Kind, int], fixed: int) -> None:
    """Records a pass for log.md, with the number of queries since the last one."""
    run(db, "lint.add_pass", team=team, pages=pages, faults=Jsonb(faults), fixed=fixed)


def set_old_before(db: Connection, team: int, day: date) -> None:
    """From now on, the team's pages mark unconfirmed statements from before this day as old."""
    run(db, "lint.set_old_before", team=team, day=day)


def add_link(db: Connection, team: int, key: str, target: str) -> None:
    run(db, "lint.add_link", team=team, key=key, target=target)


def mark_stale(db: Connection, team: int, keys: list[str]) -> None:
    """Has the next compile write these pages again."""
    run(db, "lint.mark_stale", team=team, keys=keys)


def merge(db: Connection, team: int, *, key: str, item: str | None, into_key: str, into_item: str | None) -> None:
    run(db, "lint.merge", team=team, key=key, item=item, into_key=into_key, into_item=into_item)


def unmerge(db: Connection, merge_id: int) -> None:
    run(db, "lint.unmerge", id=merge_id)


def forget_unused(db: Connection) -> None:
    """Deletes the added links and merges whose pages no longer have any source."""
    run(db, "lint.forget_unused")
