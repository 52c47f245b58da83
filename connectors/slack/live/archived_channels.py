"""Archiving a channel removes the bot from it. What was read there stays, for those who could read it."""

from collections.abc import Collection, Iterator
from functools import cached_property

from connectors.slack.directory import PROVIDER, Channel, acl_key
from connectors.slack.live.channels import Conversation
from connectors.slack.live.membership import is_read, skipped
from connectors.slack.live.people import principals
from connectors.slack.live.session import Session
from schema.events import EMPLOYEES, Event, Frozen, KnownItems, Restored, Revoked, account_principal


class Archives:
    def __init__(self, session: Session, known: KnownItems) -> None:
        self._session, self._tenant = session, session.identity.tenant
        self._known, self._frozen, self._lost = known, known.frozen(), known.lost()

    @cached_property
    def private(self) -> dict[str, Channel]:
        """By id. Slack hides these from a bot that is not in them, so only an event told of their archiving."""
        ids = {key.rpartition(":")[2]: acl for key, acl in self._frozen.items()}
        return {
            key: Channel(id=key, name=acl.label.removeprefix("#"), private=True, members=self.members(key))
            for key, acl in ids.items()
            if EMPLOYEES not in acl.principals
        }

    def kept(self, key: str, found: Conversation | None) -> Channel | None:
        """The channel, if it is archived and stays although the bot cannot read it. `found` is what Slack shows."""
        if found:
            channel = found.channel if found.archived and not is_read(self._session, found) else None
        else:
            channel = self.private.get(key)  # a public one that has gone was deleted, or made private
        return channel if channel and self._session.choice.takes(channel) else None

    def restored(self, key: str, archived_at: float) -> Restored | None:
        """For a private channel that was dropped before its archiving was known, unless the bot had left it by then."""
        lost = self._lost.get(acl_key(self._tenant, key))
        if not lost or lost.at < archived_at:
            return None
        channel = Channel(id=key, name=lost.acl.label.removeprefix("#"), private=True, members=frozenset())
        return Restored(key=lost.acl.key) if self._session.choice.takes(channel) else None

    def leave_lost(self, leavers: Collection[str]) -> list[Revoked]:
        gone = principals(self._tenant, [*leavers])
        return [Revoked(key=key, principals=gone) for key in self._lost if gone]

    def freeze(self, channel: Channel, leavers: Collection[str] = ()) -> Frozen:
        gone = principals(self._tenant, [*leavers]) | ({EMPLOYEES} if channel.private else set())
        return Frozen(key=acl_key(self._tenant, channel.id), principals=gone)

    def report(self, channel: Channel, leavers: Collection[str]) -> Iterator[Event]:
        yield self.freeze(channel, leavers)
        yield skipped(
            self._session.roster, channel, "it is archived, so what was read stays as it was; to drop it, exclude it"
        )

    def left_by(self, user: str) -> list[Revoked]:
        """For someone who is not in the workspace now. If they were, they have left its archived channels too."""
        keys = [*self._frozen, *self._lost]
        if not keys or not any(one.external_id == user and one.in_workspace for one in self._known.people()):
            return []
        return [Revoked(key=key, principals=principals(self._tenant, [user])) for key in keys]

    def members(self, key: str) -> frozenset[str]:
        """The ids of those who were in it. Empty until it has been frozen and stored."""
        prefix = account_principal(PROVIDER, self._tenant, "")
        acl = self._frozen.get(acl_key(self._tenant, key))
        named = acl.principals if acl else ()
        return frozenset(principal.removeprefix(prefix) for principal in named if principal.startswith(prefix))
