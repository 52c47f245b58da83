"""Reads and changes the configured sources, and lists the teams."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from psycopg.types.json import Jsonb

from store.acl import acl_writer
from store.audit import audit_log
from store.db import Connection
from store.db.queries import column, rows, run, value
from store.raw import current_revisions
from store.raw.current_revisions import Changes
from store.sources import workspaces

DEFAULT_TEAM = "company"
SourceKind = Literal["folder", "slack-export", "slack", "drive", "uploads"]
LIVE_KINDS: tuple[SourceKind, ...] = ("slack", "drive")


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
    location: str  # a path, or KIND:NAME
    team: str
    cursor: str
    options: dict[str, Any]
    secrets: bytes | None = field(repr=False)
    paused: bool
    never_send: bool
    synced_at: datetime | None
    trusted_until: datetime | None  # when its permissions expire
    listener_error: str | None  # why no Slack events arrive
    retention_days: int | None
    removed: bool
    # Set on the removed entry that a moved source leaves behind: its id, or the entry's own id if it was deleted.
    moved_to: int | None

    @property
    def is_live(self) -> bool:
        return self.kind in LIVE_KINDS

    @property
    def without_joining(self) -> "Source":
        """The same source, with a Slack bot that joins no channels."""
        return replace(self, options=self.options | {"join": False}) if self.kind == "slack" else self


def teams(db: Connection) -> dict[str, Team]:
    return {row["name"]: Team(**row) for row in rows(db, "sources.teams")}


def teams_with_wikis(db: Connection) -> list[Team]:
    """The teams that a source, a route or a saved answer feeds, or that have had pages before."""
    names = column(db, "sources.teams_with_wikis")
    return [team for name, team in teams(db).items() if name in names]


def active(db: Connection) -> list[Source]:
    return [Source(**row) for row in rows(db, "sources.active")]


def removed(db: Connection) -> list[Source]:
    """The folders and exports that are no longer read, as they last were."""
    return [Source(**row) for row in rows(db, "sources.removed")]


def by_id(db: Connection, source_id: int, *, removed_too: bool = False) -> Source | None:
    return next((Source(**row) for row in rows(db, "sources.one", id=source_id, removed_too=removed_too)), None)


def at_location(db: Connection, location: str) -> Source | None:
    return next((source for source in active(db) if source.location == location), None)


def last_removed(db: Connection, location: str) -> Source | None:
    return next((Source(**row) for row in rows(db, "sources.last_removed", location=location)), None)


def add(db: Connection, actor: str, name: str, kind: SourceKind, location: str, team: str) -> int:
    source_id: int = value(
        db, "sources.add", name=name, kind=kind, location=location, team=team, live=kind in LIVE_KINDS
    )
    audit_log.record(db, actor, "source.add", source=source_id, location=location, team=team)
    return source_id


def configure(db: Connection, source_id: int, options: dict[str, Any], secrets: bytes, home_domain: str | None) -> None:
    """Stores a live source's options and encrypted credentials, and asks for a full sync."""
    run(db, "sources.configure", id=source_id, options=Jsonb(options), secrets=secrets, domain=home_domain)


def confine(db: Connection, source_id: int) -> None:
    """Marks a folder that was added without the server's shell, and so must stay inside an approved root."""
    run(db, "sources.confine", id=source_id)


def record_admin_choices(
    db: Connection, source_id: int, *, readers: bool, never_send: bool, predecessor: int | None
) -> None:
    """Records which settings an admin gave when adding a folder. Its first files are not held back for those."""
    given = [name for name, chosen in (("readers", readers), ("sending", never_send)) if chosen]
    run(db, "sources.record_admin_choices", id=source_id, vouched=given, chosen=readers, earlier=predecessor)


def mark_readers_chosen(db: Connection, source_id: int) -> None:
    """Records that an admin has chosen the readers, so that files with personal data are no longer held back."""
    run(db, "sources.choose_readers", id=source_id)


def set_team(db: Connection, actor: str, source_id: int, team: str) -> Changes:
    """Moves a source and its items to another team."""
    run(db, "sources.set_team", id=source_id, team=team)
    audit_log.record(db, actor, "source.move", source=source_id, team=team)
    return current_revisions.resolve_source(db, source_id)


def set_readers(db: Connection, actor: str, source_id: int, label: str, readers: frozenset[str]) -> None:
    acl_writer.set_source_readers(db, source_id, label, readers)
    audit_log.record(db, actor, "source.readers", source=source_id, readers=sorted(readers))


def set_never_send(db: Connection, source_id: int, never_send: bool) -> bool:
    """Returns whether that is a change."""
    return run(db, "sources.set_never_send", id=source_id, never=never_send) > 0


def set_paused(db: Connection, source_id: int, paused: bool) -> bool:
    """Returns whether that is a change."""
    return run(db, "sources.pause", id=source_id, paused=paused) > 0


def request_full_sync(db: Connection, source_id: int) -> None:
    run(db, "sources.request", id=source_id)


def remove(db: Connection, source_id: int) -> Changes:
    """Marks a source as removed, and retracts the items that no other source has. Call it inside `changing_items`."""
    run(db, "sources.remove", id=source_id)
    acl_writer.update_grants(db, source_id)
    return current_revisions.resolve_source(db, source_id)


def set_cursor(db: Connection, source_id: int, cursor: str) -> None:
    run(db, "sources.set_cursor", id=source_id, cursor=cursor)


def set_listener_error(db: Connection, source_id: int, error: str | None) -> bool:
    """Records why no Slack events arrive, or with None that they do. Returns whether that is a change."""
    return run(db, "sources.set_listener_error", id=source_id, problem=error) > 0


def free_name(db: Connection, location: str) -> str:
    """The shortest suffix of a path that is not yet the name of a source."""
    taken, parts = {source.name for source in active(db)}, Path(location).parts[1:]
    names = ("/".join(parts[-depth:]) for depth in range(1, len(parts) + 1))
    return next((name for name in names if name not in taken), location)


def leave_behind(db: Connection, source: Source, *, active: bool) -> None:
    """Creates an entry with a moved source's settings under its old name and path, for whatever is put there next."""
    entry = value(db, "sources.leave_behind", id=source.id, name=source.name, location=source.location, active=active)
    readers = acl_writer.source_readers(db, source.id)
    if readers or source.kind == "folder":
        acl_writer.set_source_readers(db, entry, Path(source.location).name, readers)


def has_no_readers(db: Connection, source: Source) -> bool:
    """Whether a folder or export has no readers at all, which can happen after a restore replays the ledger."""
    readers = acl_writer.source_readers(db, source.id)
    return not readers if source.kind == "folder" else readers == {workspaces.NOBODY}


def stop_looking_for(db: Connection, source_id: int) -> None:
    """Stops searching for a removed folder that was also deleted. The search costs every sync an extra walk."""
    run(db, "sources.stop_looking", id=source_id)
