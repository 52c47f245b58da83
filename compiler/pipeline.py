"""Runs parse, extract and gate on the items that changed. Each stored step survives a crash."""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from compiler import batches, reparsing
from compiler.chunk import units
from compiler.parse import hold_back, originals, pending_items
from compiler.parse.file_reader import FileReader
from compiler.review import apply_reviews
from schema.derived import Extraction
from schema.parsed_texts import Unit
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.db import Connection, session
from store.db.database import BusyError, changing_items, holding
from store.db.queries import column, rows, run, value
from store.raw import current_revisions, parsed
from store.raw.parsed import CurrentItem
from store.raw.reparsing import enqueue

# Raise this with any change to what is extracted or how pages are written.
RULES = 4
# New items after which the planner's statistics are renewed.
MANY = 100
# Files that took this long to extract are stored together. It bounds how long the lock is held.
FILE_SECONDS = 0.2


def derive(
    db: Connection, settings: Settings, progress: Progress, only: Collection[int] | None = None, *, shared: bool = False
) -> None:
    """Any number of these may run at once, and beside syncs: what is stored is checked under the items' lock.

    `shared` says that this ends work which `derive_unclaimed` began.
    """
    scope, reader = _begin(db, only), FileReader(settings=settings, progress=progress)
    if only is None:
        pending_items.retry(db, reader)
        reparsing.redact_names(db, reader)
    files, messages = _count(db, scope)
    for _ in progress.track(Stream(pending_items.parse_files(db, reader, scope), files), "Parsing"):
        pass
    _give_up(db, "pending_work.unusable", scope)
    channels = (_channel(db, reader, scope | row) for row in rows(db, "pending_work.pending_channels", **scope))
    _follow(chain(_files(db, scope), *channels), files + 2 * messages, progress)
    if returned := current_revisions.reattach(db):
        derive(db, settings, progress, only=returned)
    if only is None:
        reparsing.revise_past(db, reader)
        apply_reviews.catch_up(db)
    if shared or files + messages > MANY:
        run(db, "keyword_index.settle")
        session.analyze(db)


def derive_unclaimed(db: Connection, settings: Settings, progress: Progress) -> None:
    """Only chat, and only the channels that no other call of this is at, so that processes can share the work."""
    scope, reader = _begin(db, None), FileReader(settings=settings, progress=progress)

    def counts() -> Iterator[int]:
        for row in rows(db, "pending_work.pending_channels", **scope):
            with suppress(BusyError), holding(db, f"derive:{row['origin']}"):
                yield from _channel(db, reader, scope | row)

    _follow(counts(), 2 * _count(db, scope)[1], progress)


def count_messages(db: Connection) -> int:
    """How many wait, or will under these rules."""
    return _count(db, _begin(db, None))[1]


def _begin(db: Connection, only: Collection[int] | None) -> dict[str, Any]:
    if value(db, "pending_work.version") != _version():
        with changing_items(db):
            run(db, "pending_work.adopt_version", version=_version())
            enqueue(db, originals.VERSION)
    return {"only": None if only is None else list(only), "parser": originals.VERSION}


def _count(db: Connection, scope: Mapping[str, Any]) -> tuple[int, int]:
    (pending,) = rows(db, "pending_work.count_pending", **scope)
    return pending["files"], pending["messages"]


def _version() -> str:
    return f"{originals.VERSION}.{RULES}"


def _follow(counts: Iterable[int], total: int, progress: Progress) -> None:
    for _ in progress.track(Stream(chain.from_iterable(map(range, counts)), total), "Extracting"):
        pass


def _give_up(db: Connection, query: str, scope: Mapping[str, Any]) -> None:
    if column(db, query, **scope):
        with changing_items(db):
            batches.give_up(db, column(db, query, **scope))


def _files(db: Connection, scope: Mapping[str, Any]) -> Iterator[int]:
    """Yields how many were done."""

    def pending(items: Iterable[int]) -> list[CurrentItem]:
        return parsed.current(db, "pending_work.pending_among", items=list(items), **scope)

    waiting = iter(column(db, "pending_work.pending_files", **scope))
    while True:
        prepared: list[batches.Prepared] = []
        due = time.monotonic() + FILE_SECONDS
        for item in waiting:
            free = ([file] for file in pending([item]) if not hold_back.holds_back(db, file))
            prepared += batches.prepare(db, str(RULES), free)
            if prepared and time.monotonic() > due:
                break
        if not prepared:
            return
        with changing_items(db):  # extraction may take long, so a file may have changed meanwhile
            now = {_state(file) for file in pending(each.members[0].item_id for each in prepared)}
            done = batches.store(db, [each for each in prepared if _state(each.members[0]) in now])
        yield done


def _state(item: CurrentItem) -> tuple[int, int]:
    """What a unit keeps of an item."""
    return item.parsed_text_id, item.team_id


def _channel(db: Connection, reader: FileReader, scope: Mapping[str, Any]) -> Iterator[int]:
    """Yields how many messages were parsed, and then stored. A lot that changes before it is stored is read again."""
    yield from pending_items.parse_messages(db, reader, scope)
    _give_up(db, "pending_work.wordless", scope)
    for stream in rows(db, "pending_work.pending_streams", **scope):
        waiting = units.PendingMessages(db, {**scope, **stream})
        while lot := waiting.lot():
            said = parsed.current(db, "pending_work.said", items=[each.item_id for each in chain(*lot)], **scope)
            found = {_state(each): each for each in said}
            wanted = [[(each.parsed_text_id, stream["team"]) for each in group] for group in lot]
            if not found.keys() >= {*chain(*wanted)}:
                continue
            prepared = batches.prepare(db, str(RULES), ([found[each] for each in group] for group in wanted))
            with changing_items(db):
                if waiting.lot() != lot:
                    continue
                done = batches.store(db, prepared)
            waiting.advance()
            yield done


def save(
    db: Connection,
    members: Sequence[CurrentItem],
    unit: Unit,
    extraction: Extraction,
    vectors: Mapping[str, Sequence[float]],
) -> int:
    """Stores a model's reading in place of its unit."""
    return batches.add(
        db, [batches.rows_of(batches.digest_of(str(RULES), members), members, unit, extraction, vectors)]
    )[0]
