"""Tells owners of corrections, and proposers of what was decided."""

import logging
from collections.abc import Callable, Mapping

from answers.feedback import corrections
from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from api.slack_bot import asker, messages
from api.slack_bot.slack_calls import Workspace
from connectors.slack.live.api.retries import CallError
from schema.errors import ForbiddenError, SourceError
from schema.logs import Public
from store.answers import bot_requests
from store.answers.bot_requests import Notification
from store.db.database import Store

log = logging.getLogger(__name__)


def deliver(store: Store, workspaces: Mapping[int, Workspace], load_models: Callable[[], SearchModels]) -> None:
    """`workspaces` is by source. Whoever Slack cannot reach still finds the correction in the web app."""
    with store.reading() as db:
        waiting = bot_requests.outbox(db)
    for notification in waiting:
        settled = True
        for source, slack in workspaces.items():
            try:
                if _tell(store, source, slack, notification, load_models):
                    settled = True
                    break
            except (CallError, SourceError) as error:
                if isinstance(error, SourceError) or error.transient:
                    settled = False
                else:
                    log.warning("News of a correction was not sent by Slack: %s", Public(error))
        if settled:
            with store.writing() as db:
                bot_requests.drop_from_outbox(db, notification)


def _tell(
    store: Store, source: int, slack: Workspace, notification: Notification, load_models: Callable[[], SearchModels]
) -> bool:
    with store.reading() as db:
        accounts = bot_requests.accounts_of(db, source, notification.recipient)
    for account in accounts:
        try:
            who = asker.asker(store, slack, account.rpartition(":")[2])
        except ForbiddenError:
            continue
        if who is None:
            continue
        with store.reading() as db:
            found = corrections.listed(db, who.reader, notification.correction)
        if found and (found[0].decidable or (found[0].own and found[0].decider)):
            cited = ReaderService(store=store, reader=who.reader, load_models=load_models).citations(
                found[0].proposal.citations
            )
            slack.post(who.user, messages.correction(store.settings, found[0], cited))
            return True
    return False
