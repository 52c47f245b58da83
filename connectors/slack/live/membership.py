"""Whether the bot reads a channel, and who else may."""

from collections.abc import Generator
from dataclasses import replace

from connectors.slack.directory import Channel, Directory
from connectors.slack.fields import string
from connectors.slack.live.api.client import listed
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.channels import Conversation
from connectors.slack.live.session import Session
from schema.events import Acl, ChannelLost, ScanAbandoned, Skipped

INVITE = "invite the bot to it with /invite, or exclude it"
NOT_JOINED = f"the bot is not in this channel, and joining is off; {INVITE}"


def is_read(session: Session, found: Conversation) -> bool:
    # Nobody invited a user token to its owner's private channels, and it needs no invitation to public ones.
    admitted = not found.channel.private if session.identity.personal else found.member
    return admitted and session.channel_filter.includes(found.channel)


def join_if_wanted(session: Session, found: Conversation, *, has_items: bool) -> tuple[Conversation, str]:
    """Joins the channel if that is wanted. Returns it as it is now, and why it is still not read, if it was chosen."""
    if is_read(session, found) or found.channel.private or not session.channel_filter.includes(found.channel):
        return found, ""
    if found.archived:
        # Archiving may end the bot's membership and leave the history readable.
        if has_items and _is_readable(session, found.channel):
            return replace(found, member=True), ""
        return found, "the channel was archived without the bot; to read it, unarchive it and invite the bot"
    if not session.options.join:
        return found, NOT_JOINED
    if not found.joinable:
        return found, f"the bot does not join a channel that is shared with outsiders; {INVITE}"
    try:
        session.client.call("conversations.join", channel=found.channel.id)
    except CallError as error:
        return found, f"the bot could not join this channel: {error}; {INVITE}"
    joined = replace(found, member=True)
    session.directory.remember([joined])
    return joined, ""


def members(session: Session, channel: Channel) -> frozenset[str]:
    """The ids of a channel's members. Raises CallError."""
    pages = session.client.pages("conversations.members", channel=channel.id)
    return frozenset(
        string(member) for page in pages for member in listed(page, "members", "conversations.members")
    ) - {""}


def acl(session: Session, channel: Channel) -> Generator[Acl | Skipped, None, frozenset[str] | None]:
    """Reports a channel's ACL, and returns its members. If they cannot be read, it closes it and returns None."""
    try:
        found = members(session, channel)
    except CallError as error:
        yield session.directory.acl(channel)
        closed = "everyone" if channel.private else "guests"
        yield skipped(
            session.directory, channel, f"its members cannot be read, so it is closed to {closed}: {error}", missed=True
        )
        return None
    yield session.directory.acl(replace(channel, members=found))
    return found


def skipped(directory: Directory, channel: Channel, reason: str, *, count: int = 1, missed: bool = False) -> Skipped:
    return Skipped(path=f"#{channel.name}", reason=reason, count=count, acl=directory.acl_key(channel), missed=missed)


def abandoned(key: str) -> ScanAbandoned:
    """The event that drops every message of the channel with this ACL key."""
    return ScanAbandoned(scope=f"{key}:", last_scope=f"{key}:9999-12-31")


def lost(key: str, at: float | None = None) -> ChannelLost:
    return ChannelLost(**vars(abandoned(key)), key=key, at=at)


def _is_readable(session: Session, channel: Channel) -> bool:
    try:
        session.client.call("conversations.history", channel=channel.id, limit=1)
    except CallError as error:
        return error.code not in ("not_in_channel", "channel_not_found", "is_archived")
    return True
