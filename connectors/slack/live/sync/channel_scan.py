"""Reads one channel's messages and threads."""

import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import partial

from connectors.slack.directory import Channel
from connectors.slack.fields import Record, array, flag, seconds, timestamp
from connectors.slack.live.api import paging
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.api.scopes import missing_scope
from connectors.slack.live.membership import INVITE, skipped
from connectors.slack.live.messages import ChannelMessages, day
from connectors.slack.live.session import Session
from connectors.slack.live.sync.cursor import ChannelProgress, SlackCursor
from connectors.slack.live.sync.stamps import thread_of
from schema.errors import SourceError
from schema.events import ConnectorEvent, ItemUnchanged, KnownItems, ScanFinished, Skipped, SyncCheckpoint

RECENT_DAYS = 3

_DAY = 86400
_SKEW = 60  # between Slack's clock and ours
_TICK = Decimal("0.000001")


class ChannelScan:
    """Use it for one call of one public method. It updates the channel's progress in `cursor` as it goes."""

    def __init__(self, session: Session, known: KnownItems, cursor: SlackCursor, channel: Channel) -> None:
        self._session, self._known, self._cursor, self._channel = session, known, cursor, channel
        self._key = session.directory.acl_key(channel)
        self._messages = ChannelMessages(session, known, channel)
        self._began = int(time.time())
        self._broadcasts: dict[str, set[str]] = {}  # by thread, until its parent is reached
        self._failed_threads: Counter[str] = Counter()
        self._unusable = 0
        self._limited = False
        self._oldest = float("inf")

    def everything(self) -> Iterator[ConnectorEvent]:
        """Reads the whole channel.

        An interrupted scan resumes where it stopped, and then reads the newer part again.
        """
        return self._handling_errors(self._everything())

    def backfill(self) -> Iterator[ConnectorEvent]:
        return self._handling_errors(self._resume() if self._progress.resume else self._everything())

    def recent(self) -> Iterator[ConnectorEvent]:
        return self._handling_errors(self._recent())

    @property
    def _progress(self) -> ChannelProgress:
        return self._cursor.marks[self._channel.id]

    def _set_progress(self, progress: ChannelProgress) -> None:
        self._cursor.marks[self._channel.id] = replace(progress, stored=progress.stored or self._messages.any)

    def _checkpoint(self, progress: ChannelProgress) -> SyncCheckpoint:
        self._set_progress(progress)
        return SyncCheckpoint(cursor=str(self._cursor))

    def _everything(self) -> Iterator[ConnectorEvent]:
        oldest = ""
        if resume := self._progress.resume:
            yield from self._resume()
            oldest = str(Decimal(resume) - _TICK)
        self._set_progress(replace(self._progress, polled=self._progress.polled or self._began))
        yield from self._resumable(oldest=oldest)
        if not self._failed_threads:
            yield from self._listing()
        if count := self._messages.unsupported:
            yield self._skipped("attached files of a type that is not read, such as images", count=count)
        polled = self._progress.polled if self._failed_threads else self._began
        yield self._checkpoint(
            ChannelProgress(facts=self._progress.facts, backfilled=True, polled=polled, scanned=self._began)
        )

    def _resume(self) -> Iterator[ConnectorEvent]:
        yield from self._resumable(latest=self._progress.resume)
        yield self._checkpoint(replace(self._progress, backfilled=True, resume=""))

    def _resumable(self, *, oldest: str = "", latest: str = "") -> Iterator[ConnectorEvent]:
        for page in paging.history(self._session.client, self._channel.id, oldest=oldest, latest=latest):
            yield from self._page(page, lambda _: True)
            if page.messages:
                yield self._checkpoint(replace(self._progress, resume=page.oldest))

    def _recent(self) -> Iterator[ConnectorEvent]:
        # After a long pause, the last few days are counted from the last poll.
        oldest = max(min(self._progress.polled, self._began) - RECENT_DAYS * _DAY, 0)
        for page in paging.history(self._session.client, self._channel.id, oldest=f"{oldest}.000000"):
            latest = [
                f"{self._key}:{ts}" for message in page.messages if (ts := timestamp(message.get("latest_reply")))
            ]
            yield from self._page(page, partial(self._has_new_replies, self._known.with_keys(latest) if latest else {}))
            yield SyncCheckpoint()
        if not self._failed_threads:
            self._set_progress(replace(self._progress, polled=self._began))

    def _has_new_replies(self, stored: Container[str], parent: Record) -> bool:
        latest = timestamp(parent.get("latest_reply"))
        if not latest or float(latest) > self._progress.polled - _SKEW:
            return True
        # The bot's own replies are never stored.
        return f"{self._key}:{latest}" not in stored and self._session.identity.user not in array(
            parent.get("reply_users")
        )

    def _page(self, page: paging.MessagePage, wanted: Callable[[Record], bool]) -> Iterator[ConnectorEvent]:
        self._oldest = min(self._oldest, float(page.oldest or "inf"))
        yield from self._page_events(page)
        parents = []
        for message in page.messages:
            thread = timestamp(message.get("thread_ts"))
            if thread and thread != message["ts"]:
                self._broadcasts.setdefault(thread, set()).add(message["ts"])
            elif flag(message.get("reply_count", thread)) or message.get("subtype") == "tombstone":
                parents.append(message)
        for parent in parents:
            seen = {parent["ts"], *self._broadcasts.pop(parent["ts"], ())}
            if wanted(parent):
                yield from self._thread(parent, seen)

    def _thread(self, parent: Record, seen: set[str]) -> Iterator[ConnectorEvent]:
        try:
            for page in paging.replies(self._session.client, self._channel.id, parent["ts"], seen):
                yield from self._page_events(page)
        except CallError as error:
            if error.code in ("missing_scope", "not_in_channel", "channel_not_found"):
                raise
            if error.code != "thread_not_found" or flag(parent.get("reply_count")):
                self._failed_threads[str(error)] += 1

    def _page_events(self, page: paging.MessagePage) -> Iterator[ConnectorEvent]:
        self._limited |= page.limited
        self._unusable += page.unusable
        return self._messages.events(page.messages)

    def _listing(self) -> Iterator[ConnectorEvent]:
        through = f"{self._key}:{day(self._began)}"
        if not self._limited:
            yield ScanFinished(scope=f"{self._key}:", last_scope=through)
            return
        yield self._skipped("Slack's free plan hides the older messages; those that are already stored stay")
        # The limit may fall within the oldest visible message's day.
        if self._oldest + _DAY > self._began:
            return
        # Keys hold the ts, so five of its digits select about a day's worth.
        for digits in range(int(self._oldest) // 10**5, (self._began + _DAY) // 10**5 + 1):
            for key, stamp in self._known.with_prefix(f"{self._key}:{digits}").items():
                if 0 < seconds(thread_of(stamp)) < self._oldest and not self._was_broadcast(key, stamp):
                    yield ItemUnchanged(key=key)
        yield ScanFinished(scope=f"{self._key}:{day(self._oldest + _DAY)}", last_scope=through)

    def _was_broadcast(self, key: str, stamp: str | None) -> bool:
        return key.removeprefix(f"{self._key}:").partition(":")[0] in self._broadcasts.get(thread_of(stamp), ())

    def _handling_errors(self, events: Iterator[ConnectorEvent]) -> Iterator[ConnectorEvent]:
        try:
            yield from events
        except CallError as error:
            reason = f"its messages cannot be read: {error}"
            if error.code == "missing_scope":
                if not self._channel.private:
                    raise SourceError(f"Slack cannot be read, because {missing_scope('channels:history')}.") from None
                reason = missing_scope("groups:history")
            elif error.code == "not_in_channel":
                reason = f"the bot is not in this channel; {INVITE}"
            yield self._skipped(reason, missed=True)
        for cause, count in self._failed_threads.items():
            yield self._skipped(f"threads that cannot be read: {cause}", count=count, missed=True)
        if self._unusable:
            yield self._skipped("messages without a usable timestamp (ts)", count=self._unusable)

    def _skipped(self, reason: str, *, count: int = 1, missed: bool = False) -> Skipped:
        return skipped(self._session.directory, self._channel, reason, count=count, missed=missed)
