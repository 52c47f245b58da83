"""One read of a workspace: who may read what, and then the channels' messages."""

from collections.abc import Collection, Generator, Iterator, Set
from dataclasses import replace

from connectors.slack.directory import Channel, acl_key
from connectors.slack.live import membership, people
from connectors.slack.live.api.scopes import lacking
from connectors.slack.live.archived_channels import Archives
from connectors.slack.live.channel_filter import spelling
from connectors.slack.live.channels import Conversation, Listing, list_conversations
from connectors.slack.live.session import Session
from connectors.slack.live.sync.channel_scan import Scan
from connectors.slack.live.sync.cursor import Cursor, Mark
from connectors.slack.live.sync.stamps import digest
from schema.events import EMPLOYEES, Account, Checkpoint, Complete, Depth, Event, KnownItems, Revoked, Skipped


class WorkspaceScan:
    def __init__(self, session: Session, known: KnownItems, cursor: Cursor) -> None:
        self._session, self._known = session, known
        self._first = not cursor.tenant
        self._cursor = Cursor(tenant=session.identity.tenant, marks=dict(cursor.marks))
        self._obstacles: dict[str, str] = {}  # why chosen channels are not read
        prefix = acl_key(session.identity.tenant, "")
        # The channels of which something is stored. A file's origin goes on after a slash.
        self._held = {one.removeprefix(prefix).partition("/")[0] for one in known.origins() if one.startswith(prefix)}

    def events(self, depth: Depth) -> Iterator[Event]:
        session, surveying = self._session, depth != "changes" or self._first
        session.roster.begin(bulk=True)
        # People come first, so that a deactivation is stored even if channels cannot be listed.
        insiders = (yield from people.accounts(session)) if surveying else None
        all_groups = (yield from people.groups(session)) if surveying else False
        listing = list_conversations(session.client)
        session.roster.remember(listing.conversations.values())
        self._session = session = replace(session, choice=session.choice.seeing(listing.channels))
        self._cursor = replace(self._cursor, matched=session.choice.matched)
        read, members = yield from self._acls(listing, surveying=surveying)
        archives = Archives(session, self._known)
        kept = [
            channel
            for key in sorted(self._held - read.keys())
            if (channel := archives.kept(key, listing.conversations.get(key)))
        ]
        yield from self._departures(listing, {*read, *(channel.id for channel in kept)}, surveying=surveying)
        if surveying:
            yield from self._unread(listing, read, kept)
        known = () if insiders is None else self._known.people()
        # Whoever leaves the workspace leaves its archived channels too.
        leavers = {account.external_id for account in known if account.in_workspace}.difference(insiders or ())
        yield from archives.leave_lost(leavers)
        for channel in kept:
            yield from archives.report(channel, leavers) if surveying else [archives.freeze(channel)]
        if insiders is not None:
            present = frozenset().union(*filter(None, members), (yield from self._archived_members(kept)))
            whole = yield from self._outsiders(present, insiders, known, depth)
            if whole and listing.error is None and None not in members:
                yield Complete(what="accounts")
        if all_groups:
            yield Complete(what="groups")
        # This renews the trust in the source's permissions, which rest on who is still an employee too.
        if insiders is not None and listing.error is None:
            yield Complete(what="audiences")
        if depth == "sweep":
            yield Checkpoint()
            return
        self._cursor.marks.update({key: self._mark(found) for key, found in read.items()})
        yield Checkpoint(cursor=str(self._cursor))
        yield from self._messages(read, depth)
        if session.roster.error:
            yield Skipped(path="", reason=f"some names could not be looked up: {session.roster.error}", missed=True)

    def _acls(
        self, listing: Listing, *, surveying: bool
    ) -> Generator[Event, None, tuple[dict[str, Conversation], list[frozenset[str] | None]]]:
        """Returns the channels to read, and the members of those whose audience it stated."""
        session, read, members = self._session, {}, []
        for key, listed in listing.conversations.items():
            found, obstacle = membership.enter(session, listed, held=key in self._held)
            if membership.is_read(session, found):
                read[key] = found
                if surveying or not self._mark(found).backfilled:
                    members.append((yield from membership.acl(session, found.channel)))
            elif obstacle:
                self._obstacles[key] = obstacle
        return read, members

    def _unread(self, listing: Listing, read: Collection[str], kept: Collection[Channel]) -> Iterator[Event]:
        roster, choice = self._session.roster, self._session.choice
        for channel in listing.channels:
            if not (channel.private or channel.id in read or channel in kept):
                # An export may hold this channel, and stays open.
                yield roster.acl(channel)
                if obstacle := self._obstacles.get(channel.id):
                    yield membership.skipped(roster, channel, obstacle)
        # An archived private channel is in no listing, so an entry that has ever matched counts.
        used = {entry for _, entries in choice.matched.values() for entry in entries}
        for entry in choice.options.exclude if listing.error is None else ():
            if spelling(entry) not in used:
                reason = (
                    "this entry among the channels never to read matches none that the bot can see; check its spelling"
                )
                yield Skipped(path=entry, reason=reason)

    def _archived_members(self, kept: Collection[Channel]) -> Generator[Event, None, set[str]]:
        """Only the store knows them, and only once it has frozen these channels."""
        if not kept:
            return set()
        yield Checkpoint()
        archives = Archives(self._session, self._known)
        return {member for channel in kept for member in archives.members(channel.id)}

    def _outsiders(
        self, present: frozenset[str], insiders: frozenset[str], known: Collection[Account], depth: Depth
    ) -> Generator[Event, None, bool]:
        """On Enterprise Grid, someone who has left the workspace or its channels may still be a colleague."""
        followed = (account for account in known if depth == "full" or account.standing != "deactivated")
        former = frozenset(account.external_id for account in followed if self._session.identity.organisation)
        ids = {account.external_id for account in known}
        return people.outsiders(self._session, present - insiders, former - insiders, ids)

    def _departures(self, listing: Listing, staying: Set[str], *, surveying: bool) -> Iterator[Event]:
        unread = (self._held | self._cursor.marks.keys()) - staying
        if listing.error:
            yield Skipped(path="", reason=f"not every channel could be listed: {listing.error}", missed=True)
            return
        if listing.public_only and surveying:
            yield Skipped(
                path="", reason=lacking("groups:read"), missed=bool(unread & self._held - listing.conversations.keys())
            )
        for key in sorted(unread):
            found, acl = listing.conversations.get(key), acl_key(self._cursor.tenant, key)
            if key in self._held and (found or listing.whole):
                yield membership.abandoned(acl) if found else membership.lost(acl)
            if not found or found.channel.private:
                yield Revoked(key=acl, principals=frozenset({EMPLOYEES}))
            self._cursor.marks.pop(key, None)

    def _mark(self, found: Conversation) -> Mark:
        """A channel starts over if its name or privacy changed, or if a sweep has abandoned it meanwhile."""
        key, facts = found.channel.id, digest(found.channel.name, found.channel.private)[:8]
        mark = self._cursor.marks.get(key, Mark())
        return mark if mark.facts == facts and (key in self._held or not mark.stored) else Mark(facts=facts)

    def _messages(self, read: dict[str, Conversation], depth: Depth) -> Iterator[Event]:
        marks = self._cursor.marks

        def scan(key: str) -> Scan:
            return Scan(self._session, self._known, self._cursor, read[key].channel)

        if depth == "full":
            # Unfinished and long unread ones first, so that reads which are often cut short still reach all.
            for key in sorted(read, key=lambda key: (marks[key].backfilled, not marks[key].resume, marks[key].scanned)):
                yield from scan(key).everything()
            return
        # What is new must not wait for a backfill.
        for key, found in read.items():
            if marks[key].resume or (marks[key].backfilled and not found.archived):
                yield from scan(key).recent()
        yield Checkpoint(cursor=str(self._cursor))
        for key in read:
            if not marks[key].backfilled:
                yield from scan(key).backfill()
