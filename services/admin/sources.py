"""Adds, lists, syncs and removes sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from compiler.pipeline import derive
from jobs import queue
from schema.api.admin import NewFolder, NewSource
from schema.progress import SILENT, Progress
from schema.source_options import DriveOptions, DriveSecretChanges, Finding, SlackOptions, SlackSecretChanges
from services.admin.context import AdminContext
from services.people import teams
from services.sources import folders, live_sources
from services.sources.source_status import SourceStatus, source_status
from services.sync.sync_source import sync
from store.db import session
from store.db.database import LEADER
from store.monitoring import admin_screens
from store.raw.current_revisions import Changes
from store.sources import file_passwords, sources
from store.sources.sources import Source


@dataclass(frozen=True, kw_only=True)
class SyncActivity:
    queued: set[int]  # the sources whose requested sync has not started
    busy: bool  # a sync is running or waiting
    scheduled: bool  # a worker is running the schedule


def add(admin: AdminContext, new: NewSource) -> tuple[Source, list[Finding]]:
    """Adds a source of any kind, or changes a known one. Returns it with the results of its connection test."""
    choices = new.model_dump(include={"team", "never_send", "paused", "allow_unmatched", "remove_secrets"})
    if isinstance(new, NewFolder):
        readers = teams.selected_principals(admin.db, new.readers, new.groups, new.everyone)
        source = add_folder(admin, new.path, readers=readers, **choices)
        return source, live_sources.test(admin.db, admin.settings, source)
    return connect(admin, new.name, new.options, new.secrets, **choices, **new.model_dump(include={"everyone"}))


def add_folder(
    admin: AdminContext,
    path: str,
    *,
    team: str | None,
    readers: frozenset[str] | None,
    never_send: bool | None,
    paused: bool,
) -> Source:
    """Adds a folder, file or Slack export. Only the shell may name a path outside BIBLE_FOLDER_ROOTS."""
    source = live_sources.add_folder(
        admin.db,
        admin.settings,
        admin.actor,
        path,
        team=team,
        readers=readers,
        never_send=never_send,
        paused=paused,
        confined=not admin.is_shell,
    )
    admin.queue_compile()
    return source


def connect(
    admin: AdminContext,
    name: str,
    options: SlackOptions | DriveOptions,
    secrets: SlackSecretChanges | DriveSecretChanges,
    progress: Progress = SILENT,
    **choices: Any,
) -> tuple[Source, list[Finding]]:
    """Connects Slack or Drive, with the `choices` of `live_sources.connect`. Only the shell may name any server."""
    choices |= {"confined": not admin.is_shell, "viewer": admin.reader, "progress": progress}
    connected = live_sources.connect(admin.db, admin.settings, admin.actor, name, options, secrets, **choices)
    admin.queue_compile()
    return connected


def statuses(admin: AdminContext) -> list[SourceStatus]:
    return [source_status(admin.db, source, admin.reader) for source in sources.active(admin.db)]


def sync_activity(admin: AdminContext, shown: Sequence[SourceStatus]) -> SyncActivity:
    queued = admin_screens.queued_syncs(admin.db)
    busy = any(source.state in ("new", "syncing") or source.id in queued for source in shown)
    return SyncActivity(queued=queued, busy=busy, scheduled=session.is_locked(admin.db, LEADER))


def resume(admin: AdminContext, source: Source, *, sync_soon: bool = False) -> None:
    """Lets a paused source be read again. With `sync_soon`, it does not wait for the schedule."""
    live_sources.pause(admin.db, admin.actor, source.id, paused=False)
    if sync_soon:
        queue.enqueue(admin.db, "sync", source=source.id, depth="full")


def pause(admin: AdminContext, source: Source) -> None:
    live_sources.pause(admin.db, admin.actor, source.id, paused=True)


def queue_sync(admin: AdminContext, source: Source) -> None:
    """Has a worker read the whole source."""
    live_sources.request_sync(admin.db, admin.actor, source)
    queue.enqueue(admin.db, "sync", source=source.id, depth="full")


def sync_now(admin: AdminContext, source: Source, progress: Progress) -> Changes:
    """Reads the whole source in this process, and makes it searchable. Its pages follow at the next compile."""
    live_sources.check_syncable(source)
    changes = sync(admin.db, admin.settings, source, "full", progress, wait=True)
    derive(admin.db, admin.settings, progress)
    return changes


def set_passwords(admin: AdminContext, source: Source, passwords: list[str]) -> None:
    """Replaces the passwords that are tried on the source's protected files."""
    file_passwords.save(admin.db, admin.settings, admin.actor, source.id, passwords)
    admin.queue_compile()


def remove(admin: AdminContext, source: Source) -> Changes:
    changes = folders.remove(admin.db, admin.actor, source)
    admin.queue_compile()
    return changes
