"""Groups a channel's messages into threads and bursts, a few at a time."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from store.db import Connection
from store.db.queries import column, rows

# Seconds of silence that end a burst of unthreaded chat. One that has hardly begun waits longer for replies.
GAP, OPENING_GAP, OPENING = 2 * 3600, 8 * 3600, 10
DAY, LONGEST = 86_400, 60
# Messages in one lot, roughly. It must exceed two of the longest bursts.
AT_ONCE = 500


class Message(NamedTuple):
    item_id: int
    parsed_text_id: int
    ts: Decimal
    thread: Decimal | None


class PendingMessages:
    """The conversations that hold one channel's pending messages, in lots."""

    def __init__(self, db: Connection, scope: Mapping[str, Any]) -> None:
        self._db, self._scope = db, scope
        self._threads_after: Decimal | None = Decimal(0)
        self._reached: Decimal | None = None

    def lot(self) -> list[list[Message]]:
        """The same each time until it is stored, unless its messages change."""
        return self._threads() or self._bursts()

    def advance(self) -> None:
        """The last lot is stored."""
        self._threads_after = self._reached

    def _threads(self) -> list[list[Message]]:
        if self._threads_after is None:
            return []
        pending = self._messages("pending_threaded", after=self._threads_after, limit=AT_ONCE)
        self._reached = pending[-1].ts if pending else None
        threads = {each.thread or each.ts for each in pending}
        return conversations(self._messages("threads", threads=list(threads))) if threads else []

    def _bursts(self) -> list[list[Message]]:
        """From the start of the last burst that stands. One that is cut anew leaves its other messages pending."""
        first = next(iter(self._messages("first_pending_loose")), None)
        if first is None:
            return []
        before = self._messages("loose_before", ts=first.ts, limit=2 * LONGEST)
        starts = set(column(self._db, "pending_work.unit_starts", items=[each.item_id for each in before]))
        reach = next((at for at, each in enumerate(before, 1) if each.item_id in starts), len(before))
        after = self._messages("loose_from", ts=first.ts, limit=AT_ONCE)
        bursts = conversations([*before[:reach], *after])
        return bursts[:-1] if len(after) == AT_ONCE else bursts

    def _messages(self, query: str, **parameters: Any) -> list[Message]:
        return [
            Message(parsed_text_id=row.pop("rendition_id"), **row)
            for row in rows(self._db, f"pending_work.{query}", **self._scope, **parameters)
        ]


def conversations(messages: Iterable[Message]) -> list[list[Message]]:
    ordered = sorted(messages, key=lambda each: (each.ts, each.item_id))
    threads: dict[Decimal, list[Message]] = {each.thread: [] for each in ordered if each.thread}
    bursts: list[list[Message]] = []
    for message in ordered:
        # An export made before the first reply does not mark the parent.
        thread = message.thread or message.ts
        if thread in threads:
            threads[thread].append(message)
        elif bursts and _continues(bursts[-1], message):
            bursts[-1].append(message)
        else:
            bursts.append([message])
    return [*threads.values(), *bursts]


def _continues(burst: list[Message], message: Message) -> bool:
    before, now = burst[-1].ts, message.ts
    if len(burst) < OPENING:
        return now - before <= OPENING_GAP
    # Cut at midnight too, so that in a channel that never sleeps one change does not move every later cut.
    return now - before <= GAP and now // DAY == before // DAY and len(burst) < LONGEST
