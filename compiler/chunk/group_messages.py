"""Groups a channel's messages into conversations: threads, and sessions of unthreaded chat."""

from collections.abc import Iterable
from decimal import Decimal

from store.wiki.pending_work import ParsedMessage, PendingChannel

# The silence that ends a session. A session with few messages so far waits longer for replies.
GAP_SECONDS, OPENING_GAP_SECONDS, OPENING_MESSAGES = 2 * 3600, 8 * 3600, 10
DAY_SECONDS, MAX_SESSION_MESSAGES = 86_400, 60
# Roughly how many messages a batch has. It must exceed two of the longest sessions.
BATCH_SIZE = 500


class PendingMessages:
    """The conversations that hold one channel's pending messages, in batches."""

    def __init__(self, channel: PendingChannel) -> None:
        self._channel = channel
        self._threads_after: Decimal | None = Decimal(0)
        self._reached: Decimal | None = None

    def batch(self) -> list[list[ParsedMessage]]:
        """The next conversations. They are the same at each call until they are stored, unless a message changes."""
        return self._threads() or self._sessions()

    def advance(self) -> None:
        """Call it when the last batch has been stored."""
        self._threads_after = self._reached

    def _threads(self) -> list[list[ParsedMessage]]:
        if self._threads_after is None:
            return []
        pending = self._channel.pending_in_threads(self._threads_after, BATCH_SIZE)
        self._reached = pending[-1].ts if pending else None
        threads = {message.thread or message.ts for message in pending}
        return conversations(self._channel.in_threads(threads)) if threads else []

    def _sessions(self) -> list[list[ParsedMessage]]:
        """Starts from the last stored session. When a session is regrouped, its other messages become pending."""
        first = self._channel.first_pending_unthreaded()
        if first is None:
            return []
        before = self._channel.unthreaded_before(first.ts, 2 * MAX_SESSION_MESSAGES)
        starts = self._channel.conversation_starts([message.item_id for message in before])
        reach = next((count for count, message in enumerate(before, 1) if message.item_id in starts), len(before))
        after = self._channel.unthreaded_from(first.ts, BATCH_SIZE)
        sessions = conversations([*before[:reach], *after])
        return sessions[:-1] if len(after) == BATCH_SIZE else sessions


def conversations(messages: Iterable[ParsedMessage]) -> list[list[ParsedMessage]]:
    ordered = sorted(messages, key=lambda message: (message.ts, message.item_id))
    threads: dict[Decimal, list[ParsedMessage]] = {message.thread: [] for message in ordered if message.thread}
    sessions: list[list[ParsedMessage]] = []
    for message in ordered:
        # An export made before the first reply does not mark the parent.
        thread = message.thread or message.ts
        if thread in threads:
            threads[thread].append(message)
        elif sessions and _continues(sessions[-1], message):
            sessions[-1].append(message)
        else:
            sessions.append([message])
    return [*threads.values(), *sessions]


def _continues(session: list[ParsedMessage], message: ParsedMessage) -> bool:
    before, now = session[-1].ts, message.ts
    if len(session) < OPENING_MESSAGES:
        return now - before <= OPENING_GAP_SECONDS
    # Cut at midnight too, so that in a channel that is never quiet, one change does not move every later cut.
    same_day = now // DAY_SECONDS == before // DAY_SECONDS
    return now - before <= GAP_SECONDS and same_day and len(session) < MAX_SESSION_MESSAGES
