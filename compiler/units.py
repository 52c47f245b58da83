"""Groups a channel's messages into threads and bursts, a few at a time."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from store import renditions
from store.queries import Connection, column
from store.renditions import Current

# Seconds of silence that end a burst of unthreaded chat. One that has hardly begun waits longer for replies.
GAP, OPENING_GAP, OPENING = 2 * 3600, 8 * 3600, 10
DAY, LONGEST = 86_400, 60
THREADS_AT_ONCE = 25


class Waiting:
    """The conversations that hold one channel's pending messages. Each lot must be stored before the next is taken."""

    def __init__(self, db: Connection, scope: Mapping[str, Any]) -> None:
        self._db, self._scope = db, scope
        self._threads_after: Decimal | None = Decimal(0)

    def take(self) -> list[list[Current]]:
        return self._threads() or self._bursts()

    def _threads(self) -> list[list[Current]]:
        if self._threads_after is None:
            return []
        pending = self._messages("pending_threaded", after=self._threads_after, limit=THREADS_AT_ONCE)
        self._threads_after = _time(pending[-1]) if pending else None
        threads = [Decimal(each.thread or _time(each)) for each in pending]
        return conversations(self._messages("threads", threads=threads)) if threads else []

    def _bursts(self) -> list[list[Current]]:
        """From the start of the last burst that stands. One that is cut anew leaves its other messages pending."""
        first = next(iter(self._messages("first_pending_loose")), None)
        if first is None:
            return []
        before = self._messages("loose_before", ts=_time(first), limit=2 * LONGEST)
        starts = set(column(self._db, "derived.unit_starts", items=[each.item_id for each in before]))
        reach = next((at for at, each in enumerate(before, 1) if each.item_id in starts), len(before))
        after = self._messages("loose_from", ts=_time(first), limit=3 * LONGEST)
        bursts = conversations([*before[:reach], *after])
        return bursts[:-1] if len(after) == 3 * LONGEST else bursts

    def _messages(self, query: str, **parameters: Any) -> list[Current]:
        return renditions.current(self._db, f"derived.{query}", **self._scope, **parameters)


def conversations(messages: Iterable[Current]) -> list[list[Current]]:
    ordered = sorted(messages, key=_time)
    threads: dict[str, list[Current]] = {each.thread: [] for each in ordered if each.thread}
    bursts: list[list[Current]] = []
    for message in ordered:
        # An export made before the first reply does not mark the parent.
        thread = message.thread or message.ts or ""
        if thread in threads:
            threads[thread].append(message)
        elif bursts and _continues(bursts[-1], message):
            bursts[-1].append(message)
        else:
            bursts.append([message])
    return [*threads.values(), *bursts]


def _continues(burst: list[Current], message: Current) -> bool:
    before, now = _time(burst[-1]), _time(message)
    if len(burst) < OPENING:
        return now - before <= OPENING_GAP
    # Cut at midnight too, so that in a channel that never sleeps one change does not move every later cut.
    return now - before <= GAP and now // DAY == before // DAY and len(burst) < LONGEST


def _time(message: Current) -> Decimal:
    return Decimal(message.ts or 0)
