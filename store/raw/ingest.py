"""Stores what a connector reports, in short transactions. None is open while the connector waits for its origin."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from schema.errors import HaltedError, SourceError
from schema.events import (
    Account,
    Acl,
    Checkpoint,
    Complete,
    Depth,
    Dropped,
    Event,
    Group,
    Item,
    Removed,
    Restored,
    Revoked,
    ScanAbandoned,
    ScanFinished,
    Skipped,
    Snapshot,
    Unchanged,
)
from schema.settings import Settings
from store.acl import outdated_files
from store.acl.record_permissions import Permissions
from store.db import Connection, session
from store.db.database import changing_items
from store.db.queries import run, value
from store.erasure import blocklist
from store.raw import channel_names, current_revisions, skipped_items, slack_copies
from store.raw.current_revisions import Changes
from store.raw.source_items import SourceItems, Stamps
from store.sources import sources
from store.sources.sources import Source

MAX_EVENTS, MAX_BYTES, MAX_SECONDS = 1000, 32 * 2**20, 2.0
# A file counts as at least this large, since it must reach the disk while others wait.
MIN_FILE = 2**17
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# Told after each batch what the read has changed so far.
Stored = Callable[[Changes], None]


@dataclass(kw_only=True)
class Ingest:
    """One read of one source. Without a depth, it is news of single items, and ends no listing."""

    db: Connection
    settings: Settings
    source: Source
    depth: Depth | None = None
    stored: Stored | None = None
    changes: Changes = field(default_factory=Changes)
    waiting: set[int] = field(default_factory=set)  # without a depth: the items that now wait for the compiler

    def __post_init__(self) -> None:
        self._started: datetime = session.now(self.db)
        self._snapshot: Snapshot | None = None
        self._holdings = SourceItems(self.db, self.settings, self.source, self._started)
        self.known = Stamps(self.db, self.source.id, self._holdings)
        self._permissions = Permissions(
            self.db, self.source, self._started, self.settings.trust_seconds, self.settings.company_trust_seconds
        )

    def take(self, events: Iterable[Event]) -> Changes:
        """If files cannot be stored, all else still is, and StorageError comes at the end."""
        for batch, last in _batches(events):
            if any(isinstance(each, Item) and each.kind == "file" for each in batch):
                self._holdings.prepare_for_files()
            with changing_items(self.db):
                if not value(self.db, "ingest.is_running", id=self.source.id):
                    raise HaltedError(f"{self.source.name} is paused, or was removed.")
                session.discard_plans(self.db)
                for event in blocklist.without_barred(self.db, batch):
                    self._add(event)
                self._holdings.write()
                self._permissions.settle()
                if last and self._snapshot and self.depth and not self._holdings.failure:
                    self._finish(self._snapshot, self.depth)
                touched = self._holdings.take_touched()
                if self.source.kind in ("slack", "slack-export"):
                    touched |= channel_names.withdraw(self.db, self.settings)
                    touched |= slack_copies.share_decisions(self.db, touched)
                changes, waiting = current_revisions.settle(self.db, touched)
            self.changes += changes
            self.waiting.update(waiting if self.depth is None else ())
            if self.stored:
                self.stored(self.changes)
        if self._holdings.failure:
            raise self._holdings.failure
        return self.changes

    def _add(self, event: Event) -> None:
        match event:
            case Snapshot():
                self._snapshot = event
                self._permissions.date(event)
            case Checkpoint():
                self._holdings.mark_seen()
                self._holdings.write()  # which tells whether its files can be stored
                self._advance(event.cursor)
            case Restored():
                self._permissions.add(event)
                self._holdings.restore(event.key)
            case Account() | Group() | Acl() | Revoked() | Complete():
                self._permissions.add(event)
            case Item() if channel_names.named(event):
                self._permissions.settle()  # this read may have made one of them public
                self._holdings.add(channel_names.without_private(self.db, event))
            case Unchanged(outdated=True):
                if acl := outdated_files.narrowed(self.db, self.source.id, event, self._started):
                    self._permissions.add(acl)
                self._holdings.add(replace(event, acl=acl.key) if acl else event)
            case Item() | Unchanged() | Removed() | Dropped() | ScanFinished() | ScanAbandoned():
                self._holdings.add(event)
            case Skipped():
                skipped_items.add(self.db, self.source.id, event, self.depth, self._started)

    def _finish(self, snapshot: Snapshot, depth: Depth) -> None:
        self._advance(snapshot.cursor)
        run(self.db, "ingest.end_vouching", id=self.source.id)
        skipped_items.end_read(self.db, self.source.id, depth if self.source.is_live else "full", self._started)
        if self.source.kind == "slack-export":
            self._permissions.add(Complete(what="audiences"))
            dated = run(self.db, "ingest.date", id=self.source.id, as_of=[float(part) for part in snapshot.as_of])
            if dated and value(self.db, "ingest.has_rival", source=self.source.id):
                self.changes += current_revisions.resettle(self.db, self.source.id)

    def _advance(self, cursor: str | None) -> None:
        """The next read must come across the files that this one could not store."""
        if cursor is not None and not self._holdings.failure:
            sources.set_cursor(self.db, self.source.id, cursor)


def _storable(event: Event) -> Event:
    """Postgres refuses these characters, and one odd name must not stop a sync."""
    mended: dict[str, Any] = {}
    for name, held in vars(event).items():
        if isinstance(held, str) and not held.isprintable() and _UNSTORABLE.search(held):
            mended[name] = _UNSTORABLE.sub("\ufffd", held)
        elif name == "places" and held and _UNSTORABLE.search("".join(held)):
            mended[name] = tuple(_UNSTORABLE.sub("\ufffd", each) for each in held)
    return replace(event, **mended) if mended else event


def _batches(events: Iterable[Event]) -> Iterator[tuple[list[Event], bool]]:
    """Each with whether the read ended well there. What came before a failure is true, and is stored too."""
    batch: list[Event] = []
    size, began = 0, time.monotonic()
    try:
        for event in events:
            batch.append(_storable(event))
            if isinstance(event, Item):
                size += max(len(event.content), MIN_FILE if event.kind == "file" else 0)
            full = len(batch) >= MAX_EVENTS or size >= MAX_BYTES or time.monotonic() - began > MAX_SECONDS
            if full or isinstance(event, Checkpoint):
                yield batch, False
                batch, size, began = [], 0, time.monotonic()
    except SourceError:
        yield batch, False
        raise
    yield batch, True
