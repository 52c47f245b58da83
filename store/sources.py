"""The configured sources and teams."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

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


def teams(db: Connection) -> dict[str, Team]:
    return {row["name"]: Team(**row) for row in rows(db, "sources.teams")}


def active(db: Connection) -> list[Source]:
    found = rows(db, "sources.active")
    for row in found:
        row["skipped"] = [Skipped(**each) for each in row["skipped"]]
    return [Source(**row) for row in found]
