"""The configured sources and teams."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg.rows import DictRow

from schema.events import Skipped
from store.queries import Connection, rows

DEFAULT_TEAM = "company"
SourceKind = Literal["folder", "slack-export"]


@dataclass(frozen=True, kw_only=True)
class Team:
    id: int
    name: str
    members: list[str]


@dataclass(frozen=True, kw_only=True)
class Source:
    id: int
    name: str
    kind: SourceKind
    location: str
    team: str
    cursor: str
    as_of: list[float]
    skipped: list[Skipped]
    error: str | None
    synced_at: datetime | None
    never_send: bool


def teams(db: Connection) -> dict[str, Team]:
    return {row["name"]: Team(**row) for row in rows(db, "sources.teams")}


def active(db: Connection) -> list[Source]:
    return [_source(row) for row in rows(db, "sources.active")]


def last_removed(db: Connection, location: str) -> Source | None:
    return next(map(_source, rows(db, "sources.last_removed", location=location)), None)


def _source(row: DictRow) -> Source:
    row["skipped"] = [Skipped(**each) for each in row["skipped"]]
    return Source(**row)
