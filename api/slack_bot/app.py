"""The Bolt app of one workspace. Its listeners only queue the work, so that Slack is acknowledged at once."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from slack_bolt import Ack, App, BoltRequest, BoltResponse
from slack_bolt.authorization import AuthorizeResult

from api.slack_bot import asker, handled_requests
from api.slack_bot.asker import Asker
from api.slack_bot.block_kit import note
from api.slack_bot.buttons import ButtonHandler
from api.slack_bot.questions import QuestionHandler
from connectors.slack.fields import Record, record, string, timestamp
from connectors.slack.live.api.client import SILENT
from connectors.slack.live.api.retries import CallError
from connectors.slack.live.events.payloads import Payload
from schema.errors import BibleError, SourceError, UsageError
from schema.logs import Public

_USER_SUBTYPES = (None, "file_share", "thread_broadcast")
_MALFORMED = (AttributeError, LookupError, TypeError)  # what Bolt raises for a malformed payload
log = logging.getLogger(__name__)


class Bot:
    def __init__(self, questions: QuestionHandler, *, answering: Executor, clicking: Executor) -> None:
        self._questions, self._answering, self._clicking = questions, answering, clicking
        self._store, self._slack = questions.store, questions.slack
        self._buttons = ButtonHandler(store=self._store, slack=self._slack, load_models=questions.load_models)
        self._app = app = App(
            name="company-bible",
            logger=SILENT,
            client=self._slack.client.sdk,
            # Bolt's default would call Slack before acknowledging.
            authorize=lambda enterprise_id, team_id: AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id),
            process_before_response=True,
            # The route has checked the signature, before anything was stored.
            request_verification_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        app.event("app_mention")(self._on_message)
        app.event("message")(self._on_message)
        # Accept any command name, because an admin must choose another one if /bible is taken.
        app.command(re.compile(".+"))(self._on_command)
        app.action(re.compile("^(helpful|wrong|sources|working|save|accept|reject|stop_digest)$"))(self._on_click)
        app.action(re.compile("^(confirm|dispute|undo)_change$"))(self._on_click)
        app.view("correction")(self._on_correction)
        app.error(_on_error)

    def receive(self, payload: Payload) -> None:
        """Queues the work for a payload. Once this returns, the payload may be acknowledged."""
        try:
            response = self._app.dispatch(BoltRequest(body=dict(payload), mode="socket_mode"))
        except _MALFORMED:
            return
        if response.status >= 500:
            raise BibleError("The bot could not accept the request.")

    def _on_message(self, event: Record) -> None:
        user, channel, ts = string(event.get("user")), string(event.get("channel")), timestamp(event.get("ts"))
        direct = event.get("channel_type", "im" if channel.startswith("D") else "") == "im"
        from_user = event.get("subtype") in _USER_SUBTYPES and not event.get("bot_id")
        if from_user and channel and (direct or event["type"] == "app_mention"):
            answer = self._questions.direct if direct else self._questions.mention
            thread = timestamp(event.get("thread_ts")) or ts
            work = partial(answer, text=string(event.get("text")), channel=channel, thread=thread)
            self._queue_once(self._answering, channel, ts, user, "", work)

    def _on_command(self, ack: Ack, command: Record) -> None:
        user, url = string(command.get("user_id")), string(command.get("response_url"))
        work = partial(self._questions.command, text=string(command.get("text")), url=url)
        self._queue_once(self._answering, user, string(command.get("trigger_id")), user, url, work)
        ack()

    def _on_click(self, ack: Ack, body: Record, action: Record) -> None:
        user, url = string(record(body.get("user")).get("id")), string(body.get("response_url"))
        subject, trigger = string(action.get("value")), string(body.get("trigger_id"))
        works: dict[str, Callable[[Asker], None]] = {
            "helpful": partial(self._buttons.helpful, turn=subject, url=url),
            "wrong": partial(self._buttons.wrong, turn=subject, trigger=trigger),
            "sources": partial(self._buttons.sources, turn=subject, url=url),
            "working": partial(self._buttons.working, turn=subject, url=url),
            "save": partial(self._buttons.save, turn=subject, url=url),
            "accept": partial(self._buttons.decide, correction=subject, url=url, accept=True),
            "reject": partial(self._buttons.decide, correction=subject, url=url, accept=False),
            "stop_digest": partial(self._buttons.stop_digest, url=url),
            "confirm_change": partial(self._buttons.decide_on_change, change=subject, url=url, verdict="confirm"),
            "dispute_change": partial(self._buttons.decide_on_change, change=subject, url=url, verdict="dispute"),
            "undo_change": partial(self._buttons.decide_on_change, change=subject, url=url, verdict="undo"),
        }
        self._queue_once(self._clicking, user, trigger, user, url, works[action["action_id"]])
        ack()

    def _on_correction(self, ack: Ack, body: Record, view: Record) -> None:
        user, fields = string(record(body.get("user")).get("id")), record(record(view.get("state")).get("values"))
        text = string(record(record(fields.get("correction")).get("text")).get("value"))
        work = partial(self._buttons.correct, turn=string(view.get("private_metadata")), text=text)
        self._queue_once(self._clicking, user, string(view.get("id")), user, "", work)
        ack()

    def _queue_once(
        self, pool: Executor, place: str, stamp: str, user: str, url: str, work: Callable[[Asker], None]
    ) -> None:
        if user and stamp and handled_requests.claim(self._store, place, stamp):
            pool.submit(self._serve, user, url, work)

    def _serve(self, user: str, url: str, work: Callable[[Asker], None]) -> None:
        who = None
        try:
            if who := asker.identify(self._store, self._slack, user):
                work(who)
            return
        except UsageError as error:
            complaint = str(error)
        except Exception as error:
            log.warning("The Slack bot could not answer: %s", cause(error))
            if who is None:  # they may be an outsider
                return
            complaint = "Something went wrong on my side. Please try again, and tell an admin if it keeps happening."
        with suppress(CallError, SourceError):
            self._slack.reply_privately(user, url, note(complaint))


def cause(error: Exception) -> Public:
    """What to log about an error. Only Slack's errors are logged in full, since others may quote a question."""
    return Public(error if isinstance(error, CallError) else type(error).__name__)


def _on_error(error: Exception) -> BoltResponse:
    log.warning("The Slack bot could not accept a request: %s", cause(error))
    # Slack retries after an error status, which would not help with a malformed payload.
    return BoltResponse(status=200 if isinstance(error, _MALFORMED) else 500)
