"""Applies one batch of events. Messages are believed; any widening of access is confirmed with Slack first."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

from connectors.slack.directory import Channel, acl_key
from connectors.slack.fields import Record, record, seconds
from connectors.slack.live import membership, people
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.archived_channels import Archives
from connectors.slack.live.channels import Conversation
from connectors.slack.live.events import payloads as events
from connectors.slack.live.events.payloads import Payload
from connectors.slack.live.messages import Messages
from connectors.slack.live.session import Session
from connectors.slack.live.sync.cursor import Cursor
from schema.errors import SourceError
from schema.events import Acl, Complete, Event, KnownItems, Removed, Skipped


class EventBatch:
    def __init__(self, session: Session, known: KnownItems, cursor: Cursor) -> None:
        self._session, self._known, self._cursor = session, known, cursor
        self._tenant = session.identity.tenant
        self._stated: dict[str, Conversation | None] = {}  # channels whose audience this batch has settled

    def events(self, payloads: Sequence[Payload]) -> Iterator[Event]:
        self._session.roster.begin(bulk=False)
        users: dict[str, list[Payload]] = {}
        channels: dict[str, list[Payload]] = {}
        groups: list[Payload] = []
        messages: dict[str, list[Record]] = {}
        for payload in payloads:
            if not events.matters(payload) or not events.is_for(payload, self._tenant):
                continue
            event = events.event_of(payload)
            kind = events.kind_of(event)
            if kind in events.GROUP_EVENTS:
                groups.append(payload)
            elif kind == "message":
                messages.setdefault(events.channels_of(event)[0], []).append(event)
            else:
                for key in events.channels_of(event):
                    channels.setdefault(key, []).append(payload)
                # Whoever joins may be an outsider, whom no other event announces.
                if kind in (*events.USER_EVENTS, "member_joined_channel") and (key := events.user_of(event)):
                    users.setdefault(key, []).append(payload)

        for key, about in users.items():
            yield from self._guarded(self._user(key, about), about)
        if groups:
            all_groups = yield from people.groups(self._session)
            yield from [Complete(what="groups")] if all_groups else self._revoked(groups)
        for key, about in channels.items():
            yield from self._guarded(self._channel(key, about), about)
        for key, posted in messages.items():
            yield from self._guarded(self._messages(key, posted), [])
        if error := self._session.roster.error:
            yield Skipped(path="", reason=f"some names could not be looked up: {error}", missed=True)

    def _guarded(self, confirmed: Iterator[Event], about: list[Payload]) -> Iterator[Event]:
        try:
            yield from confirmed
        except CallError as error:
            yield from self._revoked(about)
            if not error.absent:
                raise SourceError(f"Slack could not confirm an event: {error}") from None

    def _revoked(self, about: list[Payload]) -> list[Event]:
        return [event for payload in about for event in events.revoked(payload, self._tenant)]

    def _user(self, key: str, about: list[Payload]) -> Iterator[Event]:
        user, identity = self._session.roster.fetch_user(key), self._session.identity
        if not user:
            yield from self._revoked(about)
        elif found := people.account(user, self._tenant, identity.organisation):
            if not found.in_workspace:
                yield from Archives(self._session, self._known).left_by(key)
            yield found

    def _channel(self, key: str, about: list[Payload]) -> Iterator[Event]:
        session, acl = self._session, acl_key(self._tenant, key)
        found = session.roster.fetch_conversation(key)
        if found and not found.archived:
            found, _ = membership.enter(session, found, held=False)
        if found and membership.is_read(session, found):
            yield session.roster.acl(replace(found.channel, members=membership.members(session, found.channel)))
            self._stated[key] = found
            return
        self._stated[key] = None
        archives, deleted = Archives(session, self._known), _times(about, "channel_deleted", "group_deleted")
        if not deleted:
            archived = [] if found else _times(about, "channel_archive", "group_archive")
            if archived and (restored := archives.restored(key, max(archived))):
                yield restored
                return
            if kept := archives.kept(key, found):
                yield archives.freeze(kept)
                return
        if found or deleted:
            yield membership.abandoned(acl)
        else:
            removed = filter(None, _times(about, "channel_left", "group_left"))
            yield membership.lost(acl, min(removed, default=None))
        if found and not found.channel.private:
            yield session.roster.acl(found.channel)
        else:
            yield Acl(key=acl, label=f"#{key}", principals=frozenset())

    def _messages(self, key: str, posted: list[Record]) -> Iterator[Event]:
        acl = acl_key(self._tenant, key)
        # A deletion needs no lookup, so it does not wait for one.
        for message in map(events.message_of, posted):
            gone = f"{acl}:{message['ts']}"
            if message.get("subtype") == "tombstone" and (self._known.among([gone]) or acl in self._known.lost()):
                yield from (Removed(key=each) for each in (gone, *self._known.under(f"{gone}:")))
        channel = yield from self._admitted(key)
        if not channel:
            return
        latest = {ts: event for event in sorted(posted, key=_order) if (ts := events.message_of(event)["ts"])}
        stored = self._known.among([f"{acl}:{ts}" for ts in latest])
        # A message as it was first posted is never newer than a stored copy.
        news = [event for ts, event in latest.items() if _is_change(event) or f"{acl}:{ts}" not in stored]
        yield from Messages(self._session, self._known, channel, late=True).events(
            [events.message_of(event) for event in news]
        )

    def _admitted(self, key: str) -> Generator[Event, None, Channel | None]:
        """The channel, if it is read. Its audience is stated unless a read has done so."""
        if key in self._stated:
            return stated.channel if (stated := self._stated[key]) else None
        session, new = self._session, key not in self._cursor.marks
        found = session.roster.recall(key)
        if found and found.member and not membership.is_read(session, found):
            return None
        # An audience is never stated from memory, which would undo what another worker has revoked.
        if new or not found or not found.member:
            found = session.roster.fetch_conversation(key)
        if not found or not membership.is_read(session, found):
            return None
        if new:
            yield from membership.acl(session, found.channel)
        return found.channel


def _times(payloads: list[Payload], *kinds: str) -> list[float]:
    """When the events of these kinds happened."""
    found = (event for event in map(events.event_of, payloads) if events.kind_of(event) in kinds)
    return [seconds(event.get("event_ts") or event.get("ts")) for event in found]


def _is_change(event: Record) -> bool:
    return event.get("subtype") in ("message_changed", "message_deleted", "tombstone")


def _order(event: Record) -> tuple[bool, float, bool, float]:
    """Of the events about one message, the greatest holds."""
    message = events.message_of(event)
    edited = seconds(record(message.get("edited")).get("ts"))
    return message.get("subtype") == "tombstone", edited, events.is_edit(event), seconds(event.get("ts"))
