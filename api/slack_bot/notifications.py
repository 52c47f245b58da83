"""Sends Slack messages about corrections: to those who decide on them, and to proposers about the decision."""

import logging
from collections.abc import Mapping

from answers import presentation
from answers.feedback import corrections
from api.slack_bot import asker, messages
from api.slack_bot.slack_calls import BotClient
from connectors.slack.live.api.retries import CallError
from schema.errors import ForbiddenError, SourceError
from schema.logs import Public
from store.answers import bot_requests
from store.answers.bot_requests import Notification
from store.db.database import Store

log = logging.getLogger(__name__)


def deliver(store: Store, workspaces: Mapping[int, BotClient]) -> None:
    """Works through the outbox. `workspaces` is keyed by source id.

    A notification stays queued only after a temporary failure. People whom Slack cannot reach see the correction in the
    web app.
    """
    with store.reading() as db:
        waiting = bot_requests.outbox(db)
    for notification in waiting:
        finished = True
        for source, slack in workspaces.items():
            try:
                if _tell(store, source, slack, notification):
                    finished = True
                    break
            except (CallError, SourceError) as error:
                if isinstance(error, SourceError) or error.transient:
                    finished = False
                else:
                    log.warning("Slack refused a notification about a correction: %s", Public(error))
        if finished:
            with store.writing() as db:
                bot_requests.drop_from_outbox(db, notification)


def _tell(store: Store, source: int, slack: BotClient, notification: Notification) -> bool:
    with store.reading() as db:
        accounts = bot_requests.accounts_of(db, source, notification.recipient)
    for account in accounts:
        try:
            who = asker.identify(store, slack, account.rpartition(":")[2])
        except ForbiddenError:
            continue
        if who is None:
            continue
        with store.reading() as db:
            found = corrections.listed(db, who.reader, notification.correction)
        if found and (found[0].decidable or (found[0].own and found[0].decider)):
            cited = presentation.citations(store.settings, found[0].proposal.citations)
            slack.post(who.user, messages.correction(store.settings, found[0], cited))
            return True
    return False
