"""Handles button clicks, always with the access of the person who clicked."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from answers.feedback import corrections, ratings
from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from api.slack_bot import digests, handled_requests, messages, overtaken
from api.slack_bot.asker import Asker
from api.slack_bot.block_kit import note
from api.slack_bot.slack_calls import BotClient
from schema.api.responses import Saving
from schema.api.review import Ruling
from schema.derived import ChangeVerdict
from schema.errors import validated
from services.overtaken import decide
from services.review import decide_corrections
from store.acl.access import Reader
from store.db.database import Store


@dataclass(frozen=True, kw_only=True)
class ButtonHandler:
    store: Store
    slack: BotClient
    load_models: Callable[[], SearchModels]

    def helpful(self, who: Asker, turn: str, url: str) -> None:
        reader = self._reader(who, turn)
        with self.store.writing() as db:
            ratings.rate(db, reader, turn, helpful=True)
        self.slack.reply_privately(who.user, url, note("Thank you."))

    def stop_digest(self, who: Asker, url: str) -> None:
        sender = digests.DigestSender(store=self.store, slack=self.slack, load_models=self.load_models)
        self.slack.reply_privately(who.user, url, sender.reply(who, "stop"))

    def wrong(self, who: Asker, turn: str, trigger: str) -> None:
        self._reader(who, turn)  # before they type a correction of an answer that is gone
        self.slack.client.call("views.open", trigger_id=trigger, view=json.dumps(messages.correction_form(turn)))

    def correct(self, who: Asker, turn: str, text: str) -> None:
        reader = self._reader(who, turn)
        with self.store.writing() as db:
            proposed = corrections.propose(db, reader, text, turn)
        self.slack.post(who.user, note(corrections.receipt(proposed)))

    def sources(self, who: Asker, turn: str, url: str) -> None:
        citations = self._service(who, turn).answer_sources(turn)
        self.slack.reply_privately(who.user, url, messages.all_sources(self.store.settings, citations))

    def working(self, who: Asker, turn: str, url: str) -> None:
        self.slack.reply_privately(who.user, url, messages.working(self._service(who, turn).answer_working(turn)))

    def save(self, who: Asker, turn: str, url: str) -> None:
        page = self._service(who, turn).save(None, Saving(answer=turn))
        self.slack.reply_privately(who.user, url, messages.saved(self.store.settings, page))

    def decide(self, who: Asker, correction: str, url: str, *, accept: bool) -> None:
        identifier, _, sentence = correction.partition(":")
        choice = {"replaces": 0} if sentence == "none" else {"sentence": sentence or None}
        text = decide_corrections.decide(self.store, who.reader, identifier, validated(Ruling, accept=accept, **choice))
        self.slack.reply_privately(who.user, url, note(text))

    def decide_on_change(self, who: Asker, change: str, url: str, verdict: ChangeVerdict) -> None:
        service = ReaderService(store=self.store, reader=who.reader, load_models=self.load_models)
        outcome = decide.decide(service, change, verdict)
        self.slack.reply_privately(who.user, url, overtaken.decided(outcome, verdict, change))

    def _service(self, who: Asker, turn: str) -> ReaderService:
        return ReaderService(store=self.store, reader=self._reader(who, turn), load_models=self.load_models)

    def _reader(self, who: Asker, turn: str) -> Reader:
        return replace(who.reader, asker=handled_requests.find(self.store, turn, who.principal).asker)
