"""Groups a channel's messages into threads and bursts."""

from collections.abc import Iterable
from decimal import Decimal

from store.renditions import Current

# Seconds of silence that end a burst of unthreaded chat. One that has hardly begun waits longer for replies.
GAP, OPENING_GAP, OPENING = 2 * 3600, 8 * 3600, 10
DAY, LONGEST = 86_400, 60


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
