"""The channels that the token sees."""

from dataclasses import dataclass

from connectors.slack.directory import Channel, is_direct_entry, purpose_of
from connectors.slack.fields import Record, flag, one_line, records, string
from connectors.slack.live.api.client import SlackClient, listed
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.api.scopes import missing_scope
from schema.errors import SourceError


@dataclass(frozen=True, kw_only=True)
class Conversation:
    channel: Channel  # without its members
    member: bool  # whether the bot is one
    archived: bool
    external: bool

    @property
    def joinable(self) -> bool:
        return not (self.channel.private or self.archived or self.external)


@dataclass(frozen=True, kw_only=True)
class ChannelListing:
    conversations: dict[str, Conversation]
    error: CallError | None  # what cut it short
    public_only: bool

    @property
    def channels(self) -> list[Channel]:
        return [found.channel for found in self.conversations.values()]

    @property
    def complete(self) -> bool:
        return self.error is None and not self.public_only


def conversation(entry: Record) -> Conversation | None:
    """Parses an entry of Slack's channel list. Returns None for direct messages."""
    if not (key := string(entry.get("id"))) or is_direct_entry(entry):
        return None
    private = entry.get("is_private") is None or flag(entry["is_private"])
    return Conversation(
        channel=Channel(
            id=key,
            name=one_line(entry.get("name"), key),
            private=private,
            members=frozenset(),
            purpose=purpose_of(entry),
        ),
        # Where it is not stated, Slack still refuses the history of a channel that the bot is not in.
        member=flag(entry.get("is_member", True)),
        archived=flag(entry.get("is_archived")),
        external=flag(entry.get("is_ext_shared")) or flag(entry.get("is_pending_ext_shared")),
    )


def list_conversations(client: SlackClient) -> ChannelListing:
    """Lists the channels that the token sees. Raises SourceError if an error leaves the list empty."""
    listing = _list(client, public_only=False)
    if listing.error and listing.error.code == "missing_scope":
        listing = _list(client, public_only=True)
    if listing.error and listing.error.code == "missing_scope":
        raise SourceError(f"Slack cannot be read, because {missing_scope('channels:read')}.")
    if listing.error and not listing.conversations:
        raise client.failure(listing.error)
    return listing


def _list(client: SlackClient, *, public_only: bool) -> ChannelListing:
    found: dict[str, Conversation] = {}
    try:
        for page in client.pages(
            "conversations.list", types="public_channel" if public_only else "public_channel,private_channel"
        ):
            entries = records(listed(page, "channels", "conversations.list"))
            found |= {parsed.channel.id: parsed for parsed in map(conversation, entries) if parsed}
    except CallError as error:
        return ChannelListing(conversations=found, error=error, public_only=public_only)
    return ChannelListing(conversations=found, error=None, public_only=public_only)
