"""One read of a workspace: who may read what, and then the channels' messages."""

from collections.abc import Collection, Generator, Iterator, Set
from dataclasses import replace

from connectors.slack.directory import Channel, acl_key
from connectors.slack.live import membership, people
from connectors.slack.live.api.scopes import missing_scope
from connectors.slack.live.archived_channels import ArchivedChannels
from connectors.slack.live.channel_filter import normalize_name
from connectors.slack.live.channels import ChannelListing, Conversation, list_conversations
from connectors.slack.live.session import Session
from connectors.slack.live.sync.channel_scan import ChannelScan
from connectors.slack.live.sync.cursor import ChannelProgress, SlackCursor
from connectors.slack.live.sync.stamps import digest
from schema.events import (
    EMPLOYEES,
    AccessRevoked,
    Account,
    AllReported,
    ConnectorEvent,
    KnownItems,
    Skipped,
    SyncCheckpoint,
    SyncDepth,
)


class WorkspaceScan:
    def __init__(self, session: Session, known: KnownItems, cursor: SlackCursor) -> None:
        self._session, self._known = session, known
        self._first = not cursor.tenant
        self._cursor = SlackCursor(tenant=session.identity.tenant, marks=dict(cursor.marks))
        self._skip_reasons: dict[str, str] = {}  # why chosen channels are not read
        prefix = acl_key(session.identity.tenant, "")
        # The channels of which something is stored. A file's origin goes on after a slash.
        self._stored_channels = {
            origin.removeprefix(prefix).partition("/")[0] for origin in known.origins() if origin.startswith(prefix)
        }

    def events(self, depth: SyncDepth) -> Iterator[ConnectorEvent]:
        session, reads_permissions = self._session, depth != "changes" or self._first
        session.directory.begin(bulk=True)
        # People come first, so that a deactivation is stored even if channels cannot be listed.
        workspace_users = (yield from people.accounts(session)) if reads_permissions else None
        all_groups = (yield from people.groups(session)) if reads_permissions else False
        listing = list_conversations(session.client)
        session.directory.remember(listing.conversations.values())
        self._session = session = replace(session, channel_filter=session.channel_filter.remembering(listing.channels))
        self._cursor = replace(self._cursor, matched=session.channel_filter.matched)
        read, members = yield from self._acls(listing, reads_permissions=reads_permissions)
        archives = ArchivedChannels(session, self._known)
        kept = [
            channel
            for key in sorted(self._stored_channels - read.keys())
            if (channel := archives.kept(key, listing.conversations.get(key)))
        ]
        yield from self._dropped_channels(
            listing, {*read, *(channel.id for channel in kept)}, reads_permissions=reads_permissions
        )
        if reads_permissions:
            yield from self._unread(listing, read, kept)
        known = () if workspace_users is None else self._known.known_accounts()
        # Whoever leaves the workspace leaves its archived channels too.
        leavers = {account.external_id for account in known if account.in_workspace}.difference(workspace_users or ())
        yield from archives.leave_lost(leavers)
        for channel in kept:
            yield from archives.report(channel, leavers) if reads_permissions else [archives.freeze(channel)]
        if workspace_users is not None:
            present = frozenset().union(*filter(None, members), (yield from self._archived_members(kept)))
            complete = yield from self._outsiders(present, workspace_users, known, depth)
            if complete and listing.error is None and None not in members:
                yield AllReported(what="accounts")
        if all_groups:
            yield AllReported(what="groups")
        # This renews the trust in the source's permissions, which rest on who is still an employee too.
        if workspace_users is not None and listing.error is None:
            yield AllReported(what="acls")
        if depth == "sweep":
            yield SyncCheckpoint()
            return
        self._cursor.marks.update({key: self._progress(found) for key, found in read.items()})
        yield SyncCheckpoint(cursor=str(self._cursor))
        yield from self._messages(read, depth)
        if session.directory.error:
            yield Skipped(path="", reason=f"some names could not be looked up: {session.directory.error}", missed=True)

    def _acls(
        self, listing: ChannelListing, *, reads_permissions: bool
    ) -> Generator[ConnectorEvent, None, tuple[dict[str, Conversation], list[frozenset[str] | None]]]:
        """Returns the channels to read, and the members of those whose ACL it reported."""
        session, read, members = self._session, {}, []
        for key, listed in listing.conversations.items():
            found, skip_reason = membership.join_if_wanted(session, listed, has_items=key in self._stored_channels)
            if membership.is_read(session, found):
                read[key] = found
                if reads_permissions or not self._progress(found).backfilled:
                    members.append((yield from membership.acl(session, found.channel)))
            elif skip_reason:
                self._skip_reasons[key] = skip_reason
        return read, members

    def _unread(
        self, listing: ChannelListing, read: Collection[str], kept: Collection[Channel]
    ) -> Iterator[ConnectorEvent]:
        directory, channel_filter = self._session.directory, self._session.channel_filter
        for channel in listing.channels:
            if not (channel.private or channel.id in read or channel in kept):
                # An export may hold this channel, and stays open.
                yield directory.acl(channel)
                if skip_reason := self._skip_reasons.get(channel.id):
                    yield membership.skipped(directory, channel, skip_reason)
        # An archived private channel is in no listing, so an entry that has ever matched counts.
        used = {entry for _, entries in channel_filter.matched.values() for entry in entries}
        for entry in channel_filter.options.exclude if listing.error is None else ():
            if normalize_name(entry) not in used:
                reason = (
                    "this entry among the channels never to read matches none that the bot can see; check its spelling"
                )
                yield Skipped(path=entry, reason=reason)

    def _archived_members(self, kept: Collection[Channel]) -> Generator[ConnectorEvent, None, set[str]]:
        """The members of archived channels. Only the store knows them, once it has frozen their ACLs."""
        if not kept:
            return set()
        yield SyncCheckpoint()
        archives = ArchivedChannels(self._session, self._known)
        return {member for channel in kept for member in archives.members(channel.id)}

    def _outsiders(
        self, present: frozenset[str], workspace_users: frozenset[str], known: Collection[Account], depth: SyncDepth
    ) -> Generator[ConnectorEvent, None, bool]:
        """On Enterprise Grid, someone who has left the workspace or its channels may still be a colleague."""
        followed = (account for account in known if depth == "full" or account.status != "deactivated")
        former = frozenset(account.external_id for account in followed if self._session.identity.organisation)
        ids = {account.external_id for account in known}
        return people.outsiders(self._session, present - workspace_users, former - workspace_users, ids)

    def _dropped_channels(
        self, listing: ChannelListing, staying: Set[str], *, reads_permissions: bool
    ) -> Iterator[ConnectorEvent]:
        unread = (self._stored_channels | self._cursor.marks.keys()) - staying
        if listing.error:
            yield Skipped(path="", reason=f"not every channel could be listed: {listing.error}", missed=True)
            return
        if listing.public_only and reads_permissions:
            yield Skipped(
                path="",
                reason=missing_scope("groups:read"),
                missed=bool(unread & self._stored_channels - listing.conversations.keys()),
            )
        for key in sorted(unread):
            found, acl = listing.conversations.get(key), acl_key(self._cursor.tenant, key)
            if key in self._stored_channels and (found or listing.complete):
                yield membership.abandoned(acl) if found else membership.lost(acl)
            if not found or found.channel.private:
                yield AccessRevoked(key=acl, principals=frozenset({EMPLOYEES}))
            self._cursor.marks.pop(key, None)

    def _progress(self, found: Conversation) -> ChannelProgress:
        """A channel starts over if its name or privacy changed, or if a permission sync has dropped it since."""
        key, facts = found.channel.id, digest(found.channel.name, found.channel.private)[:8]
        progress = self._cursor.marks.get(key, ChannelProgress())
        return (
            progress
            if progress.facts == facts and (key in self._stored_channels or not progress.stored)
            else ChannelProgress(facts=facts)
        )

    def _messages(self, read: dict[str, Conversation], depth: SyncDepth) -> Iterator[ConnectorEvent]:
        marks = self._cursor.marks

        def scan(key: str) -> ChannelScan:
            return ChannelScan(self._session, self._known, self._cursor, read[key].channel)

        if depth == "full":
            # Unfinished and long unread ones first, so that reads which are often cut short still reach all.
            for key in sorted(
                read,
                key=lambda key: (
                    marks[key].backfilled,
                    not marks[key].resume,
                    marks[key].scanned,
                ),
            ):
                yield from scan(key).everything()
            return
        # What is new must not wait for a backfill.
        for key, found in read.items():
            if marks[key].resume or (marks[key].backfilled and not found.archived):
                yield from scan(key).recent()
        yield SyncCheckpoint(cursor=str(self._cursor))
        for key in read:
            if not marks[key].backfilled:
                yield from scan(key).backfill()
