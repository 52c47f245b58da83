"""Which revision of each item a source has, and which scopes it has listed."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any

from schema.errors import StorageError
from schema.events import (
    Account,
    Acl,
    Dropped,
    Item,
    KnownItems,
    Lost,
    LostChannel,
    Removed,
    ScanAbandoned,
    ScanFinished,
    Unchanged,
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

# Up to this many unchanged items are remembered instead of marked, so that watching a folder writes nothing.
MAX_REMEMBERED = 20_000


class Stamps(KnownItems):
    def __init__(self, db: Connection, source_id: int, read: "SourceItems | None" = None) -> None:
        self._db, self._source, self._read = db, source_id, read

    def among(self, keys: Collection[str]) -> Mapping[str, str | None]:
        return self._found("source_items.stamps_among", ids=[*map(public_id, keys)])

    def under(self, prefix: str) -> Mapping[str, str | None]:
        return self._found("source_items.stamps_under", prefix=prefix)

    def origins(self) -> frozenset[str]:
        return frozenset(column(self._db, "source_items.origins", source=self._source))

    def people(self) -> Collection[Account]:
        return identities.accounts_of(self._db, self._source)

    def frozen(self) -> Mapping[str, Acl]:
        return acl_writer.frozen(self._db, self._source)

    def lost(self) -> Mapping[str, LostChannel]:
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
        return self._found("source_items.stamps")

    def _found(self, query: str, **among: Any) -> dict[str, str | None]:
        return {row["key"]: row["stamp"] for row in rows(self._db, query, source=self._source, **among)}


class SourceItems:
    """Gathers one read's news of items, to write many in each statement."""

    def __init__(self, db: Connection, settings: Settings, source: Source, started: datetime) -> None:
        self._db, self._settings, self._source, self._started = db, settings, source, started
        self._news: dict[str, Item | Unchanged | Removed | Dropped] = {}
        self._seen: list[str] = []
        self._touched: set[int] = set()
        self.failure: StorageError | None = None  # why this read stores no more files

    def prepare_for_files(self) -> None:
        """Call it before a transaction that may store files."""
        if self.failure is None:
            try:
                blobs.tidy_if_idle(self._db, self._settings)
            except StorageError as error:
                self.failure = error

    def restore(self, key: str) -> None:
        self.write()
        self._touched.update(lost_channels.restore(self._db, self._source.id, key))
        channel_names.check_all(self._db)

    def add(self, event: Item | Unchanged | Removed | Dropped | ScanFinished | ScanAbandoned) -> None:
        if isinstance(event, ScanFinished | ScanAbandoned):
            self.write()
            self._end_scopes(event)
            return
        if event.key in self._news:
            self.write()
        self._news[event.key] = event

    def write(self) -> None:
        news, self._news = list(self._news.values()), {}
        if unstored := self._hold_what_can_be([each for each in news if isinstance(each, Item)]):
            self._seen += map(public_id, unstored)
            news = [event for event in news if event.key not in unstored]
        if removed := [{"id": public_id(each.key), "key": each.key} for each in news if isinstance(each, Removed)]:
            self._change("source_items.hold_deletions", rows=table(removed), live=self._source.is_live)
        if dropped := [public_id(each.key) for each in news if isinstance(each, Dropped)]:
            self._change("source_items.drop", ids=dropped)
        self._keep([each for each in news if isinstance(each, Unchanged)])
        skipped_items.clear(self._db, self._source.id, [each.key for each in news], self._started)

    def mark_seen(self) -> None:
        if self._seen:
            run(self._db, "source_items.mark_seen", source=self._source.id, ids=self._seen)
            self._seen = []

    def take_touched(self) -> set[int]:
        touched, self._touched = self._touched, set()
        return touched

    def _hold_what_can_be(self, items: list[Item]) -> set[str]:
        """Returns the keys of the files that cannot be stored. What was held of them stays."""
        files = {item.key for item in items if item.kind == "file"}
        if files and self.failure is None:
            try:
                with self._db.transaction():
                    self._hold(items)
            except StorageError as error:
                self.failure = error
            else:
                return set()
        if messages := [item for item in items if item.key not in files]:
            self._hold(messages)
        return files

    def _hold(self, items: list[Item]) -> None:
        places = (
            {"id": public_id(one.key), "key": one.key, "kind": one.kind, "origin": one.origin, "scope": one.scope}
            for one in items
        )
        placed = {
            row["key"]: row for row in rows(self._db, "source_items.place", rows=table(places), source=self._source.id)
        }
        fresh: dict[int, Item] = {}
        for item in items:
            held = placed[item.key]
            # A scan and an event may cross, and Slack delivers events in any order.
            if self._source.is_live and item.kind == "message" and (held["deleted"] or held["edited"] > item.edited):
                self._seen.append(public_id(item.key))
            else:
                fresh[held["id"]] = item
        if files := {item_id: item for item_id, item in fresh.items() if item.kind == "file"}:
            held_back.check_arrivals(self._db, self._source.id, files)
            file_locations.record(self._db, self._source.id, files)
        made = revisions.observe(self._db, self._settings, fresh)
        holdings = (
            {
                "item": each,
                "revision": made[each],
                "audience": item.acl or acl_writer.source_key(self._source.id),
                "stamp": item.stamp,
                "edited": item.edited,
                "scope": item.scope,
                "places": item.places,
            }
            for each, item in fresh.items()
        )
        self._change("source_items.hold", rows=table(holdings))
        if files:
            outdated_files.clear(self._db, self._source.id, [file.key for file in files.values()])
            self._touched.update(held_back.drop_outdated(self._db, self._source.id))

    def _keep(self, kept: list[Unchanged]) -> None:
        described = [each for each in kept if each.acl or each.places is not None]
        if described:
            moves = ({"id": public_id(one.key), "audience": one.acl, "places": one.places} for one in described)
            self._change("source_items.move", rows=table(moves))
        outdated_files.clear(self._db, self._source.id, [one.key for one in described if one.outdated is False])
        self._seen += (public_id(each.key) for each in kept)
        if len(self._seen) > MAX_REMEMBERED:
            self.mark_seen()

    def _end_scopes(self, event: ScanFinished | ScanAbandoned) -> None:
        scopes = {"first": event.scope, "last": event.through or event.scope}
        if isinstance(event, Lost) and lost_channels.is_overtaken(self._db, self._source.id, event, self._started):
            return
        if isinstance(event, ScanAbandoned):
            lost_channels.note(self._db, self._source.id, event)
            self._change("source_items.abandon", **scopes)
        else:
            self._change("source_items.release", seen=self._seen, started=self._started, **scopes)
            self._change("source_items.list_scopes", **scopes)

    def _change(self, query: str, **parameters: Any) -> None:
        self._touched.update(column(self._db, query, source=self._source.id, **parameters))
