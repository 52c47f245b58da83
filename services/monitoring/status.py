"""What an installation holds, who can read it, and what waits. `bible status --json` prints this."""

from dataclasses import asdict, replace
from datetime import datetime

from pydantic import BaseModel

from compiler import llm_pipeline
from compiler.index import embed_passages
from inference.llm.gateway import Gateway
from schema.api.admin import Group, Skip
from schema.settings import Settings
from services.build import large_bills
from services.sources.source_status import SourceStatus, source_status
from store.acl import access
from store.acl.access import Reader
from store.backup import restored_copy
from store.backup.restored_copy import RestoredCopy
from store.db import Connection, session
from store.db.database import LEADER, Store
from store.git import file_versions, remotes
from store.llm import llm_calls, readings
from store.monitoring import llm_progress
from store.people import directory, teams
from store.raw.kept_texts import KeptItem
from store.sources import backlog, credentials, sources
from store.sources.sources import Team
from store.wiki import conventions


class RemoteStatus(BaseModel):
    url: str
    pushed_at: datetime | None
    behind: bool
    error: str | None


class TeamStatus(BaseModel):
    id: int
    name: str
    members: list[str]
    owner: str | None
    wiki: str
    pages: int
    withheld: int  # items kept out of git, because not every member can read them
    held_in_history: int  # items that would have left its git history, but for a legal hold
    remote: RemoteStatus | None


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
    pending: int  # documents and threads that wait to be read or linked
    unwritten: int  # pages that wait to be written
    needs_approval: bool  # so much waits to be read that an admin must say yes first
    setbacks: list[Skip]
    rejected: int
    today: Spend
    total: Spend
    daily_budget: float | None
    daily_tokens: int | None


class Status(BaseModel):
    home: str
    scheduled: bool  # whether a worker runs the schedule
    restored_copy: RestoredCopy | None  # until an admin activates it
    needs_credentials: list[str]  # what this process cannot decrypt, each with the command that stores it again
    groups: list[Group]  # those that teams and readers name
    sources: list[SourceStatus]
    teams: list[TeamStatus]
    backlog: Backlog
    model: ModelStatus
    awaiting_reread: list[KeptItem]  # what this version reads differently, and an upgrade left alone


def status(store: Store, db: Connection, viewer: Reader | None = None) -> Status:
    """With a viewer, the names of files and channels that they cannot read are withheld."""
    settings = store.settings
    source_statuses = [source_status(db, source, viewer) for source in sources.active(db)]
    team_statuses = [team_status(db, settings, team) for team in sources.teams(db).values()]
    named = {member for team in team_statuses for member in team.members}
    named |= {principal for source in source_statuses for readers in source.readers for principal in readers.principals}
    return Status(
        home=str(settings.home),
        scheduled=session.is_locked(db, LEADER),
        restored_copy=restored_copy.state(db),
        needs_credentials=credentials.unreadable(db, settings),
        groups=[group for group in directory.groups(db) if group.principal in named],
        sources=source_statuses,
        teams=team_statuses,
        backlog=Backlog(**asdict(backlog.counts(db, embed_passages.scope(db, settings)))),
        model=_model(store, db, viewer),
        awaiting_reread=[replace(item, path="") if viewer else item for item in readings.left_alone(db)],
    )


def _model(store: Store, db: Connection, viewer: Reader | None) -> ModelStatus:
    settings = store.settings
    outbound = access.outbound(db, settings)
    fingerprint = None
    if settings.writer:
        fingerprint = llm_pipeline.fingerprint(Gateway(store, compiling=True), conventions.current(db))
    counts = llm_progress.counts(db, fingerprint, outbound)
    errors = llm_progress.errors(db, outbound)
    return ModelStatus(
        name=settings.llm_model,
        hosts=sorted({endpoint.host for endpoint in settings.endpoints}),
        send_restricted=settings.llm_send_restricted,
        needs_approval=large_bills.needs_approval(store, db),
        setbacks=[error.model_copy(update={"path": ""}) for error in errors] if viewer else errors,
        today=Spend(**asdict(llm_calls.spent(db, today=True))),
        total=Spend(**asdict(llm_calls.spent(db, today=False))),
        daily_budget=settings.daily_budget,
        daily_tokens=settings.daily_tokens,
        **asdict(counts if fingerprint else replace(counts, unsent=0, pending=0, unwritten=0)),
    )


def team_status(db: Connection, settings: Settings, team: Team) -> TeamStatus:
    counts = teams.counts(db, team)
    return TeamStatus(
        id=team.id,
        name=team.name,
        members=team.members,
        owner=team.owner,
        wiki=str(settings.wiki(team.name)),
        held_in_history=file_versions.deferred(db, team.id),
        remote=_remote(remotes.repo_status(db, team.id)),
        pages=counts.pages,
        withheld=counts.withheld,
    )


def _remote(repo: remotes.RepoStatus) -> RemoteStatus | None:
    if (remote := repo.remote) is None:
        return None
    behind = remote.pushed != (repo.committed or "")
    return RemoteStatus(url=remote.url, pushed_at=remote.pushed_at, behind=behind, error=remote.error)
