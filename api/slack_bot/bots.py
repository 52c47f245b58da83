"""Keeps one bot for each Slack source, and the threads that the bots share."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from answers.retrieve.rankers import SearchModels
from api.rate_limits import RateLimits
from api.slack_bot import digests, notifications, overtaken
from api.slack_bot.app import Bot, cause
from api.slack_bot.questions import QuestionHandler
from api.slack_bot.slack_calls import BotClient
from api.slack_bot.socket_mode import BotListener
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.events.payloads import Payload
from schema.errors import SourceError
from schema.source_options import SlackOptions, SlackSecrets
from services.overtaken import notices
from services.sources import connector_factory
from services.sync import slack_routing
from store.answers import bot_requests
from store.backup import restored_copy
from store.db.database import Store
from store.sources import sources
from store.sources.sources import Source

THREADS, MAX_WAIT_SECONDS = 4, 60
log = logging.getLogger(__name__)


class Bots:
    def __init__(self, store: Store, load_models: Callable[[], SearchModels], limits: RateLimits) -> None:
        self._store, self._load_models, self._limits = store, load_models, limits
        self._models: SearchModels | None = None
        self._bots: dict[int, tuple[bytes | None, Bot]] = {}
        self._loading, self._closing = threading.Lock(), threading.Event()
        # A form must open within three seconds of its click, so clicks never queue behind answers.
        self.answering = ThreadPoolExecutor(THREADS, "bot-answers")
        self.clicking = ThreadPoolExecutor(THREADS, "bot-clicks")

    def of(self, source: Source) -> Bot:
        # The encrypted secrets change whenever the source is configured, so they show when the bot is out of date.
        if source.id not in self._bots or self._bots[source.id][0] != source.secrets:
            slack = BotClient(*connector_factory.slack_settings(self._store.settings, source), self._wait)
            questions = QuestionHandler(store=self._store, slack=slack, load_models=self._loaded, limits=self._limits)
            bot = Bot(questions, answering=self.answering, clicking=self.clicking)
            self._bots[source.id] = source.secrets, bot
        return self._bots[source.id][1]

    def listener(self, source: Source, options: SlackOptions, secrets: SlackSecrets) -> BotListener:
        # Only Slack can send on this connection, so it is trusted for any workspace.
        return BotListener(
            options, secrets, lambda payload: self.receive(source, slack_routing.workspaces(self._store), payload)
        )

    def receive(self, via: Source, candidates: Sequence[Source], payload: Payload) -> None:
        """Handles a payload that came over the socket or the URL of `via`. Afterwards it may be acknowledged."""
        slack_routing.deliver(self._store, candidates, payload)
        self.of(slack_routing.answering_source(self._store, via, candidates, payload)).receive(payload)

    def send_notifications(self) -> None:
        """Sends the notifications and digests that are due. Only the leader calls this, every few seconds."""
        try:
            due, documents = digests.due(self._store), notices.due_documents(self._store)
            with self._store.reading() as db:
                waits = (due or documents or bot_requests.outbox(db)) and not restored_copy.state(db)
                active = [source for source in sources.active(db) if source.kind == "slack"] if waits else []
            workspaces = {}
            for source in active:
                with suppress(SourceError):  # its secrets cannot be read, which its status shows
                    workspaces[source.id] = BotClient(
                        *connector_factory.slack_settings(self._store.settings, source), _give_up
                    )
            if workspaces:
                notifications.deliver(self._store, workspaces)
            for number in due.keys() & workspaces.keys():
                sender = digests.DigestSender(store=self._store, slack=workspaces[number], load_models=self._loaded)
                with suppress(CallError, SourceError):  # it is tried again, and the source's status shows the fault
                    sender.send_due(due[number])
            if workspaces:
                notifier = overtaken.OwnerNotifier(store=self._store, workspaces=workspaces, load_models=self._loaded)
                notifier.send_due(documents)
        except Exception as error:
            log.warning("Notifications were not sent: %s", cause(error))

    def close(self) -> None:
        """Finishes acknowledged requests, since Slack will not send them again, but does not wait for rate limits."""
        self._closing.set()
        self.answering.shutdown()
        self.clicking.shutdown()

    def _loaded(self) -> SearchModels:
        with self._loading:
            self._models = self._models or self._load_models()
            return self._models

    def _wait(self, seconds: float) -> None:
        if seconds > MAX_WAIT_SECONDS or self._closing.wait(seconds):
            _give_up(seconds)


def _give_up(_: float) -> None:
    raise SourceError("Slack is busy or cannot be reached.")
