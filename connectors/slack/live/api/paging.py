"""Pages through a channel's history, by time wherever Slack's cursors fail."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from connectors.slack.fields import Record, flag, records, timestamp
from connectors.slack.live.api.client import RESTARTS, SlackClient, listed
from connectors.slack.live.api.retries import CallError

_HISTORY, _REPLIES = "conversations.history", "conversations.replies"


@dataclass(frozen=True, kw_only=True)
class MessagePage:
    messages: list[Record]  # each with a usable ts
    unusable: int
    limited: bool  # a free plan hides what is older

    @property
    def oldest(self) -> str:
        return min((message["ts"] for message in self.messages), key=Decimal, default="")


def history(client: SlackClient, channel: str, *, oldest: str = "", latest: str = "") -> Iterator[MessagePage]:
    """Pages of messages, newest first. The bounds are exclusive, and applied here too as some servers ignore them."""
    if oldest and not latest:
        # Given only `oldest`, Slack may page forwards from it.
        latest = f"{time.time() + 86400:.6f}"
    reached, stalls = latest, 0
    while True:
        bounds = {name: value for name, value in (("oldest", oldest), ("latest", latest)) if value}
        try:
            for reply in client.pages(_HISTORY, restart=False, channel=channel, **bounds):
                page = _page(reply, _HISTORY)
                older = [message for message in page.messages if not latest or Decimal(message["ts"]) < Decimal(latest)]
                inside = [message for message in older if not oldest or Decimal(message["ts"]) > Decimal(oldest)]
                page = replace(page, messages=inside)
                reached = page.oldest or reached
                yield page
                if len(inside) < len(older):
                    return
            return
        except CallError as error:
            stalls = stalls + 1 if reached == latest else 0
            if error.code != "invalid_cursor" or stalls > RESTARTS:
                raise
            latest = reached


def replies(client: SlackClient, channel: str, thread: str, seen: set[str]) -> Iterator[MessagePage]:
    """Pages of a thread's messages that are not in `seen`, to which they are added: Slack repeats some."""
    for reply in client.pages(_REPLIES, channel=channel, ts=thread):
        page = _page(reply, _REPLIES)
        fresh = [{"thread_ts": thread, **message} for message in page.messages if message["ts"] not in seen]
        seen.update(message["ts"] for message in fresh)
        yield replace(page, messages=fresh)


def _page(reply: Record, method: str) -> MessagePage:
    entries = listed(reply, "messages", method)
    usable = [{**message, "ts": ts} for message in records(entries) if (ts := timestamp(message.get("ts")))]
    shown = [
        message
        for message in usable
        if not flag(message.get("hidden_by_limit")) and message.get("subtype") != "hidden_by_limit"
    ]
    limited = flag(reply.get("is_limited")) or len(shown) < len(usable)
    return MessagePage(messages=shown, unusable=len(entries) - len(usable), limited=limited)
