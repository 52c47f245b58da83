"""Keeps one Socket Mode connection open for each workspace that has an app token."""

import logging
import time
from collections.abc import Callable, Iterable

from connectors.slack.live.events.payloads import Payload
from connectors.slack.live.events.socket_mode import Listener
from schema.errors import SourceError
from schema.source_options import SlackOptions, SlackSecrets
from services.sources import connector_factory
from services.sync import slack_routing
from store.backup import restored_copy
from store.db.database import Store
from store.sources import sources
from store.sources.sources import Source

RETRY_SECONDS = 60
ListenerFactory = Callable[[Source, SlackOptions, SlackSecrets], Listener]
log = logging.getLogger(__name__)


class Listeners:
    def __init__(self, store: Store, factory: ListenerFactory | None = None) -> None:
        """Without a factory, connections only receive events and answer no questions."""
        self._store, self._factory = store, factory or self._event_listener
        # By a source's encrypted secrets, which differ each time that it is configured.
        self._open: dict[bytes | None, Listener | None] = {}
        self._retry_at: dict[bytes | None, float] = {}

    def keep(self, active: Iterable[Source]) -> None:
        """Opens and closes connections to match these sources. Paused ones stay connected, for their revocations."""
        wanted = {source.secrets: source for source in active if source.kind == "slack"}
        if wanted:
            with self._store.reading() as db:
                # Slack would send this copy a share of the payloads that are meant for the original.
                wanted = {} if restored_copy.state(db) else wanted
        for key in self._open.keys() - wanted.keys():
            if listener := self._open.pop(key):
                listener.close()
        for key, source in wanted.items():
            if key not in self._open and self._retry_at.get(key, 0) <= time.monotonic():
                self._report(source, self._start(source))
            elif listener := self._open.get(key):
                self._report(source, None if listener.connected else "The connection to Slack was lost.")

    def _event_listener(self, source: Source, options: SlackOptions, secrets: SlackSecrets) -> Listener:
        return Listener(options, secrets, self._deliver)

    def _deliver(self, payload: Payload) -> None:
        slack_routing.deliver(self._store, slack_routing.workspaces(self._store), payload)

    def _start(self, source: Source) -> str | None:
        try:
            options, secrets = connector_factory.slack_settings(self._store.settings, source)
            listener = None
            if secrets.app_token:
                listener = self._factory(source, options, secrets)
                listener.start()
        except SourceError as error:
            self._retry_at[source.secrets] = time.monotonic() + RETRY_SECONDS
            return str(error)
        self._open[source.secrets] = listener
        return None

    def _report(self, source: Source, problem: str | None) -> None:
        with self._store.pool.connection() as db:
            if sources.set_listener_error(db, source.id, problem) and problem:
                log.warning("No events arrive from source %d. `bible status` says why.", source.id)
