"""Remembers an answer for a week, so that its asker can follow it up or save it as a page."""

import re
import secrets
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from pydantic import TypeAdapter

from answers.drafts import Draft
from answers.inquiry import Inquiry
from answers.shelf import Shelf
from compiler.catalog import saved_head
from compiler.pages import Head
from compiler.words import key_of, shorten, terms
from schema.derived import Evidence, SavedAnswer, Sentence
from schema.errors import ForbiddenError, NotFoundError, UsageError
from store import audit
from store.access import Reader
from store.derived import SAVED, to_json
from store.queries import Connection, first, run, value

DAYS, REMEMBERED = 7, 3
_LEANS = re.compile(
    r"(?i)^\W*(and|also|but|what about|how about|why)\b"
    r"|\b(it|its|he|him|his|she|her|they|them|their|that|those|this|there)\b"
)


@dataclass(frozen=True, kw_only=True)
class Turn:
    query: str
    history: tuple[tuple[str, str], ...]  # the last questions and answers, ending with its own
    lines: tuple[tuple[Sentence, ...], ...]
    citations: tuple[Evidence, ...]
    as_of: date | None
    renditions: tuple[int, ...]


_TURN = TypeAdapter(Turn)


def remember(db: Connection, inquiry: Inquiry, draft: Draft) -> str:
    reader = inquiry.reader
    said = " ".join(each.text for line in draft.lines for each in line)
    turn = Turn(
        query=inquiry.query,
        history=(*inquiry.history, (shorten(inquiry.question, 400), shorten(said, 600)))[-REMEMBERED:],
        lines=draft.sentences(),
        citations=tuple(draft.citations),
        as_of=reader.as_of,
        renditions=tuple(sorted(draft.renditions)),
    )
    identifier = secrets.token_hex(16)
    stored = {"asker": _asker(reader), "renditions": list(turn.renditions), "record": _TURN.dump_json(turn).decode()}
    run(db, "answers.add_turn", id=identifier, days=DAYS, **stored)
    return identifier


def recall(db: Connection, reader: Reader, identifier: str) -> Turn:
    record = value(db, "answers.turn", id=identifier, asker=_asker(reader), days=DAYS)
    if record is None:
        raise NotFoundError(f"There is no such answer. Each is kept for {DAYS} days, for the person who asked.")
    return _TURN.validate_json(record)


def usable(shelf: Shelf, turn: Turn) -> Turn:
    """Without its answers, if anything behind them has changed, or may not be shown to a model."""
    if replace(shelf, team=None).units(turn.renditions).keys() >= set(turn.renditions):
        return turn
    return replace(turn, history=tuple((question, "") for question, _ in turn.history), renditions=())


def query(question: str, earlier: Turn | None) -> str:
    leans = earlier and (len(terms(question)) < 3 or _LEANS.search(question))
    return f"{earlier.query[-300:]} {question}" if earlier and leans else question


def save(db: Connection, reader: Reader, identifier: str, team: int | None, title: str | None) -> tuple[int, Head]:
    turn = recall(db, reader, identifier)
    if not turn.citations or turn.as_of:
        raise UsageError("Only an answer about the present, with evidence, can be saved.")
    units = Shelf(db=db, reader=reader, team=None).units(turn.renditions)
    if not units.keys() >= set(turn.renditions):
        raise UsageError("A source of this answer has changed. Ask again, and save the new answer.")
    team = team or units[turn.citations[0].rendition][1]
    if not value(db, "answers.is_member", team=team, **reader.parameters):
        raise UsageError("Only its members can save a page to a team. Name a team of yours.")
    question = turn.history[-1][0] if len(turn.query) <= len(turn.history[-1][0]) else shorten(turn.query, 400)
    title = shorten(" ".join((title or question).split()).rstrip("?"), 90)
    if not key_of(title):
        raise UsageError("A title needs a letter or a digit.")
    today = datetime.now(UTC).date()
    saved = SavedAnswer(
        id=identifier, title=title, question=question, lines=turn.lines, citations=turn.citations, saved=today
    )
    run(db, "answers.unsave", id=identifier)
    run(
        db,
        "answers.save",
        id=identifier,
        team=team,
        key=key_of(title),
        saver=_asker(reader),
        renditions=list(turn.renditions),
        cited=[each.rendition for each in turn.citations],
        record=to_json(SAVED, saved),
    )
    audit.record(db, _asker(reader), "answer.save", answer=identifier, team=team)
    return team, saved_head(saved, shared=False)


def unsave(db: Connection, reader: Reader, saved: SavedAnswer) -> None:
    """For whoever saved it, an admin, and the server's shell."""
    allowed = first(db, "answers.may_unsave", id=saved.id, asker=_asker(reader))
    if reader.email is not None and not allowed:
        raise ForbiddenError("Only the person who saved this page, or an admin, can remove it.")
    run(db, "answers.unsave", id=saved.id)
    audit.record(db, _asker(reader), "answer.unsave", answer=saved.id)


def _asker(reader: Reader) -> str:
    return reader.email or audit.shell_actor()
