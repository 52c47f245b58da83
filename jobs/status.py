"""What an installation holds, who can read it, and what waits. `bible status --json` prints this."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from compiler import parse
from models import embedder
from schema.settings import Settings
from store import access, sources
from store.queries import Connection, first, rows
from store.sources import Source, SourceKind, Team


class Skip(BaseModel):
    path: str
    reason: str
    count: int = 1


class Readers(BaseModel):
    label: str
    principals: list[str]
    doubt: Literal["omitted", "disputed"] | None  # a newer export lacks the channel, or exports disagree


class SourceStatus(BaseModel):
    name: str
    kind: SourceKind
    location: str
    team: str
    items: int
    redactions: int
    readers: list[Readers]
    skipped: list[Skip]
    error: str | None
    synced_at: datetime | None


class TeamStatus(BaseModel):
    name: str
    members: list[str]
    wiki: str
    pages: int
    withheld: int  # items kept out of git, because not every member can read them


class Backlog(BaseModel):
    items: int
    embeddings: int
    wikis: int


class Status(BaseModel):
    home: str
    sources: list[SourceStatus]
    teams: list[TeamStatus]
    backlog: Backlog


def status(db: Connection, settings: Settings) -> Status:
    return Status(
        home=str(settings.home),
        sources=[_source(db, source) for source in sources.active(db)],
        teams=[_team(db, settings, team) for team in sources.teams(db).values()],
        backlog=Backlog.model_validate(first(db, "sources.backlog", model=embedder.NAME)),
    )


def _source(db: Connection, source: Source) -> SourceStatus:
    (held,) = rows(db, "sources.held", id=source.id, parser=parse.VERSION)
    unreadable = [Skip(**each) for each in held["unreadable"]]
    return SourceStatus(
        name=source.name,
        kind=source.kind,
        location=source.location,
        team=source.team,
        items=held["items"] - len(unreadable),
        redactions=held["redactions"],
        readers=[Readers(**row) for row in rows(db, "sources.readers", id=source.id)],
        skipped=unreadable + [Skip(path=each.path, reason=each.reason, count=each.count) for each in source.skipped],
        error=source.error,
        synced_at=source.synced_at,
    )


def _team(db: Connection, settings: Settings, team: Team) -> TeamStatus:
    shared = access.shared_audiences(db, team.id, team.members)
    (figures,) = rows(db, "sources.team_figures", team=team.id, shared=shared)
    return TeamStatus(name=team.name, members=team.members, wiki=str(settings.wiki(team.name)), **figures)
