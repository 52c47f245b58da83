"""Tests a connection, changing nothing in the workspace."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from connectors.slack.directory import Channel
from connectors.slack.fields import record, records, string
from connectors.slack.live.api.client import SlackClient
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.api.scopes import SCOPES, missing_scope
from connectors.slack.live.channels import Conversation, list_conversations
from connectors.slack.live.events.socket_mode import socket_address
from connectors.slack.live.membership import is_read, members
from connectors.slack.live.session import Session
from schema.errors import SourceError
from schema.source_options import Finding


def findings(session: Session) -> Iterator[Finding]:
    """Checks the token, its scopes and the chosen channels. Raises SourceError if nothing can be read."""
    identity, client = session.identity, session.client
    yield Finding(level="ok", text=f"Connected to the Slack workspace {identity.team} ({identity.tenant}).")
    if identity.personal:
        yield _warning("this is a user token, so private channels are not read. Use the app's bot token (xoxb-)")
    missing = set() if client.scopes is None else SCOPES.keys() - client.scopes
    visible: list[Conversation] = []
    if "channels:read" in missing or _lacks(client, "conversations.list", types="public_channel"):
        missing.add("channels:read")
    else:
        listing = list_conversations(client)
        visible = list(listing.conversations.values())
        if listing.public_only:
            missing.add("groups:read")
        if listing.error:
            yield _warning(f"not every channel could be listed: {listing.error}")
    read = [found for found in visible if is_read(session, found)]
    if client.scopes is None:
        missing.update(_probed(client, read))
    if not session.options.join or identity.personal:
        missing.discard("channels:join")
    yield from (_warning(missing_scope(scope)) for scope in SCOPES if scope in missing)
    if "channels:read" not in missing:
        yield from _channels(session, visible, len(read), joins=session.options.join and "channels:join" not in missing)


def app_token_finding(client: SlackClient) -> Finding:
    try:
        socket_address(client)
    except SourceError as error:
        return Finding(level="warning", text=f"{error} Until then, changes show only at the next sync.")
    return Finding(level="ok", text="The app-level token opens Socket Mode.")


def visible_to(session: Session, channels: Collection[Channel], addresses: Collection[str]) -> list[Channel]:
    """Filters channels down to the public ones, and the private ones that the person with these addresses is in."""
    visible, own = [channel for channel in channels if not channel.private], set()
    for address in addresses:
        with suppress(CallError):
            own.add(string(record(session.client.call("users.lookupByEmail", email=address).get("user")).get("id")))
    for channel in channels:
        with suppress(CallError):
            if channel.private and own and own & (channel.members or members(session, channel)):
                visible.append(channel)
    return visible


def _channels(session: Session, visible: list[Conversation], read: int, *, joins: bool) -> Iterator[Finding]:
    for pattern in session.channel_filter.unmatched(session.options.include, [found.channel for found in visible]):
        yield _warning(f"no channel that the bot sees matches {pattern}. A private one needs an invitation")
    outside = [
        found for found in visible if session.channel_filter.includes(found.channel) and not is_read(session, found)
    ]
    joinable = sum(found.joinable for found in outside) if joins else 0
    if read or joinable:
        yield Finding(level="ok", text=f"Channels to read: {read + joinable}, of which the bot will join {joinable}.")
    else:
        yield _warning("there is no channel to read. Invite the bot to one with /invite, or change the patterns")
    if uninvited := sum(not found.archived for found in outside) - joinable:
        yield _warning(f"chosen channels that are not read until the bot is invited: {uninvited}")


def _probed(client: SlackClient, read: list[Conversation]) -> Iterator[str]:
    """Finds missing scopes by trial calls, for a server that does not list the granted ones."""
    for scope, method in (("usergroups:read", "usergroups.list"), ("users:read", "users.list")):
        if _lacks(client, method):
            yield scope
    with suppress(CallError):
        users = records(client.call("users.list", limit=200).get("members"))
        if users and not any(record(user.get("profile")).get("email") for user in users):
            yield "users:read.email"
    if _lacks(client, "files.info", file="F0"):
        yield "files:read"
    for private, key in {found.channel.private: found.channel.id for found in read}.items():
        if _lacks(client, "conversations.history", channel=key):
            yield "groups:history" if private else "channels:history"


def _lacks(client: SlackClient, method: str, **arguments: str) -> bool:
    try:
        client.call(method, limit=1, **arguments)
    except CallError as error:
        return error.code == "missing_scope"
    return False


def _warning(text: str) -> Finding:
    return Finding(level="warning", text=f"{text[0].upper()}{text[1:]}.")
