"""The connector for a live Slack workspace."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from connectors.containers.events import Unpacker
from connectors.slack.live import connection_test
from connectors.slack.live.api.client import SlackClient
from connectors.slack.live.api.identity import identify
from connectors.slack.live.archived_channels import ArchivedChannels
from connectors.slack.live.channel_filter import ChannelFilter
from connectors.slack.live.channels import list_conversations
from connectors.slack.live.directory_cache import DirectoryCache
from connectors.slack.live.events.apply_events import EventBatch
from connectors.slack.live.events.payloads import Payload
from connectors.slack.live.events.socket_mode import app_client
from connectors.slack.live.session import Session
from connectors.slack.live.sync.cursor import SlackCursor
from connectors.slack.live.sync.full_scan import WorkspaceScan
from schema.errors import SourceError
from schema.events import ConnectorEvent, KnownItems, SyncDepth, SyncStarted, Tenant
from schema.source_options import Finding, SlackOptions, SlackSecrets


class SlackWorkspace:
    """Remembers names between calls, so keep it, and use it from one thread at a time."""

    def __init__(
        self, options: SlackOptions, secrets: SlackSecrets, *, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._options = options
        self._client = SlackClient(options.api_url, secrets.token, sleep)
        self._app = app_client(options, secrets.app_token, sleep) if secrets.app_token else None
        self._session: Session | None = None

    def read(self, *, known: KnownItems, cursor: str, depth: SyncDepth = "full") -> Iterator[ConnectorEvent]:
        position = SlackCursor.parse(cursor)
        session = _session_for(self._connect(), position)
        yield _snapshot(session)
        unpacker = Unpacker(known)
        yield from unpacker.unpacked(WorkspaceScan(session, unpacker, position).events(depth))

    def follow(self, payloads: Sequence[Payload], *, known: KnownItems, cursor: str) -> Iterator[ConnectorEvent]:
        """Reports what these Events API payloads change. It never moves the cursor."""
        position = SlackCursor.parse(cursor)
        session = _session_for(self._session or self._connect(), position)
        yield SyncStarted() if position.tenant else _snapshot(session)
        unpacker = Unpacker(known)
        yield from unpacker.unpacked(EventBatch(session, unpacker, position).events(payloads))

    def check(self) -> list[Finding]:
        found: list[Finding] = []
        try:
            found.extend(connection_test.findings(self._connect()))
        except SourceError as error:
            return [*found, Finding(level="failure", text=str(error))]
        return [*found, connection_test.app_token_finding(self._app)] if self._app else found

    def match(self, known: KnownItems, cursor: str, viewer: Collection[str] | None) -> tuple[list[str], str]:
        """The entries of `include` and `exclude` that match no channel, and the cursor that remembers the matches.

        Given a `viewer`'s addresses, an entry that matches only private channels that they are not in is returned too.
        Raises SourceError.
        """
        position = SlackCursor.parse(cursor)
        session = _session_for(self._connect(), position)
        channels = [*list_conversations(session.client).channels, *ArchivedChannels(session, known).private.values()]
        channel_filter = session.channel_filter.remembering(channels)
        entries = [*self._options.exclude, *self._options.include]
        named = [channel for channel in channels if channel_filter.matches(channel, entries)]
        unmatched = channel_filter.unmatched(
            entries, named if viewer is None else connection_test.visible_to(session, named, viewer)
        )
        return unmatched, str(replace(position, matched=channel_filter.matched))

    def _connect(self) -> Session:
        identity = identify(self._client)
        if not self._session or self._session.identity != identity:
            directory = DirectoryCache(self._client, identity.tenant)
            self._session = Session(
                channel_filter=ChannelFilter(self._options), client=self._client, identity=identity, directory=directory
            )
        return self._session


def _session_for(session: Session, cursor: SlackCursor) -> Session:
    if cursor.tenant not in ("", session.identity.tenant):
        raise SourceError(
            f"The token is for the Slack workspace {session.identity.tenant}, but this source reads {cursor.tenant}. "
            "Give it that workspace's token, or add the other workspace as a source of its own."
        )
    return replace(session, channel_filter=replace(session.channel_filter, matched=cursor.matched))


def _snapshot(session: Session) -> SyncStarted:
    tenant = Tenant(id=session.identity.tenant, on_grid=bool(session.identity.organisation))
    return SyncStarted(tenants=frozenset([tenant]))
