"""Stores the events of a connector in short transactions. None is open while the connector waits for the network."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from schema.errors import SourceError, SourceStoppedError
from schema.events import (
    AccessRevoked,
    Account,
    Acl,
    AllReported,
    ChannelRestored,
    ConnectorEvent,
    ContainerRead,
    ContainerUnchanged,
    Group,
    Item,
    ItemDeleted,
    ItemDropped,
    ItemUnchanged,
    ScanAbandoned,
    ScanFinished,
    Skipped,
    SyncCheckpoint,
    SyncDepth,
    SyncStarted,
)
from schema.settings import Settings
from store.acl import outdated_files
from store.acl.record_permissions import PermissionWriter
from store.db import Connection, session
from store.db.database import changing_items
from store.db.queries import run, value
from store.erasure import blocklist
from store.raw import channel_names, current_revisions, skipped_items, slack_copies
from store.raw.current_revisions import Changes
from store.raw.source_items import SourceItems, StoredItems
from store.sources import sources
from store.sources.sources import Source

MAX_EVENTS, MAX_BYTES, MAX_SECONDS = 1000, 32 * 2**20, 2.0
# A file counts as at least this many bytes of a batch, because other writers wait while it goes to disk.
MIN_FILE_BYTES = 2**17
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# Called after each batch with what the read has changed so far.
BatchCallback = Callable[[Changes], None]


@dataclass(kw_only=True)
class Ingest:
    """Stores one read of one source. Without a `depth`, the read only updates single items and is not a sync."""

    db: Connection
    settings: Settings
    source: Source
    depth: SyncDepth | None = None
    stored: BatchCallback | None = None
    changes: Changes = field(default_factory=Changes)
    waiting: set[int] = field(default_factory=set)  # without a depth: the items that now wait for the compiler

    def __post_init__(self) -> None:
        self._started: datetime = session.now(self.db)
        self._snapshot: SyncStarted | None = None
        self._items = SourceItems(self.db, self.settings, self.source, self._started)
        self.known = StoredItems(self.db, self.source.id, self._items)
        self._permissions = PermissionWriter(
            self.db, self.source, self._started, self.settings.trust_seconds, self.settings.company_trust_seconds
        )

    def store_events(self, events: Iterable[ConnectorEvent]) -> Changes:
        """Stores the events. If file storage fails, the rest is still stored and StorageError is raised at the end."""
        for batch, finished in _batches(events):
            if any(isinstance(event, Item) and event.kind == "file" for event in batch):
                self._items.prepare_for_files()
            with changing_items(self.db):
                if not value(self.db, "ingest.is_running", id=self.source.id):
                    raise SourceStoppedError(f"{self.source.name} is paused, or was removed.")
                session.discard_plans(self.db)
                for event in blocklist.without_blocked(self.db, batch):
                    self._add(event)
                self._items.write()
                self._permissions.apply()
                if finished and self._snapshot and self.depth and not self._items.failure:
                    self._finish(self._snapshot, self.depth)
                touched = self._items.take_touched()
                if self.source.kind in ("slack", "slack-export"):
                    touched |= channel_names.remove_private_names(self.db, self.settings)
                    touched |= slack_copies.share_decisions(self.db, touched)
                changes, waiting = current_revisions.resolve(self.db, touched)
            self.changes += changes
            self.waiting.update(waiting if self.depth is None else ())
            if self.stored:
                self.stored(self.changes)
        if self._items.failure:
            raise self._items.failure
        return self.changes

    def _add(self, event: ConnectorEvent) -> None:
        match event:
            case SyncStarted():
                self._snapshot = event
                self._permissions.begin(event)
            case SyncCheckpoint():
                self._items.mark_seen()
                self._items.write()  # shows whether the files can be stored, and so whether the cursor may advance
                self._save_cursor(event.cursor)
            case ChannelRestored():
                self._permissions.add(event)
                self._items.restore(event.key)
            case Account() | Group() | Acl() | AccessRevoked() | AllReported():
                self._permissions.add(event)
            case Item() if channel_names.mentioned_channels(event):
                self._permissions.apply()  # this read may have made a mentioned channel public
                self._items.add(channel_names.without_private(self.db, event))
            case ItemUnchanged(outdated=True):
                if acl := outdated_files.acl_of_earlier_readers(self.db, self.source.id, event, self._started):
                    self._permissions.add(acl)
                self._items.add(replace(event, acl=acl.key) if acl else event)
            case Item() | ItemUnchanged() | ItemDeleted() | ItemDropped() | ScanFinished() | ScanAbandoned():
                self._items.add(event)
            case ContainerRead():
                self._items.finish_container(event)
            case ContainerUnchanged():
                skipped_items.keep_inside(self.db, self.source.id, event)
            case Skipped():
                skipped_items.add(self.db, self.source.id, event, self.depth, self._started)

    def _finish(self, snapshot: SyncStarted, depth: SyncDepth) -> None:
        self._save_cursor(snapshot.cursor)
        run(self.db, "ingest.end_first_sync", id=self.source.id)
        skipped_items.end_read(self.db, self.source.id, depth if self.source.is_live else "full", self._started)
        if self.source.kind == "slack-export":
            self._permissions.add(AllReported(what="acls"))
            newly_dated = run(
                self.db, "ingest.set_as_of", id=self.source.id, as_of=[float(part) for part in snapshot.as_of]
            )
            if newly_dated and value(self.db, "ingest.has_other_slack_source", source=self.source.id):
                self.changes += current_revisions.resolve_source(self.db, self.source.id)

    def _save_cursor(self, cursor: str | None) -> None:
        """After a storage failure the cursor stays, so that the next read meets the unstored files again."""
        if cursor is not None and not self._items.failure:
            sources.set_cursor(self.db, self.source.id, cursor)


def _storable(event: ConnectorEvent) -> ConnectorEvent:
    """Replaces the characters that Postgres refuses, so that one odd name does not stop a sync."""
    replaced: dict[str, Any] = {}
    for name, field_value in vars(event).items():
        if isinstance(field_value, str) and not field_value.isprintable() and _UNSTORABLE.search(field_value):
            replaced[name] = _UNSTORABLE.sub("\ufffd", field_value)
        elif name == "places" and field_value and _UNSTORABLE.search("".join(field_value)):
            replaced[name] = tuple(_UNSTORABLE.sub("\ufffd", place) for place in field_value)
    return replace(event, **replaced) if replaced else event


def _batches(events: Iterable[ConnectorEvent]) -> Iterator[tuple[list[ConnectorEvent], bool]]:
    """Yields each batch with whether the read finished. The events before a failure are yielded too."""
    batch: list[ConnectorEvent] = []
    size, began = 0, time.monotonic()
    try:
        for event in events:
            batch.append(_storable(event))
            if isinstance(event, Item):
                size += max(len(event.content), MIN_FILE_BYTES if event.kind == "file" else 0)
            full = len(batch) >= MAX_EVENTS or size >= MAX_BYTES or time.monotonic() - began > MAX_SECONDS
            if full or isinstance(event, SyncCheckpoint):
                yield batch, False
                batch, size, began = [], 0, time.monotonic()
    except SourceError:
        yield batch, False
        raise
    yield batch, True
