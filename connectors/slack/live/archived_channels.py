"""Archiving a channel removes the bot from it. What was read there stays, for those who could read it."""

from collections.abc import Collection, Iterator
from functools import cached_property

from connectors.slack.directory import PROVIDER, Channel, acl_key
from connectors.slack.live.channels import Conversation
from connectors.slack.live.membership import is_read, skipped
from connectors.slack.live.people import principals
from connectors.slack.live.session import Session
from schema.events import (
    EMPLOYEES,
    AccessRevoked,
    AclFrozen,
    ChannelRestored,
    ConnectorEvent,
    KnownItems,
    account_principal,
)


class ArchivedChannels:
    def __init__(self, session: Session, known: KnownItems) -> None:
        self._session, self._tenant = session, session.identity.tenant
        self._known, self._frozen, self._lost = known, known.frozen_acls(), known.restorable_channels()

    @cached_property
    def private(self) -> dict[str, Channel]:
        """The archived private channels, by id. Slack hides them from the bot, so only an event reported them."""
        ids = {key.rpartition(":")[2]: acl for key, acl in self._frozen.items()}
        return {
            key: Channel(id=key, name=acl.label.removeprefix("#"), private=True, members=self.members(key))
            for key, acl in ids.items()
            if EMPLOYEES not in acl.principals
        }

    def kept(self, key: str, found: Conversation | None) -> Channel | None:
        """The channel, if it is archived and its messages stay. `found` is what Slack says of it now."""
        if found:
            channel = found.channel if found.archived and not is_read(self._session, found) else None
        else:
            channel = self.private.get(key)  # a public one that has gone was deleted, or made private
        return channel if channel and self._session.channel_filter.includes(channel) else None

    def restored(self, key: str, archived_at: float) -> ChannelRestored | None:
        """Restores a private channel that was dropped before we knew it was archived, unless the bot had left it."""
        lost = self._lost.get(acl_key(self._tenant, key))
        if not lost or lost.at < archived_at:
            return None
        channel = Channel(id=key, name=lost.acl.label.removeprefix("#"), private=True, members=frozenset())
        return ChannelRestored(key=lost.acl.key) if self._session.channel_filter.includes(channel) else None

    def leave_lost(self, leavers: Collection[str]) -> list[AccessRevoked]:
        gone = principals(self._tenant, [*leavers])
        return [AccessRevoked(key=key, principals=gone) for key in self._lost if gone]

    def freeze(self, channel: Channel, leavers: Collection[str] = ()) -> AclFrozen:
        gone = principals(self._tenant, [*leavers]) | ({EMPLOYEES} if channel.private else set())
        return AclFrozen(key=acl_key(self._tenant, channel.id), principals=gone)

    def report(self, channel: Channel, leavers: Collection[str]) -> Iterator[ConnectorEvent]:
        yield self.freeze(channel, leavers)
        yield skipped(
            self._session.directory, channel, "it is archived, so what was read stays as it was; to drop it, exclude it"
        )

    def left_by(self, user: str) -> list[AccessRevoked]:
        """Removes someone who has left the workspace from its archived channels."""
        keys = [*self._frozen, *self._lost]
        if not keys or not any(
            account.external_id == user and account.in_workspace for account in self._known.known_accounts()
        ):
            return []
        return [AccessRevoked(key=key, principals=principals(self._tenant, [user])) for key in keys]

    def members(self, key: str) -> frozenset[str]:
        """The ids of an archived channel's members. Empty until its ACL has been frozen and stored."""
        prefix = account_principal(PROVIDER, self._tenant, "")
        acl = self._frozen.get(acl_key(self._tenant, key))
        named = acl.principals if acl else ()
        return frozenset(principal.removeprefix(prefix) for principal in named if principal.startswith(prefix))
