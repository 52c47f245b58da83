"""The configured sources and teams."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from store import audit
from store.queries import Connection, rows, value

DEFAULT_TEAM = "company"
SourceKind = Literal["folder", "slack-export", "slack", "drive", "uploads"]
LIVE: tuple[SourceKind, ...] = ("slack", "drive")


@dataclass(frozen=True, kw_only=True)
class Team:
    id: int
    name: str
    members: list[str]
    owner: str | None


@dataclass(frozen=True, kw_only=True)
class Source:
    id: int
    name: str
    kind: SourceKind
    location: str  # a path, or else the kind and name
    team: str
    cursor: str
    options: dict[str, Any]
    secrets: bytes | None = field(repr=False)
    paused: bool
    never_send: bool
    synced_at: datetime | None
    trusted_until: datetime | None
    deafness: str | None
    retention_days: int | None

    @property
    def is_live(self) -> bool:
        return self.kind in LIVE

    @property
    def unobtrusive(self) -> "Source":
        """The same, with a bot that joins no channel."""
        return replace(self, options=self.options | {"join": False}) if self.kind == "slack" else self


def teams(db: Connection) -> dict[str, Team]:
    return {row["name"]: Team(**row) for row in rows(db, "sources.teams")}


def active(db: Connection) -> list[Source]:
    return [Source(**row) for row in rows(db, "sources.active")]


def by_id(db: Connection, identifier: int) -> Source | None:
    return next((Source(**row) for row in rows(db, "sources.one", id=identifier)), None)


def last_removed(db: Connection, location: str) -> Source | None:
    return next((Source(**row) for row in rows(db, "sources.last_removed", location=location)), None)


def add(db: Connection, actor: str, name: str, kind: SourceKind, location: str, team: str) -> int:
    identifier: int = value(db, "sources.add", name=name, kind=kind, location=location, team=team, live=kind in LIVE)
    audit.record(db, actor, "source.add", source=identifier, location=location, team=team)
    return identifier
