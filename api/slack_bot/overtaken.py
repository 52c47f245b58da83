"""Tells owners by direct message that chat has overtaken a document, with buttons to confirm or dispute that."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from api.slack_bot import asker, messages
from api.slack_bot.asker import Asker
from api.slack_bot.block_kit import BotMessage, actions, button, context, link, marked, sections
from api.slack_bot.slack_calls import BotClient
from connectors.slack.fields import Record
from connectors.slack.live.api.retries import CallError
from schema.api.overtaken import ChangeDecided, OvertakenPassage
from schema.derived import ChangeVerdict
from schema.errors import ForbiddenError, SourceError
from schema.logs import Public
from schema.settings import Settings
from services.overtaken import listing, notices
from services.overtaken.notices import Notice
from store.answers import bot_requests, owner_notices
from store.db.database import Store
from text.plurals import counted
from text.words import clipped

# An owner may gain access or a Slack account later, or have had the day's messages already.
LOOK_AGAIN, RETRY = timedelta(hours=1), timedelta(minutes=1)
MAX_TEXT_LENGTH, MAX_PASSAGES = 600, 8
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class OwnerNotifier:
    store: Store
    workspaces: Mapping[int, BotClient]  # by source id
    load_models: Callable[[], SearchModels]

    def send_due(self, documents: Sequence[str]) -> None:
        for document in documents:
            wait = LOOK_AGAIN
            try:
                with self.store.reading() as db:
                    addresses = notices.untold_owners(db, document)
                for email in addresses:
                    self._tell(email, document)
            except (CallError, SourceError) as error:
                if _is_temporary(error):
                    wait = RETRY
                else:
                    log.warning("Slack refused to look up a document's owner: %s", Public(error))
            finally:
                with self.store.writing() as db:
                    owner_notices.postpone(db, document, wait)

    def _tell(self, email: str, document: str) -> None:
        for source, slack in self.workspaces.items():
            with self.store.reading() as db:
                accounts = bot_requests.accounts_of(db, source, email)
            for account in accounts:
                with suppress(ForbiddenError):
                    if who := asker.identify(self.store, slack, account.rpartition(":")[2]):
                        with self.store.reading() as db:
                            due = list(notices.for_owner(db, who.reader, document))
                        for notice in due:
                            self._post(slack, who, notice)
                        return

    def _post(self, slack: BotClient, who: Asker, notice: Notice) -> None:
        service = ReaderService(store=self.store, reader=who.reader, load_models=self.load_models)
        shown = notice.passages[:MAX_PASSAGES]
        described = listing.described(service, shown, decidable=True)
        # Taken before it is sent: after a crash, a missing message is better than a second one.
        with self.store.writing() as db:
            taken = notices.take(db, notice) if described else None
        if taken is None:
            return
        service.log(listing.read_event("overtaken.notify", shown))
        try:
            slack.post(who.user, _message(self.store.settings, described, len(notice.passages)))
        except (CallError, SourceError) as error:
            if _is_temporary(error):
                with self.store.writing() as db:
                    owner_notices.put_back(db, taken)
                raise
            log.warning("Slack refused a message to a document's owner: %s", Public(error))


def decided(outcome: ChangeDecided, verdict: ChangeVerdict, identifier: str) -> BotMessage:
    undo = [] if verdict == "undo" else [actions([button("Undo", "undo_change", identifier)])]
    return BotMessage(summary=outcome.result, blocks=[*sections(outcome.result), *undo])


def _is_temporary(error: CallError | SourceError) -> bool:
    return isinstance(error, SourceError) or error.transient


def _message(settings: Settings, passages: Sequence[OvertakenPassage], total: int) -> BotMessage:
    """It has as many of the passages as one message can hold."""
    summary = f"Chat has overtaken your document “{clipped(passages[0].document.title, 120)}”."
    blocks = [*sections(summary), context(marked(messages.source_line(settings, passages[0].passage)))]
    blocks += (block for passage in passages for block in _blocks(settings, passage))
    more = f"It also changes {counted(total - len(passages), 'other passage')}. " if total > len(passages) else ""
    address = settings.public_url and f"{settings.public_url.rstrip('/')}/overtaken"
    blocks.append(context(marked(more + link("The web app lists all your overtaken documents", address))))
    message = BotMessage(summary=summary, blocks=blocks)
    return _message(settings, passages[:-1], total) if passages[1:] and message.parts()[1:] else message


def _blocks(settings: Settings, passage: OvertakenPassage) -> list[Record]:
    old, new, suggestion = (
        clipped(text, MAX_TEXT_LENGTH) for text in (passage.passage.quote, passage.statement.text, passage.suggestion)
    )
    confirm = button("Confirm", "confirm_change", passage.id, style="primary")
    return [
        *sections(f"The document says: “{old}”\n\n{passage.label}: {new}"),
        context(marked(messages.source_line(settings, passage.statement.citations[0]))),
        *sections(f"Suggested wording: {suggestion}"),
        actions([confirm, button("Dispute", "dispute_change", passage.id)]),
    ]
