"""Lists the items that wait for the compiler."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, value
from store.raw import reparsing
from store.raw.parsed import CurrentItem, ParserSetup, UnparsedFile, current_item

BATCH_SIZE = 500
# A larger message is listed without its content, so that a batch stays small.
MAX_INLINE_BYTES = 2**16


@dataclass(frozen=True, kw_only=True)
class WorkScope:
    """The items that one run of the compiler is for, and the version of the parser that it uses."""

    parser: int
    only: Collection[int] | None = None  # None: every pending item

    @property
    def parameters(self) -> dict[str, Any]:
        return {"parser": self.parser, "only": None if self.only is None else list(self.only)}


class PendingCounts(NamedTuple):
    files: int
    messages: int


class UnparsedMessage(NamedTuple):
    revision: int
    blob: bytes
    media_type: str
    content: bytes | None  # None if it is too large, and must be fetched by itself


class ParsedMessage(NamedTuple):
    item_id: int
    parsed_text_id: int
    ts: Decimal
    thread: Decimal | None


@dataclass(frozen=True, kw_only=True)
class PendingChannel:
    """The parsed messages of a channel that have one team and one ACL. No conversation spans two of these."""

    db: Connection
    scope: WorkScope
    origin: str
    team: int
    acl: int

    def pending_in_threads(self, after: Decimal, limit: int) -> list[ParsedMessage]:
        return self._messages("pending_work.pending_threaded", after=after, limit=limit)

    def in_threads(self, threads: Iterable[Decimal]) -> list[ParsedMessage]:
        return self._messages("pending_work.threads", threads=list(threads))

    def first_pending_unthreaded(self) -> ParsedMessage | None:
        return next(iter(self._messages("pending_work.first_pending_unthreaded")), None)

    def unthreaded_before(self, ts: Decimal, limit: int) -> list[ParsedMessage]:
        """Newest first."""
        return self._messages("pending_work.unthreaded_before", ts=ts, limit=limit)

    def unthreaded_from(self, ts: Decimal, limit: int) -> list[ParsedMessage]:
        return self._messages("pending_work.unthreaded_from", ts=ts, limit=limit)

    def conversation_starts(self, items: list[int]) -> set[int]:
        """Those of these messages that are the first of a stored conversation."""
        return set(column(self.db, "pending_work.unit_starts", items=items))

    def _messages(self, query: str, **parameters: Any) -> list[ParsedMessage]:
        channel = {"origin": self.origin, "team": self.team, "audience": self.acl}
        return [ParsedMessage(**row) for row in rows(self.db, query, **self.scope.parameters, **channel, **parameters)]


def adopt_version(db: Connection, version: str, parser: int) -> None:
    """Makes every item pending again, if the store was last compiled by another version."""
    if value(db, "pending_work.version") != version:
        with changing_items(db):
            run(db, "pending_work.adopt_version", version=version)
            reparsing.enqueue(db, parser)


def count(db: Connection, scope: WorkScope) -> PendingCounts:
    return PendingCounts(**rows(db, "pending_work.count_pending", **scope.parameters)[0])


def unusable_items(db: Connection, scope: WorkScope) -> list[int]:
    """Pending items that are deleted, or are files that cannot be read."""
    return column(db, "pending_work.unusable", **scope.parameters)


def empty_messages(db: Connection, scope: WorkScope, origin: str) -> list[int]:
    return column(db, "pending_work.empty_messages", origin=origin, **scope.parameters)


def unparsed_files(db: Connection, scope: WorkScope, setup: ParserSetup) -> Iterator[UnparsedFile]:
    """Pending files that have not been parsed yet, or that this setup might parse better."""
    after, wanted = 0, scope.parameters | setup.parameters
    while batch := rows(db, "pending_work.unparsed_files", after=after, limit=BATCH_SIZE, **wanted):
        yield from (UnparsedFile(**row) for row in batch)
        after = batch[-1]["item_id"]


def unparsed_messages(db: Connection, scope: WorkScope, origin: str) -> Iterator[list[UnparsedMessage]]:
    """A channel's pending messages that have not been parsed yet, in batches."""
    after, wanted = {"ts": 0, "id": 0}, {"origin": origin, "largest": MAX_INLINE_BYTES, **scope.parameters}
    while batch := rows(db, "pending_work.unparsed_messages", limit=BATCH_SIZE, **after, **wanted):
        yield [UnparsedMessage(row["revision"], row["blob"], row["media_type"], row["content"]) for row in batch]
        after = {name: batch[-1][name] for name in after}


def file_ids(db: Connection, scope: WorkScope) -> list[int]:
    return column(db, "pending_work.pending_files", **scope.parameters)


def parsed_files(db: Connection, items: Iterable[int], parser: int) -> list[CurrentItem]:
    """Those of these files that are parsed and still pending."""
    return [*map(current_item, rows(db, "pending_work.pending_among", items=list(items), parser=parser))]


def channels(db: Connection, scope: WorkScope) -> list[str]:
    """The origins of the channels that have pending messages, the busiest first."""
    return column(db, "pending_work.pending_channels", **scope.parameters)


def channel_by_acl(db: Connection, scope: WorkScope, origin: str) -> list[PendingChannel]:
    found = rows(db, "pending_work.channel_acls", origin=origin, **scope.parameters)
    return [PendingChannel(db=db, scope=scope, origin=origin, **row) for row in found]


def current_messages(db: Connection, items: Iterable[int], parser: int) -> list[CurrentItem]:
    return [*map(current_item, rows(db, "pending_work.current_messages", items=list(items), parser=parser))]


def unit_members(db: Connection, unit: int, parser: int) -> list[CurrentItem]:
    """The file or the messages of a stored unit, leaving out any that have changed since."""
    return [*map(current_item, rows(db, "pending_work.members", unit=unit, parser=parser))]


def stored_members(db: Connection, unit: int) -> list[CurrentItem]:
    """The file or the messages of a stored unit, each at the revision and parsed text that it was made from."""
    return [*map(current_item, rows(db, "pending_work.stored_members", unit=unit))]
