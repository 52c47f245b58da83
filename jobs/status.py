"""What an installation holds, who can read it, and what waits. `bible status --json` prints this."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from compiler import embed, parse
from compiler.model import steps
from models.gateway import Gateway
from schema.settings import Settings
from store import access, conventions, sources
from store.database import Store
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
    never_send: bool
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


class Spend(BaseModel):
    calls: int
    sent: int  # tokens
    cached: int  # those of them that the provider had cached
    received: int
    cost: float | None  # None without prices


class ModelStatus(BaseModel):
    name: str | None
    hosts: list[str]  # all that may get text
    send_restricted: bool
    unsent: int  # items that may not go to a model
    pending: int  # files and conversations that wait to be read or reconciled
    unwritten: int  # pages whose prose waits
    setbacks: list[Skip]
    rejected: int
    today: Spend
    total: Spend
    daily_budget: float | None
    daily_tokens: int | None


class Status(BaseModel):
    home: str
    sources: list[SourceStatus]
    teams: list[TeamStatus]
    backlog: Backlog
    model: ModelStatus


def status(store: Store, db: Connection) -> Status:
    settings = store.settings
    return Status(
        home=str(settings.home),
        sources=[_source(db, source) for source in sources.active(db)],
        teams=[_team(db, settings, team) for team in sources.teams(db).values()],
        backlog=Backlog.model_validate(first(db, "sources.backlog", **embed.scope(db, settings))),
        model=_model(store, db),
    )


def _model(store: Store, db: Connection) -> ModelStatus:
    settings = store.settings
    outbound = access.outbound(db, settings).parameters
    reading = settings.writer and steps.fingerprint(Gateway(store, compiling=True), conventions.current(db))
    (figures,) = rows(db, "readings.figures", reading=reading, **outbound)
    today, total = (Spend(**rows(db, "calls.spent", today=only_today)[0]) for only_today in (True, False))
    return ModelStatus(
        name=settings.llm_model,
        hosts=sorted({each.host for each in settings.endpoints}),
        send_restricted=settings.llm_send_restricted,
        setbacks=[Skip(**row) for row in rows(db, "readings.setbacks", **outbound)],
        today=today,
        total=total,
        daily_budget=settings.daily_budget,
        daily_tokens=settings.daily_tokens,
        **(figures if reading else figures | {"unsent": 0, "pending": 0, "unwritten": 0}),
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
        never_send=source.never_send,
        error=source.error,
        synced_at=source.synced_at,
    )


def _team(db: Connection, settings: Settings, team: Team) -> TeamStatus:
    shared = access.shared_audiences(db, team.id, team.members)
    (figures,) = rows(db, "sources.team_figures", team=team.id, shared=shared)
    return TeamStatus(name=team.name, members=team.members, wiki=str(settings.wiki(team.name)), **figures)
