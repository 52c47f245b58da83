"""Stores what a connector reports, and settles which revision of each item is current."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from psycopg.types.json import Jsonb

from schema.events import (
    Account,
    Audience,
    Event,
    Item,
    Kept,
    Listed,
    Removed,
    Skipped,
    Snapshot,
    account_principal,
)
from store import audiences, blobs
from store.queries import Connection, column, rows, run, value
from store.revisions import History, public_id
from store.sources import Source

# Counts by ("added" | "changed" | "removed", item kind).
Changes = Counter[tuple[str, str]]


def stamps(db: Connection, source: Source) -> dict[str, str | None]:
    return {row["key"]: row["stamp"] for row in rows(db, "intake.stamps", source=source.id)}


def take(db: Connection, home: Path, source: Source, events: Iterable[Event]) -> Changes:
    """All or nothing, so a cursor never runs ahead of its data."""
    with blobs.storing(db, home), db.transaction():
        intake = _Intake(db, History(db, home), source)
        for event in events:
            intake.add(event)
        return intake.finish()


def resettle(db: Connection, home: Path, source: Source) -> Changes:
    """Reconsider every item that a source bears on, after it was moved or removed."""
    with db.transaction():
        return _settle(db, History(db, home), column(db, "intake.bearing", source=source.id))


class _Intake:
    def __init__(self, db: Connection, history: History, source: Source) -> None:
        self.db, self.history, self.source = db, history, source
        self.snapshot: Snapshot | None = None
        self.audiences: dict[str | None, int] = {}
        self.seen: set[str] = set()
        self.touched: set[int] = set()
        self.listed: list[Listed] = []
        self.skipped: list[Skipped] = []

    @property
    def as_of(self) -> list[float]:
        assert self.snapshot, "a connector's first event is its Snapshot"
        return [float(part) for part in self.snapshot.as_of]

    def add(self, event: Event) -> None:
        match event:
            case Snapshot():
                self.snapshot = event
                run(self.db, "audiences.unlist", source=self.source.id)
            case Account():
                principal = account_principal(event.provider, event.tenant, event.external_id)
                facts = {"name": event.name, "email": event.email, "standing": event.standing}
                stated = {"source": self.source.id, "as_of": self.as_of}
                run(self.db, "intake.state_account", principal=principal, **facts, **stated)
            case Audience():
                self.audiences[event.key] = audiences.state(self.db, event, self.source.id, self.as_of)
            case Item():
                self._hold(event)
            case Kept():
                self.seen.add(public_id(event.key))
            case Removed():
                self.seen.add(public_id(event.key))
                item = value(self.db, "intake.name_item", public_id=public_id(event.key), key=event.key)
                self._record(item, revision=None, audience=None, stamp=None, edited=0.0)
            case Listed():
                self.listed.append(event)
            case Skipped():
                self.skipped.append(event)

    def _hold(self, item: Item) -> None:
        self.seen.add(identifier := public_id(item.key))
        if item.audience is None and None not in self.audiences:
            self.audiences[None] = audiences.of_source(self.db, self.source.id)
        place = {"key": item.key, "kind": item.kind, "origin": item.origin, "scope": item.scope}
        item_id = value(self.db, "intake.place_item", public_id=identifier, **place)
        self._record(
            item_id,
            revision=self.history.observe(item_id, item),
            audience=self.audiences[item.audience],
            stamp=item.stamp,
            edited=item.edited,
        )

    def _record(self, item: int, **holding: object) -> None:
        run(self.db, "intake.hold", source=self.source.id, item=item, **holding)
        self.touched.add(item)

    def finish(self) -> Changes:
        db, source = self.db, self.source.id
        if self.snapshot is None:
            run(db, "sources.confirm", id=source)
            return Changes()
        run(db, "audiences.forget_removed", source=source, location=self.source.location)
        audiences.settle(db, source)
        ranges = {
            "firsts": [each.scope for each in self.listed],
            "lasts": [each.through or each.scope for each in self.listed],
        }
        self.touched.update(column(db, "intake.release", source=source, seen=[*self.seen], **ranges))
        wider = run(db, "intake.list_scopes", source=source, **ranges)
        if wider or self.as_of != self.source.as_of:
            self.touched.update(column(db, "intake.bearing", source=source))
        skipped = Jsonb([asdict(each) for each in self.skipped])
        run(db, "sources.advance", id=source, cursor=self.snapshot.cursor, as_of=self.as_of, skipped=skipped)
        return _settle(db, self.history, self.touched)


def _settle(db: Connection, history: History, items: Iterable[int]) -> Changes:
    changes = Changes()
    moved = rows(db, "intake.unsettled", items=list(items))
    for row in moved:
        live = row["revision_id"] is not None
        head = row["revision_id"] if live else history.delete(row["id"])
        run(
            db,
            "intake.settle",
            id=row["id"],
            head=head,
            live=live,
            team=row["team"],
            audience=row["audience"],
        )
        changes["removed" if not live else "changed" if row["was_live"] else "added", row["kind"]] += 1
    # In the same transaction, so that no reader sees old text after its revision is replaced.
    for query in ("intake.retire_units", "intake.drop_units"):
        run(db, query, items=[row["id"] for row in moved])
    return changes
