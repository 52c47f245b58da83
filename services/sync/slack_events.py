"""Receives Slack's events, applies revocations at once, and stores the rest from a queue."""

from collections.abc import Mapping
from typing import Any

from compiler.pipeline import derive
from connectors.slack.live.connector import SlackWorkspace
from connectors.slack.live.events.payloads import matters, revocations
from jobs import queue
from schema.errors import SourceError, SourceStoppedError, StorageError
from schema.events import AccessRevoked, Account, Acl, Skipped, account_principal
from schema.progress import Progress
from services.sources import connector_factory
from services.sync.sync_source import isolate_errors
from store.acl.record_permissions import PermissionWriter
from store.db import Connection, session
from store.db.database import Store, advisory_lock, changing_items
from store.people import directory
from store.raw import channel_names, current_revisions, skipped_items
from store.raw.ingest import Ingest
from store.sources import slack_inbox, sources
from store.sources.slack_inbox import QueuedEvent
from store.sources.sources import Source

BATCH_SIZE, MAX_TRIES, RETRY_SECONDS = 50, 4, 20


def lock_name(source_id: int) -> str:
    return f"events:{source_id}"


def receive(store: Store, source_id: int, payload: Mapping[str, Any]) -> None:
    """Once this returns, the event may be acknowledged, and any access that it takes away is gone."""
    if not matters(payload):
        return
    with store.pool.connection() as db:
        source = sources.by_id(db, source_id)
        if source is None:
            return
        permissions = PermissionWriter(db, source, session.now(db), store.settings.trust_seconds)
        for event in (revoked := revocations(payload, source.cursor)):
            assert isinstance(event, AccessRevoked | Account | Acl)
            if isinstance(event, Account) and _has_left(db, event):
                continue
            with db.transaction():
                permissions.add(event)
                permissions.apply()
        if not source.paused:
            slack_inbox.add(db, source.id, payload)
        if revoked or not source.paused:
            queue.enqueue(db, "follow", source=source.id)


def _has_left(db: Connection, account: Account) -> bool:
    """A late event that made someone a guest must not undo their deactivation."""
    known = directory.account(db, account_principal(account.provider, account.tenant, account.external_id))
    return known is not None and known.status == "deactivated"


class EventProcessor:
    """Stores queued events. It keeps each workspace's connector, so that names are not looked up again."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._workspaces: dict[int, tuple[bytes | None, SlackWorkspace]] = {}

    def follow(self, source_id: int) -> None:
        """Stores the events that wait. Raises BusyError if another worker is at it."""
        with self._store.pool.connection() as db, advisory_lock(db, lock_name(source_id)):
            while (source := sources.by_id(db, source_id)) and not source.paused:
                waiting = slack_inbox.due(db, source_id, BATCH_SIZE)
                if not waiting:
                    break
                # Events that failed in a batch are retried one by one, so that a bad one does not block the others.
                self._store_events(db, source, waiting[:1] if any(event.tries for event in waiting) else waiting)
                queue.compile_soon(db, self._store.settings)
            if source and source.paused:
                self._withdraw_names(db)

    def _withdraw_names(self, db: Connection) -> None:
        """A paused source stores no event, but one that made a channel private still counts."""
        with changing_items(db):
            _, waiting = current_revisions.resolve(db, channel_names.remove_private_names(db, self._store.settings))
        if waiting:
            derive(db, self._store.settings, self._progress, only=waiting)
            queue.compile_soon(db, self._store.settings)

    def _store_events(self, db: Connection, source: Source, waiting: list[QueuedEvent]) -> None:
        payloads = [event.payload for event in waiting]
        ingest = Ingest(db=db, settings=self._store.settings, source=source)
        known = ingest.known
        try:
            ingest.store_events(
                isolate_errors(lambda: self._workspace(source).follow(payloads, known=known, cursor=source.cursor))
            )
        except SourceStoppedError:
            return
        except (SourceError, StorageError) as error:
            if waiting[0].tries + 1 < MAX_TRIES:
                slack_inbox.retry_later(db, waiting, RETRY_SECONDS)
                waiting = []
            else:
                lost = Skipped(path="", reason=f"an event waits for the next rescan: {error}", missed=True)
                skipped_items.add(db, source.id, lost, None, session.now(db))
        slack_inbox.discard(db, waiting)
        derive(db, self._store.settings, self._progress, only=ingest.waiting)

    def _workspace(self, source: Source) -> SlackWorkspace:
        # Encrypted secrets differ each time that a source is configured.
        if self._workspaces.get(source.id, (None,))[0] != source.secrets:
            workspace = SlackWorkspace(
                *connector_factory.slack_settings(self._store.settings, source), sleep=self._progress.sleep
            )
            self._workspaces[source.id] = source.secrets, workspace
        return self._workspaces[source.id][1]
