"""Answers a question: aloud from what the whole channel may read, and to the asker from all that they may."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from answers import feedback
from answers.desk import Desk
from answers.rankers import Models
from api.bot import audience, ledger, messages
from api.bot.audience import Asker
from api.bot.ledger import Given
from api.bot.workspace import Workspace
from api.limits import Limits
from compiler.words import clipped
from connectors.slack.directory import audience_key
from connectors.slack.live.retries import CallError
from connectors.slack.mrkdwn import Mrkdwn
from schema.errors import SourceError, UsageError
from schema.replies import MOST_CHARACTERS, Answer, Question
from store import access, channel_names
from store.access import Reader
from store.database import Store
from store.queries import rows, run


@dataclass(frozen=True, kw_only=True)
class Questions:
    store: Store
    slack: Workspace
    load_models: Callable[[], Models]
    limits: Limits

    def command(self, who: Asker, text: str, url: str) -> None:
        question = self._admitted(who, text)
        given, reply = self._ask(who.reader, question, who.principal, None)
        self._note_gap(question, reply)
        ledger.record(self.store, given, "", who.principal)
        message = messages.answer(self.store.settings, reply, public=False, heading=_heading(question))
        self.slack.whisper(who.user, url, message)

    def direct(self, who: Asker, text: str, channel: str, thread: str) -> None:
        question, place = self._admitted(who, text), self._place(channel, thread)
        given, reply = self._ask(who.reader, question, place, ledger.last(self.store, place, who.principal))
        self._note_gap(question, reply)
        ledger.record(self.store, given, place, who.principal)
        self.slack.post(channel, messages.answer(self.store.settings, reply, public=False), thread)

    def mention(self, who: Asker, text: str, channel: str, thread: str) -> None:
        question, place = self._admitted(who, text), self._place(channel, thread)
        earlier = ledger.last(self.store, place, who.principal)
        room = audience.aloud(self.store, self.slack, who, channel)
        # Posted before the asker's own answer is even sought, so that neither its words nor its timing tell of that.
        said = self._say(room, question, channel, thread) if room else None
        if room and said and self._hears_all(who, room):
            self._note_gap(question, said)
            return
        given, reply = self._ask(who.reader, question, place, earlier)
        if not (said and said.answered):
            self._note_gap(question, reply)
        if said and _cited(reply) <= _cited(said):
            return
        ledger.record(self.store, given, place, who.principal)
        heading = f"{_heading(question)} Only you get this answer."
        posted = self.slack.post(who.user, messages.answer(self.store.settings, reply, public=False, heading=heading))
        ledger.record(self.store, given, self._place(*posted), who.principal)

    def _say(self, room: Reader, question: str, channel: str, thread: str) -> Answer | None:
        place = self._place(channel, thread)
        given, reply = self._ask(room, question, place, ledger.last(self.store, place, None))
        ledger.record(self.store, given, place, None)
        try:
            self.slack.post(channel, messages.answer(self.store.settings, reply, public=True), thread)
        except CallError:  # as in a channel where only some may post
            return None
        return reply

    def _ask(self, reader: Reader, question: str, place: str, earlier: Given | None) -> tuple[Given, Answer]:
        name = earlier.asker if earlier else place
        desk = Desk(
            store=self.store, reader=replace(reader, asker=name), load_models=self.load_models, notes_gaps=False
        )
        reply = desk.ask(Question(question=question, follows=earlier.turn if earlier else None))
        return Given(turn=reply.id, asker=name), reply

    def _hears_all(self, who: Asker, room: Reader) -> bool:
        with self.store.reading() as db:
            alone = access.before(db, who.reader, (), public=False)
        return alone.standing == room.standing and set(alone.within or ()) == set(room.within or ())

    def _admitted(self, who: Asker, text: str) -> str:
        """The question in plain words. Raises UsageError with what to tell the asker instead."""
        self.limits.spend("question", str(who.reader.email))
        self._introduce(who)
        question = self._plain(text)
        if question.casefold() in ("", "help"):
            raise UsageError(messages.HELP)
        if len(question) > MOST_CHARACTERS:
            raise UsageError(f"A question may have {MOST_CHARACTERS:,} characters at most.")
        return question

    def _plain(self, text: str) -> str:
        text = re.sub(rf"<@{re.escape(self.slack.identity.user)}(\|[^>]*)?>[,:]?", " ", text)
        users = {self.slack.principal(user): user for user in re.findall(r"<@(\w+)", text)}
        channels = {
            audience_key(self.slack.identity.tenant, channel): channel for channel in re.findall(r"<#(\w+)", text)
        }
        with self.store.reading() as db:
            names = {users[row["principal"]]: row["name"] for row in rows(db, "bot.names", principals=list(users))}
            # Others may see the question: in a saved answer, a correction or the list of unanswered questions.
            names |= {channels[key]: name for key, name in channel_names.public(db, channels).items()}
        return " ".join(block.text for block in Mrkdwn(names=names, titles={}).blocks(text)).strip()

    def _introduce(self, who: Asker) -> None:
        """By DM, since an ephemeral message may never arrive."""
        with self.store.writing() as db:
            if not run(db, "bot.add_notice", principal=who.principal):
                return
        try:
            self.slack.post(who.user, messages.first_use(self.store.settings))
        except (CallError, SourceError):
            with self.store.writing() as db:
                run(db, "bot.drop_notice", principal=who.principal)

    def _note_gap(self, question: str, reply: Answer) -> None:
        if not reply.notices:
            with self.store.writing() as db:
                feedback.note_outcome(db, question, answered=reply.answered)

    def _place(self, channel: str, thread: str) -> str:
        return f"slack:{self.slack.identity.tenant}:{channel}:{thread}"


def _heading(question: str) -> str:
    return f"You asked: “{clipped(question, 300)}”"


def _cited(reply: Answer) -> set[str]:
    return {each.source.id for each in reply.citations}
