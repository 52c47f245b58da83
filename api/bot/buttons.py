"""What a click does. It always acts as the person who clicked."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from answers import corrections, feedback
from answers.desk import Desk
from answers.rankers import Models
from api.bot import ledger, messages
from api.bot.audience import Asker
from api.bot.blocks import note
from api.bot.workspace import Workspace
from jobs.review import correcting
from schema.errors import parsed
from schema.replies import Saving
from schema.review import Ruling
from store.access import Reader
from store.database import Store


@dataclass(frozen=True, kw_only=True)
class Buttons:
    store: Store
    slack: Workspace
    load_models: Callable[[], Models]

    def helpful(self, who: Asker, turn: str, url: str) -> None:
        reader = self._reader(who, turn)
        with self.store.writing() as db:
            feedback.rate(db, reader, turn, helpful=True)
        self.slack.whisper(who.user, url, note("Thank you."))

    def wrong(self, who: Asker, turn: str, trigger: str) -> None:
        self._reader(who, turn)  # before they type a correction of an answer that is gone
        self.slack.client.call("views.open", trigger_id=trigger, view=json.dumps(messages.correction_form(turn)))

    def correct(self, who: Asker, turn: str, text: str) -> None:
        reader = self._reader(who, turn)
        with self.store.writing() as db:
            proposed = corrections.propose(db, reader, text, turn)
        self.slack.post(who.user, note(corrections.receipt(proposed)))

    def save(self, who: Asker, turn: str, url: str) -> None:
        desk = Desk(store=self.store, reader=self._reader(who, turn), load_models=self.load_models)
        self.slack.whisper(who.user, url, messages.saved(self.store.settings, desk.save(None, Saving(answer=turn))))

    def decide(self, who: Asker, correction: str, url: str, *, accept: bool) -> None:
        identifier, _, sentence = correction.partition(":")
        choice = {"replaces": 0} if sentence == "none" else {"sentence": sentence or None}
        text = correcting.decide(self.store, who.reader, identifier, parsed(Ruling, accept=accept, **choice))
        self.slack.whisper(who.user, url, note(text))

    def _reader(self, who: Asker, turn: str) -> Reader:
        return replace(who.reader, asker=ledger.find(self.store, turn, who.principal).asker)
