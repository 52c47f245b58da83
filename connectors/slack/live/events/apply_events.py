"""Applies one batch of events. Messages are trusted, but any widening of access is confirmed with Slack first."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from connectors.slack.directory import Channel, acl_key
from connectors.slack.fields import Record, record, seconds
from connectors.slack.live import membership, people
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.archived_channels import ArchivedChannels
from connectors.slack.live.channels import Conversation
from connectors.slack.live.events import payloads
from connectors.slack.live.events.payloads import Payload
from connectors.slack.live.messages import ChannelMessages
from connectors.slack.live.session import Session
from connectors.slack.live.sync.cursor import SlackCursor
from schema.errors import SourceError
from schema.events import Acl, AllReported, ConnectorEvent, ItemDeleted, KnownItems, Skipped


class EventBatch:
    def __init__(self, session: Session, known: KnownItems, cursor: SlackCursor) -> None:
        self._session, self._known, self._cursor = session, known, cursor
        self._tenant = session.identity.tenant
        self._resolved: dict[str, Conversation | None] = {}  # channels whose ACL this batch has reported

    def events(self, batch: Sequence[Payload]) -> Iterator[ConnectorEvent]:
        self._session.directory.begin(bulk=False)
        users: dict[str, list[Payload]] = {}
        channels: dict[str, list[Payload]] = {}
        groups: list[Payload] = []
        messages: dict[str, list[Record]] = {}
        for payload in batch:
            if not payloads.matters(payload) or not payloads.is_for(payload, self._tenant):
                continue
            event = payloads.event_of(payload)
            kind = payloads.kind_of(event)
            if kind in payloads.GROUP_EVENTS:
                groups.append(payload)
            elif kind == "message":
                messages.setdefault(payloads.channels_of(event)[0], []).append(event)
            else:
                for key in payloads.channels_of(event):
                    channels.setdefault(key, []).append(payload)
                # Whoever joins may be an outsider, whom no other event announces.
                if kind in (*payloads.USER_EVENTS, "member_joined_channel") and (key := payloads.user_of(event)):
                    users.setdefault(key, []).append(payload)

        for key, related in users.items():
            yield from self._handling_errors(self._user(key, related), related)
        if groups:
            all_groups = yield from people.groups(self._session)
            yield from [AllReported(what="groups")] if all_groups else self._revoked(groups)
        for key, related in channels.items():
            yield from self._handling_errors(self._channel(key, related), related)
        for key, posted in messages.items():
            yield from self._handling_errors(self._messages(key, posted), [])
        if error := self._session.directory.error:
            yield Skipped(path="", reason=f"some names could not be looked up: {error}", missed=True)

    def _handling_errors(self, confirmed: Iterator[ConnectorEvent], related: list[Payload]) -> Iterator[ConnectorEvent]:
        try:
            yield from confirmed
        except CallError as error:
            yield from self._revoked(related)
            if not error.is_unsupported:
                raise SourceError(f"Slack could not confirm an event: {error}") from None

    def _revoked(self, related: list[Payload]) -> list[ConnectorEvent]:
        return [event for payload in related for event in payloads.revoked(payload, self._tenant)]

    def _user(self, key: str, related: list[Payload]) -> Iterator[ConnectorEvent]:
        user, identity = self._session.directory.fetch_user(key), self._session.identity
        if not user:
            yield from self._revoked(related)
        elif found := people.account(user, self._tenant, identity.organisation):
            if not found.in_workspace:
                yield from ArchivedChannels(self._session, self._known).left_by(key)
            yield found

    def _channel(self, key: str, related: list[Payload]) -> Iterator[ConnectorEvent]:
        session, acl = self._session, acl_key(self._tenant, key)
        found = session.directory.fetch_conversation(key)
        if found and not found.archived:
            found, _ = membership.join_if_wanted(session, found, has_items=False)
        if found and membership.is_read(session, found):
            yield session.directory.acl(replace(found.channel, members=membership.members(session, found.channel)))
            self._resolved[key] = found
            return
        self._resolved[key] = None
        archives, deleted = ArchivedChannels(session, self._known), _times(related, "channel_deleted", "group_deleted")
        if not deleted:
            archived = [] if found else _times(related, "channel_archive", "group_archive")
            if archived and (restored := archives.restored(key, max(archived))):
                yield restored
                return
            if kept := archives.kept(key, found):
                yield archives.freeze(kept)
                return
        if found or deleted:
            yield membership.abandoned(acl)
        else:
            removed = filter(None, _times(related, "channel_left", "group_left"))
            yield membership.lost(acl, min(removed, default=None))
        if found and not found.channel.private:
            yield session.directory.acl(found.channel)
        else:
            yield Acl(key=acl, label=f"#{key}", principals=frozenset())

    def _messages(self, key: str, posted: list[Record]) -> Iterator[ConnectorEvent]:
        acl = acl_key(self._tenant, key)
        # A deletion needs no lookup, so it does not wait for one.
        for message in map(payloads.message_of, posted):
            gone = f"{acl}:{message['ts']}"
            if message.get("subtype") == "tombstone" and (
                self._known.with_keys([gone]) or acl in self._known.restorable_channels()
            ):
                yield from (ItemDeleted(key=item_key) for item_key in (gone, *self._known.with_prefix(f"{gone}:")))
        channel = yield from self._channel_if_read(key)
        if not channel:
            return
        latest = {ts: event for event in sorted(posted, key=_order) if (ts := payloads.message_of(event)["ts"])}
        stored = self._known.with_keys([f"{acl}:{ts}" for ts in latest])
        # A message as it was first posted is never newer than a stored copy.
        news = [event for ts, event in latest.items() if _is_change(event) or f"{acl}:{ts}" not in stored]
        yield from ChannelMessages(self._session, self._known, channel, late=True).events(
            [payloads.message_of(event) for event in news]
        )

    def _channel_if_read(self, key: str) -> Generator[ConnectorEvent, None, Channel | None]:
        """The channel, if it is one that we read. Also reports its ACL, unless a sync has done so."""
        if key in self._resolved:
            return resolved.channel if (resolved := self._resolved[key]) else None
        session, new = self._session, key not in self._cursor.marks
        found = session.directory.cached(key)
        if found and found.member and not membership.is_read(session, found):
            return None
        # An ACL is never reported from the cache, which could undo what another worker has revoked.
        if new or not found or not found.member:
            found = session.directory.fetch_conversation(key)
        if not found or not membership.is_read(session, found):
            return None
        if new:
            yield from membership.acl(session, found.channel)
        return found.channel


def _times(batch: list[Payload], *kinds: str) -> list[float]:
    """When the events of these kinds happened."""
    found = (event for event in map(payloads.event_of, batch) if payloads.kind_of(event) in kinds)
    return [seconds(event.get("event_ts") or event.get("ts")) for event in found]


def _is_change(event: Record) -> bool:
    return event.get("subtype") in ("message_changed", "message_deleted", "tombstone")


def _order(event: Record) -> tuple[bool, float, bool, float]:
    """Sorts the events about one message, so that the last one gives its current state."""
    message = payloads.message_of(event)
    edited = seconds(record(message.get("edited")).get("ts"))
    return message.get("subtype") == "tombstone", edited, payloads.is_edit(event), seconds(event.get("ts"))
