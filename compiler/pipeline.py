"""Parses the items that changed, extracts their claims and stores them. Each stored step survives a crash."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from compiler import batches, recutting, refiling, reparsing
from compiler.chunk import group_messages
from compiler.parse import hold_back, originals, pending_items
from compiler.parse.file_reader import FileReader
from compiler.review import apply_reviews
from schema.derived import Extraction
from schema.parsed_texts import Unit
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.db import Connection, session
from store.db.database import BusyError, advisory_lock, changing_items
from store.raw import current_revisions
from store.raw.parsed import CurrentItem
from store.search import keyword_index
from store.wiki import extractions, pending_work
from store.wiki.pending_work import WorkScope

# Raise this with any change to what is extracted or how pages are written.
RULES = 4
# New items after which the planner's statistics are renewed.
ANALYZE_AFTER_ITEMS = 100
# Files are extracted for this long and then stored together, which bounds how long the lock is held.
FILE_SECONDS = 0.2


def derive(
    db: Connection, settings: Settings, progress: Progress, only: Collection[int] | None = None, *, shared: bool = False
) -> None:
    """Parses and extracts all pending items, or `only` those with these ids.

    Several calls may run at once, and during syncs, because what is stored is checked under the items' lock.
    `shared` says that this call finishes work that `derive_unclaimed` began.
    """
    scope, reader = _begin(db, only), FileReader(settings=settings, progress=progress)
    if only is None:
        pending_items.retry(db, reader)
        reparsing.redact_names(db, reader)
    files, messages = pending_work.count(db, scope)
    for _ in progress.track(Stream(pending_items.parse_files(db, reader, scope), files), "Parsing"):
        pass
    _give_up(db, lambda: pending_work.unusable_items(db, scope))
    channels = (_channel(db, reader, scope, origin) for origin in pending_work.channels(db, scope))
    _track(chain(_files(db, scope), *channels), files + 2 * messages, progress)
    if returned := current_revisions.reattach_corrections(db):
        derive(db, settings, progress, only=returned)
    if only is None:
        reparsing.revise_past(db, reader)
        refiling.catch_up(db, progress)
        apply_reviews.catch_up(db)
        recutting.catch_up(db, settings, progress)
    if shared or files + messages > ANALYZE_AFTER_ITEMS:
        keyword_index.flush_pending(db)
        session.analyze(db)


def derive_unclaimed(db: Connection, settings: Settings, progress: Progress) -> None:
    """Parses and extracts the channels that no other process is working on, so that processes can share chat."""
    scope, reader = _begin(db, None), FileReader(settings=settings, progress=progress)

    def counts() -> Iterator[int]:
        for origin in pending_work.channels(db, scope):
            with suppress(BusyError), advisory_lock(db, f"derive:{origin}"):
                yield from _channel(db, reader, scope, origin)

    _track(counts(), 2 * pending_work.count(db, scope).messages, progress)


def count_messages(db: Connection) -> int:
    """How many messages are pending, including those that a new version must extract again."""
    return pending_work.count(db, _begin(db, None)).messages


def _begin(db: Connection, only: Collection[int] | None) -> WorkScope:
    pending_work.adopt_version(db, f"{originals.VERSION}.{RULES}", originals.VERSION)
    return WorkScope(parser=originals.VERSION, only=only)


def _track(counts: Iterable[int], total: int, progress: Progress) -> None:
    for _ in progress.track(Stream(chain.from_iterable(map(range, counts)), total), "Extracting"):
        pass


def _give_up(db: Connection, find_items: Callable[[], list[int]]) -> None:
    if find_items():  # usually there are none, and the lock is not needed
        with changing_items(db):
            extractions.give_up(db, find_items())


def _files(db: Connection, scope: WorkScope) -> Iterator[int]:
    """Extracts and stores the pending files. Yields how many each batch finished."""

    def pending(items: Iterable[int]) -> list[CurrentItem]:
        return pending_work.parsed_files(db, items, scope.parser)

    waiting = iter(pending_work.file_ids(db, scope))
    while True:
        prepared: list[batches.PreparedUnit] = []
        due = time.monotonic() + FILE_SECONDS
        for item in waiting:
            allowed = ([file] for file in pending([item]) if not hold_back.holds_back(db, file))
            prepared += batches.prepare(db, str(RULES), allowed)
            if prepared and time.monotonic() > due:
                break
        if not prepared:
            return
        with changing_items(db):  # extraction may take long, so a file may have changed meanwhile
            now = {_state(file) for file in pending(unit.members[0].item_id for unit in prepared)}
            done = batches.store(db, [unit for unit in prepared if _state(unit.members[0]) in now])
        yield done


def _state(item: CurrentItem) -> tuple[int, int]:
    """What a unit keeps of an item."""
    return item.parsed_text_id, item.team_id


def _channel(db: Connection, reader: FileReader, scope: WorkScope, origin: str) -> Iterator[int]:
    """Parses, extracts and stores a channel's pending messages. Yields how many each batch parsed or stored.

    A batch that changes before it is stored is read again.
    """
    yield from pending_items.parse_messages(db, reader, scope, origin)
    _give_up(db, lambda: pending_work.empty_messages(db, scope, origin))
    for channel in pending_work.channel_by_acl(db, scope, origin):
        waiting = group_messages.PendingMessages(channel)
        while batch := waiting.batch():
            items = [message.item_id for message in chain(*batch)]
            current = {_state(item): item for item in pending_work.current_messages(db, items, scope.parser)}
            wanted = [[(message.parsed_text_id, channel.team) for message in group] for group in batch]
            if not current.keys() >= {*chain(*wanted)}:
                continue
            prepared = batches.prepare(db, str(RULES), ([current[state] for state in group] for group in wanted))
            with changing_items(db):
                if waiting.batch() != batch:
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
    """Stores what a model extracted in place of the unit's earlier extraction, and returns the new id."""
    return batches.add(
        db, [batches.rows_of(batches.digest_of(str(RULES), members), members, unit, extraction, vectors)]
    )[0]
