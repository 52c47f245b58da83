"""Turns a channel's messages, from any method or event, into the same items."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from connectors.slack.directory import Channel
from connectors.slack.fields import Record, record, string, timestamp
from connectors.slack.live.attachments import Attachments, attached
from connectors.slack.live.membership import skipped
from connectors.slack.live.session import Session
from connectors.slack.live.sync.stamps import stamped
from connectors.slack.messages.edits import MessageHistory, MessageVersion
from connectors.slack.messages.items import message_item, message_key
from schema.events import ConnectorEvent, ItemDeleted, ItemDropped, ItemUnchanged, KnownItems, SyncCheckpoint

# History, replies and events agree on these fields, and each adds others of its own.
_FIELDS = (
    *("ts", "thread_ts", "subtype", "user", "bot_id", "app_id", "username", "bot_profile", "user_profile"),
    *("text", "blocks", "attachments", "comment", "topic", "purpose"),
)
_FILE_FIELDS = ("id", "name", "title", "mode", "permalink")


def day(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


class ChannelMessages:
    def __init__(self, session: Session, known: KnownItems, channel: Channel, *, late: bool = False) -> None:
        """`late` messages come from events, which a deletion or a later edit may have overtaken."""
        self._session, self._known, self._channel, self._late = session, known, channel, late
        self._attachments = Attachments(session, known)
        self.any = False  # whether there was a message to store

    @property
    def unsupported(self) -> int:
        return self._attachments.unsupported

    def events(self, messages: Sequence[Record]) -> Iterator[ConnectorEvent]:
        """Reports these messages. Each must be complete and current, and have a usable ts."""
        history = MessageHistory()
        for message in messages:
            if not self._is_own(message):
                history.add(message, "-")
        versions = {version.message["ts"]: version for _, version in history.current()}
        stored = self._known.with_keys([self._key(message["ts"]) for message in messages]) if messages else {}
        for ts, version in versions.items():
            yield from self._message(self._key(ts), version, stored)
        for ts in sorted(history.deleted):
            yield from self.deletion(ts)
        for ts in sorted({message["ts"] for message in messages} - versions.keys() - history.deleted):
            if self._key(ts) in stored:  # an edit has left nothing of it
                yield from (
                    ItemDropped(key=key) for key in (self._key(ts), *self._known.with_prefix(f"{self._key(ts)}:"))
                )

    def deletion(self, ts: str) -> Iterator[ConnectorEvent]:
        yield from (ItemDeleted(key=key) for key in (self._key(ts), *self._known.with_prefix(f"{self._key(ts)}:")))

    def _key(self, ts: str) -> str:
        return message_key(self._session.directory, self._channel, ts)

    def _message(self, key: str, version: MessageVersion, stored: Mapping[str, str | None]) -> Iterator[ConnectorEvent]:
        directory, message = self._session.directory, _canonical(version.message)
        try:
            item = message_item(
                message,
                directory=directory,
                channel=self._channel,
                host=self._session.identity.host,
                scope=f"{directory.acl_key(self._channel)}:{day(float(message['ts']))}",
                edited_at=version.edited_at,
            )
        except RecursionError:
            yield replace(skipped(directory, self._channel, "a message is nested too deeply"), key=key)
            yield from (
                ItemUnchanged(key=item_key) for item_key in (key, *self._known.with_prefix(f"{key}:")) if key in stored
            )
            return
        item, self.any = stamped(item, item.details.get("thread", "")), True
        unchanged = stored.get(key) == item.stamp
        yield ItemUnchanged(key=key) if unchanged else item
        files = attached(version.message)
        if self._late and not unchanged and (files or key in stored):
            # Only the store knows whether this version is the current one, and the files must follow that.
            yield SyncCheckpoint()
            if self._known.with_keys([key]).get(key) != item.stamp:
                return
        yield from self._attachments.events(item, files)
        if key in stored and not unchanged:
            yield from self._attachments.removals(item, files)

    def _is_own(self, message: Record) -> bool:
        """Whether our bot wrote the message or was asked in it. Such messages are not sources.

        An answer was drawn from the store for one reader, and a question would be the best match for itself.
        """
        identity, user = self._session.identity, string(message.get("user"))
        if identity.bot:
            asks = any(f"<@{identity.user}{end}" in string(message.get("text")) for end in ">|")
            return asks or message.get("bot_id") == identity.bot or (bool(user) and user == identity.user)
        # The token may be a person's, whose words count like anyone's.
        return bool(user) and user == identity.user and not self._session.directory.is_person(user)


def _canonical(message: Record) -> Record:
    kept: Record = {"type": "message"} | {name: message[name] for name in _FIELDS if message.get(name)}
    if kept.get("subtype") == "file_share":  # only events say so
        del kept["subtype"]
    # A parent gains this with its first reply, which must not make a new revision of it.
    if timestamp(kept.get("thread_ts")) == message["ts"]:
        del kept["thread_ts"]
    if edited := timestamp(record(message.get("edited")).get("ts")):
        kept["edited"] = {"ts": edited}
    if files := attached(message):
        kept["files"] = [{name: file[name] for name in _FILE_FIELDS if file.get(name)} for file in files]
    return kept
