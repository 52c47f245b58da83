"""Groups a channel's messages into threads and bursts."""

from collections.abc import Iterable
from decimal import Decimal

from store.renditions import Current

# Seconds of silence that end a burst of unthreaded chat. One that has hardly begun waits longer for replies.
GAP, OPENING_GAP, OPENING = 2 * 3600, 8 * 3600, 10


def conversations(messages: Iterable[Current]) -> list[list[Current]]:
    ordered = sorted(messages, key=_time)
    threads: dict[str, list[Current]] = {each.thread: [] for each in ordered if each.thread}
    bursts: list[list[Current]] = []
    for message in ordered:
        # An export made before the first reply does not mark the parent.
        thread = message.thread or message.ts or ""
        if thread in threads:
            threads[thread].append(message)
        elif bursts and _time(message) - _time(bursts[-1][-1]) <= (OPENING_GAP if len(bursts[-1]) < OPENING else GAP):
            bursts[-1].append(message)
        else:
            bursts.append([message])
    return [*threads.values(), *bursts]


def _time(message: Current) -> Decimal:
    return Decimal(message.ts or 0)
