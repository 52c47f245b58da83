"""Sends the weekly digest to those who ask for it, made with their rights at the time of sending."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from answers.history import weekly_digests
from answers.reader_service import ReaderService
from answers.retrieve.rankers import SearchModels
from api.slack_bot import asker, rich_text
from api.slack_bot.asker import Asker
from api.slack_bot.block_kit import (
    BotMessage,
    actions,
    button,
    context,
    link,
    marked,
    note,
    web_address,
)
from api.slack_bot.slack_calls import BotClient
from compiler.pages.changes.digest import last_week
from compiler.pages.page_structure import AssembledPage
from compiler.pages.parts import Bullets, Heading, Line, PageLink, Paragraph, Strong
from connectors.slack.fields import Record
from connectors.slack.live.api.retries import CallError
from schema.derived import Evidence
from schema.errors import ForbiddenError, SourceError
from schema.logs import Public
from store.answers import digest_subscriptions
from store.db.database import Store
from text.words import clipped

# The hour of Monday, in UTC, from which digests go out.
HOUR = 8
# Digests that are sent in one go, so that other notifications do not wait for long.
BATCH_SIZE = 5
MAX_SPAN, MAX_LINES = 400, 15
_STOPPED = "I will not send you the digest any more. Say “digest on” to get it again."
_STARTED = "I will send you the digest each Monday, if there is news that you can read. Say “digest off” to stop it."
_NO_NEWS = "Last week had no news that you can read. Say “digest on” to get the digest each Monday."
_DIGEST = r"(?:the |my |a )?(?:weekly )?digests?"
_WEEKLY = r" (?:weekly|(?:each|every) (?:week|monday))"
# Whole messages only, so that a question about some other digest is still answered.
_REQUESTS = {
    "stop": rf"(?:stop(?: sending(?: me)?)?|cancel|unsubscribe(?: me)?(?: from)?) {_DIGEST}|{_DIGEST} (?:off|stop)",
    "start": rf"(?:start|subscribe(?: me)?(?: to)?) {_DIGEST}|{_DIGEST} (?:on|start)"
    rf"|send(?: me)? (?:{_DIGEST}{_WEEKLY}|(?:the |a )?weekly digest)",
    "show": rf"(?:(?:send|show)(?: me)? )?{_DIGEST}",
}
log = logging.getLogger(__name__)


def request_in(text: str) -> str | None:
    plain = re.sub(r"^please |,? please$", "", text.casefold().strip(" .!"))
    return next((name for name, pattern in _REQUESTS.items() if re.fullmatch(pattern, plain)), None)


@dataclass(frozen=True, kw_only=True)
class DigestSender:
    store: Store
    slack: BotClient
    load_models: Callable[[], SearchModels]

    def reply(self, who: Asker, request: str) -> BotMessage:
        """It is for the asker alone."""
        if request == "show":
            return self._message(who, subscribed=False) or note(_NO_NEWS)
        with self.store.writing() as db:
            if request == "stop":
                digest_subscriptions.remove(db, who.principal)
            else:
                digest_subscriptions.add(db, who.principal, last_week(_now().date()).start)
        return note(_STOPPED if request == "stop" else _STARTED)

    def send_due(self, principals: Iterable[str]) -> None:
        """A digest stays due only if Slack is busy or down, and nothing of it was posted."""
        week = last_week(_now().date()).start
        _ = self.slack.identity  # while Slack is down, this fails before a digest is made and logged as read
        for principal in principals:
            user = principal.rpartition(":")[2]
            # Taken before it is sent: after a crash, a missing digest is better than a second one.
            with self.store.writing() as db:
                if not digest_subscriptions.take(db, principal, week):
                    continue
            posted = False
            try:
                who = asker.identify(self.store, self.slack, user)
                message = self._message(who, subscribed=True) if who else None
                for part in message.parts() if message else ():
                    posted = bool(self.slack.post_part(user, part, ""))
            except ForbiddenError:
                continue
            except (CallError, SourceError) as error:
                if posted or (isinstance(error, CallError) and not error.transient):
                    log.warning("Slack refused a weekly digest: %s", Public(error))
                    continue
                with self.store.writing() as db:
                    digest_subscriptions.put_back(db, principal, week)
                return

    def _message(self, who: Asker, *, subscribed: bool) -> BotMessage | None:
        service = ReaderService(store=self.store, reader=who.reader, load_models=self.load_models)
        pages, base = weekly_digests.of_teams(service), (self.store.settings.public_url or "").rstrip("/")
        blocks = [block for team, page in pages.items() for block in _blocks(base, team, page)]
        stop = [actions([button("Stop sending this", "stop_digest", "stop")])] if subscribed else []
        return BotMessage(summary="Your weekly digest", blocks=[*blocks, *stop]) if pages else None


def due(store: Store) -> dict[int, list[str]]:
    """By source, some of the accounts that wait for last week's digest."""
    now = _now()
    if now.weekday() == 0 and now.hour < HOUR:
        return {}
    with store.reading() as db:
        return digest_subscriptions.due(db, last_week(now.date()).start, BATCH_SIZE)


def _now() -> datetime:
    return datetime.now(UTC)


def _blocks(base: str, team: str, page: AssembledPage) -> Iterator[Record]:
    wiki = f"{base}/wiki/{quote(team, safe='')}"
    yield _rich(wiki, [Strong(f"Weekly digest of {team}")])
    room = MAX_LINES
    for part in page.parts:
        lines: list[Line] = []
        if isinstance(part, Heading):
            lines, room = [[Strong(part.text)]], MAX_LINES
        elif isinstance(part, Paragraph | Bullets):
            lines = [part.line] if isinstance(part, Paragraph) else [["• ", *item] for item in part.items]
        yield from (_rich(wiki, line) for line in lines[:room])
        room = max(room - len(lines), 0)
    if base:
        yield context(marked(link("Read it with its sources", f"{wiki}/{quote(page.meta.slug, safe='')}")))


def _rich(wiki: str, line: Line) -> Record:
    """Citations are left to the page."""
    runs = []  # text, style and address
    for span in line:
        if isinstance(span, PageLink):
            runs.append((span.label or span.page.title, "", web_address(f"{wiki}/{quote(span.page.slug, safe='')}")))
        elif not isinstance(span, Evidence):
            runs.append((span if isinstance(span, str) else span.text, "bold" if isinstance(span, Strong) else "", ""))
    cut = ((clipped(text, MAX_SPAN) if text[MAX_SPAN:] else text, style, url) for text, style, url in runs if text)
    return rich_text.paragraph([rich_text.text_element(*run) for run in cut])
