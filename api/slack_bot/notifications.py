"""Tells owners of corrections, and proposers of what was decided."""

import logging
from collections.abc import Callable, Mapping

from psycopg.rows import DictRow

from answers.feedback import corrections
from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from api.slack_bot import asker, messages
from api.slack_bot.slack_calls import Workspace
from connectors.slack.live.api.retries import CallError
from schema.errors import ForbiddenError, SourceError
from schema.logs import Public
from store.db.database import Store
from store.db.queries import column, rows, run

log = logging.getLogger(__name__)


def deliver(store: Store, workspaces: Mapping[int, Workspace], load_models: Callable[[], SearchModels]) -> None:
    """`workspaces` is by source. Whoever Slack cannot reach still finds the correction in the web app."""
    with store.reading() as db:
        waiting = rows(db, "bot_requests.outbox")
    for row in waiting:
        settled = True
        for source, slack in workspaces.items():
            try:
                if _tell(store, source, slack, row, load_models):
                    settled = True
                    break
            except (CallError, SourceError) as error:
                if isinstance(error, SourceError) or error.transient:
                    settled = False
                else:
                    log.warning("News of a correction was not sent by Slack: %s", Public(error))
        if settled:
            with store.writing() as db:
                run(db, "bot_requests.told", id=row["id"])


def _tell(store: Store, source: int, slack: Workspace, row: DictRow, load_models: Callable[[], SearchModels]) -> bool:
    with store.reading() as db:
        accounts = column(db, "bot_requests.accounts_of", source=source, email=row["recipient"])
    for account in accounts:
        try:
            who = asker.asker(store, slack, account.rpartition(":")[2])
        except ForbiddenError:
            continue
        if who is None:
            continue
        with store.reading() as db:
            found = corrections.listed(db, who.reader, row["correction"])
        if found and (found[0].decidable or (found[0].own and found[0].decider)):
            cited = ReaderService(store=store, reader=who.reader, load_models=load_models).citations(
                found[0].proposal.citations
            )
            slack.post(who.user, messages.correction(store.settings, found[0], cited))
            return True
    return False
