"""Records which revision of each item a source has (table `holdings`), and which scopes it has fully scanned."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any

from schema.errors import StorageError
from schema.events import (
    Account,
    Acl,
    ChannelLost,
    ContainerRead,
    Item,
    ItemDeleted,
    ItemDropped,
    ItemUnchanged,
    KnownItems,
    RestorableChannel,
    ScanAbandoned,
    ScanFinished,
)
from schema.settings import Settings
from store.acl import acl_writer, held_back, outdated_files
from store.db import Connection
from store.db.queries import column, rows, run, table
from store.originals import blobs
from store.people import identities
from store.raw import channel_names, file_locations, revisions, skipped_items
from store.raw.revisions import public_id
from store.sources import lost_channels
from store.sources.sources import Source

# Up to this many unchanged items are tracked in memory, so that polling an idle folder writes nothing.
MAX_REMEMBERED = 20_000


class StoredItems(KnownItems):
    """Tells a connector what is already stored from its source."""

    def __init__(self, db: Connection, source_id: int, read: "SourceItems | None" = None) -> None:
        self._db, self._source, self._read = db, source_id, read

    def with_keys(self, keys: Collection[str]) -> Mapping[str, str | None]:
        return self._stamps("source_items.stamps_among", ids=[*map(public_id, keys)])

    def with_prefix(self, prefix: str) -> Mapping[str, str | None]:
        return self._stamps("source_items.stamps_under", prefix=prefix)

    def members_of(self, containers: Collection[str]) -> Mapping[str, str | None]:
        return self._stamps("source_items.stamps_inside", keys=list(containers)) if containers else {}

    def origins(self) -> frozenset[str]:
        return frozenset(column(self._db, "source_items.origins", source=self._source))

    def known_accounts(self) -> Collection[Account]:
        return identities.accounts_of(self._db, self._source)

    def frozen_acls(self) -> Mapping[str, Acl]:
        return acl_writer.frozen(self._db, self._source)

    def restorable_channels(self) -> Mapping[str, RestorableChannel]:
        return lost_channels.recent(self._db, self._source)

    def can_store_files(self) -> bool:
        return self._read is None or self._read.failure is None

    def __getitem__(self, key: str) -> str | None:
        return self._all[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> Mapping[str, str | None]:
        return self._stamps("source_items.stamps")

    def _stamps(self, query: str, **parameters: Any) -> dict[str, str | None]:
        return {row["key"]: row["stamp"] for row in rows(self._db, query, source=self._source, **parameters)}


class SourceItems:
    """Buffers the item events of one read, and writes them in bulk."""

    def __init__(self, db: Connection, settings: Settings, source: Source, started: datetime) -> None:
        self._db, self._settings, self._source, self._started = db, settings, source, started
        self._buffer: dict[str, Item | ItemUnchanged | ItemDeleted | ItemDropped] = {}
        self._seen: list[str] = []
        self._touched: set[int] = set()
        self.failure: StorageError | None = None  # why this read stores no more files

    def prepare_for_files(self) -> None:
        """Call it before a transaction that may store files."""
        if self.failure is None:
            try:
                blobs.delete_orphans_if_idle(self._db, self._settings)
            except StorageError as error:
                self.failure = error

    def restore(self, key: str) -> None:
        """Brings back the items of a lost channel, given the key of its ACL."""
        self.write()
        self._touched.update(lost_channels.restore(self._db, self._source.id, key))
        channel_names.check_all(self._db)

    def add(self, event: Item | ItemUnchanged | ItemDeleted | ItemDropped | ScanFinished | ScanAbandoned) -> None:
        if isinstance(event, ScanFinished | ScanAbandoned):
            self.write()
            self._end_scopes(event)
            return
        if event.key in self._buffer:
            self.write()
        self._buffer[event.key] = event

    def finish_container(self, event: ContainerRead) -> None:
        self.write()
        skipped_items.clear_inside(self._db, self._source.id, [event.key], self._started)
        if event.stamp and self.failure is None:
            ids = [*map(public_id, event.members)]
            run(self._db, "source_items.set_stamp", source=self._source.id, ids=ids, stamp=event.stamp)

    def write(self) -> None:
        events, self._buffer = list(self._buffer.values()), {}
        if unstored := self._store_what_is_possible([event for event in events if isinstance(event, Item)]):
            self._seen += map(public_id, unstored)
            events = [event for event in events if event.key not in unstored]
        if removed := [
            {"id": public_id(event.key), "key": event.key} for event in events if isinstance(event, ItemDeleted)
        ]:
            self._change("source_items.upsert_deletions", rows=table(removed), live=self._source.is_live)
        if dropped := [public_id(event.key) for event in events if isinstance(event, ItemDropped)]:
            self._change("source_items.drop", ids=dropped)
        gone = [event.key for event in events if isinstance(event, ItemDeleted | ItemDropped)]
        skipped_items.clear_inside(self._db, self._source.id, gone, self._started)
        self._keep_unchanged([event for event in events if isinstance(event, ItemUnchanged)])
        skipped_items.clear(self._db, self._source.id, [event.key for event in events], self._started)

    def mark_seen(self) -> None:
        """Records that this read saw these items, so that the end of a full scan does not delete them."""
        if self._seen:
            run(self._db, "source_items.mark_seen", source=self._source.id, ids=self._seen)
            self._seen = []

    def take_touched(self) -> set[int]:
        """The ids of the items that have changed since the last call."""
        touched, self._touched = self._touched, set()
        return touched

    def _store_what_is_possible(self, items: list[Item]) -> set[str]:
        """Returns the keys of the files that could not be stored. They keep their earlier revisions."""
        files = {item.key for item in items if item.kind == "file"}
        if files and self.failure is None:
            try:
                with self._db.transaction():
                    self._store(items)
            except StorageError as error:
                self.failure = error
            else:
                return set()
        if messages := [item for item in items if item.key not in files]:
            self._store(messages)
        return files

    def _store(self, items: list[Item]) -> None:
        records = (
            {"id": public_id(item.key), "key": item.key, "kind": item.kind, "origin": item.origin, "scope": item.scope}
            for item in items
        )
        upserted = rows(self._db, "source_items.upsert_items", rows=table(records), source=self._source.id)
        by_key = {row["key"]: row for row in upserted}
        fresh: dict[int, Item] = {}
        for item in items:
            stored = by_key[item.key]
            # A scan and an event may cross, and Slack delivers events in any order.
            if (
                self._source.is_live
                and item.kind == "message"
                and (stored["deleted"] or stored["edited"] > item.edited_at)
            ):
                self._seen.append(public_id(item.key))
            else:
                fresh[stored["id"]] = item
        if files := {item_id: item for item_id, item in fresh.items() if item.kind == "file"}:
            held_back.check_arrivals(self._db, self._source.id, files)
            file_locations.record(self._db, self._source.id, files)
        revision_ids = revisions.record(self._db, self._settings, fresh)
        source_items = (
            {
                "item": item_id,
                "revision": revision_ids[item_id],
                "audience": item.acl or acl_writer.source_key(self._source.id),
                "stamp": item.stamp,
                "edited": item.edited_at,
                "scope": item.scope,
                "places": item.places,
            }
            for item_id, item in fresh.items()
        )
        self._change("source_items.upsert", rows=table(source_items))
        if files:
            outdated_files.clear(self._db, self._source.id, [file.key for file in files.values()])
            self._touched.update(held_back.drop_outdated(self._db, self._source.id))

    def _keep_unchanged(self, events: list[ItemUnchanged]) -> None:
        described = [event for event in events if event.acl or event.places is not None]
        if described:
            moves = ({"id": public_id(event.key), "audience": event.acl, "places": event.places} for event in described)
            self._change("source_items.set_acl_and_places", rows=table(moves))
        outdated_files.clear(self._db, self._source.id, [event.key for event in described if event.outdated is False])
        self._seen += (public_id(event.key) for event in events)
        if len(self._seen) > MAX_REMEMBERED:
            self.mark_seen()

    def _end_scopes(self, event: ScanFinished | ScanAbandoned) -> None:
        scopes = {"first": event.scope, "last": event.last_scope or event.scope}
        if isinstance(event, ChannelLost) and lost_channels.was_archived_meanwhile(
            self._db, self._source.id, event, self._started
        ):
            return
        if isinstance(event, ScanAbandoned):
            lost_channels.remember(self._db, self._source.id, event)
            self._change("source_items.abandon", **scopes)
        else:
            self._change("source_items.drop_unseen", seen=self._seen, started=self._started, **scopes)
            self._change("source_items.record_full_scan", **scopes)

    def _change(self, query: str, **parameters: Any) -> None:
        self._touched.update(column(self._db, query, source=self._source.id, **parameters))
