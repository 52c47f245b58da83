"""Answers questions in Slack.

A reply in a channel uses only what all its members may read. The asker gets a private answer too if they can read more.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from answers.feedback import ratings
from answers.reader_service import ReaderService, StepListener
from answers.retrieve.rankers import SearchModels
from api.rate_limits import RateLimits
from api.slack_bot import asker, digests, handled_requests, messages, progress_line
from api.slack_bot.asker import Asker
from api.slack_bot.block_kit import note
from api.slack_bot.slack_calls import BotClient
from connectors.slack.directory import acl_key
from connectors.slack.live.api.retries import CallError
from connectors.slack.messages.mrkdwn import Mrkdwn
from schema.api.responses import MAX_CHARACTERS, Answer, Question
from schema.errors import SourceError, UsageError
from store.acl import access
from store.acl.access import Reader
from store.answers import bot_requests
from store.answers.bot_requests import BotAnswer
from store.db.database import Store
from store.raw import channel_names
from text.words import clipped


@dataclass(frozen=True, kw_only=True)
class QuestionHandler:
    store: Store
    slack: BotClient
    load_models: Callable[[], SearchModels]
    limits: RateLimits

    def command(self, who: Asker, text: str, url: str) -> None:
        question = self._accept_question(who, text)
        if self._serve_digest(who, question, url):
            return
        # Slack lets no reply to a command be changed or removed, so this one says what stays true.
        receipt = note(f"{_heading(question)} The answer will follow.")
        used = int(self._is_slow and self.slack.respond(url, receipt))
        stored, reply = self._ask(who.reader, question, who.principal, None)
        self._note_gap(question, reply)
        handled_requests.record(self.store, stored, "", who.principal)
        message = messages.answer(self.store.settings, reply, public=False, heading=_heading(question))
        posted: tuple[str, str] | None
        if reply.question_back:  # nobody can reply to an ephemeral message
            posted = self.slack.post(who.user, message)
            self.slack.respond(url, note("I have a question for you first, and sent it by direct message."), used=used)
        else:
            posted = self.slack.reply_privately(who.user, url, message, used=used)
        if posted:
            handled_requests.record(self.store, stored, self._place(*posted), who.principal)

    def direct(self, who: Asker, text: str, channel: str, thread: str) -> None:
        question, place = self._accept_question(who, text), self._place(channel, thread)
        if self._serve_digest(who, question):
            return
        earlier = handled_requests.last(self.store, place, who.principal)
        with self._progress(channel, thread, public=False) as on_step:
            stored, reply = self._ask(who.reader, question, place, earlier, on_step)
        self._note_gap(question, reply)
        handled_requests.record(self.store, stored, place, who.principal)
        self.slack.post(channel, messages.answer(self.store.settings, reply, public=False), thread)

    def mention(self, who: Asker, text: str, channel: str, thread: str) -> None:
        question, place = self._accept_question(who, text), self._place(channel, thread)
        if self._serve_digest(who, question):
            return
        earlier = handled_requests.last(self.store, place, who.principal)
        channel_reader = asker.channel_reader(self.store, self.slack, who, channel)
        # Post the public answer before looking for the private one, so that its timing cannot reveal the latter.
        public_reply = self._answer_publicly(channel_reader, question, channel, thread) if channel_reader else None
        if channel_reader and public_reply and self._channel_reads_all(who, channel_reader):
            self._note_gap(question, public_reply)
            return
        # After a public answer there may be no private one, so nothing promises it.
        with nullcontext() if public_reply else self._progress(who.user, "", public=False) as on_step:
            stored, reply = self._ask(who.reader, question, place, earlier, on_step)
        if not (public_reply and _is_responsive(public_reply)):
            self._note_gap(question, reply)
        if public_reply and not _adds_to(reply, public_reply):
            return
        handled_requests.record(self.store, stored, place, who.principal)
        heading = f"{_heading(question)} Only you can see this answer."
        posted = self.slack.post(who.user, messages.answer(self.store.settings, reply, public=False, heading=heading))
        handled_requests.record(self.store, stored, self._place(*posted), who.principal)

    def _serve_digest(self, who: Asker, question: str, url: str = "") -> bool:
        """Returns False if it is no request to show, start or stop the weekly digest."""
        if request := digests.request_in(question):
            sender = digests.DigestSender(store=self.store, slack=self.slack, load_models=self.load_models)
            self.slack.reply_privately(who.user, url, sender.reply(who, request))
        return bool(request)

    def _answer_publicly(self, channel_reader: Reader, question: str, channel: str, thread: str) -> Answer | None:
        place = self._place(channel, thread)
        earlier = handled_requests.last(self.store, place, None)
        with self._progress(channel, thread, public=True) as on_step:
            stored, reply = self._ask(channel_reader, question, place, earlier, on_step)
        handled_requests.record(self.store, stored, place, None)
        try:
            self.slack.post(channel, messages.answer(self.store.settings, reply, public=True), thread)
        except CallError:  # as in a channel where only some may post
            return None
        return reply

    @property
    def _is_slow(self) -> bool:
        """Without a model, the answer comes as soon as a line of progress would."""
        return bool(self.store.settings.writer)

    def _progress(self, channel: str, thread: str, *, public: bool) -> AbstractContextManager[StepListener | None]:
        return progress_line.shown(self.slack, channel, thread, public=public) if self._is_slow else nullcontext()

    def _ask(
        self, reader: Reader, question: str, place: str, earlier: BotAnswer | None, on_step: StepListener | None = None
    ) -> tuple[BotAnswer, Answer]:
        name = earlier.asker if earlier else place
        service = ReaderService(
            store=self.store, reader=replace(reader, asker=name), load_models=self.load_models, records_gaps=False
        )
        reply = service.ask(Question(question=question, follows=earlier.turn if earlier else None), on_step)
        return BotAnswer(turn=reply.id, asker=name), reply

    def _channel_reads_all(self, who: Asker, channel_reader: Reader) -> bool:
        """Whether the channel's members can read everything that the asker can."""
        with self.store.reading() as db:
            alone = access.reader_for_listeners(db, who.reader, (), public=False)
        return alone.status == channel_reader.status and set(alone.within or ()) == set(channel_reader.within or ())

    def _accept_question(self, who: Asker, text: str) -> str:
        """Applies the rate limit and returns the question as plain text. Raises UsageError with the reply."""
        self.limits.spend("question", str(who.reader.email))
        self._send_privacy_notice(who)
        question = self._plain(text)
        if question.casefold() in ("", "help"):
            raise UsageError(messages.HELP)
        if len(question) > MAX_CHARACTERS:
            raise UsageError(f"A question may have {MAX_CHARACTERS:,} characters at most.")
        return question

    def _plain(self, text: str) -> str:
        text = re.sub(rf"<@{re.escape(self.slack.identity.user)}(\|[^>]*)?>[,:]?", " ", text)
        users = {self.slack.principal(user): user for user in re.findall(r"<@(\w+)", text)}
        channels = {acl_key(self.slack.identity.tenant, channel): channel for channel in re.findall(r"<#(\w+)", text)}
        with self.store.reading() as db:
            names = {users[principal]: name for principal, name in bot_requests.account_names(db, users).items()}
            # Others may see the question: in a saved answer, a correction or the list of unanswered questions.
            names |= {channels[key]: name for key, name in channel_names.public(db, channels).items()}
        return " ".join(block.text for block in Mrkdwn(names=names, titles={}).blocks(text)).strip()

    def _send_privacy_notice(self, who: Asker) -> None:
        """Sends the privacy notice on first use. It goes by DM, since an ephemeral message may never arrive."""
        with self.store.writing() as db:
            if not bot_requests.mark_notice_sent(db, who.principal):
                return
        try:
            self.slack.post(who.user, messages.first_use(self.store.settings))
        except (CallError, SourceError):
            with self.store.writing() as db:
                bot_requests.mark_notice_unsent(db, who.principal)

    def _note_gap(self, question: str, reply: Answer) -> None:
        if not (reply.notices or reply.question_back):
            with self.store.writing() as db:
                ratings.record_outcome(db, question, answered=reply.answered)

    def _place(self, channel: str, thread: str) -> str:
        return f"slack:{self.slack.identity.tenant}:{channel}:{thread}"


def _heading(question: str) -> str:
    return f"You asked: “{clipped(question, 300)}”"


def _is_responsive(reply: Answer) -> bool:
    return reply.answered or reply.question_back


def _adds_to(private: Answer, public: Answer) -> bool:
    """Whether a private reply is worth a direct message. Other closest passages alone are not."""
    return not _cited(private) <= _cited(public) or (private.question_back and not _is_responsive(public))


def _cited(reply: Answer) -> set[str]:
    return {citation.source.id for citation in reply.citations}
