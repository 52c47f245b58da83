"""Remembers an answer for a week, so that its asker can follow it up or save it as a page."""

import re
import secrets
from dataclasses import replace
from datetime import UTC, datetime

from answers.drafts import Draft
from answers.request_context import RequestContext
from answers.wiki_view import WikiView
from compiler.pages.catalog import saved_head
from compiler.pages.page_model import PageMeta
from schema.derived import SavedAnswer
from schema.errors import ForbiddenError, NotFoundError, UsageError
from store.acl import access
from store.acl.access import Reader
from store.answers import conversations
from store.answers.conversations import Turn
from store.audit import audit_log, audit_texts
from store.db import Connection
from text.key_phrases import mentions
from text.words import key_of, shorten, terms

DAYS, REMEMBERED, QUESTION_LENGTH = 7, 3, 400
_CONTINUES = re.compile(r"(?i)^\W*(and|also|but|what about|how about|why)\b")
_ASKS = re.compile(r"(?i)\W*(who|what|when|where|which|how|is|are|do|does|did|can)\b")
_PRONOUN = re.compile(r"(?i)\b(it|its|he|him|his|she|her|they|them|their|that|those|this|there)\b")


def remember(db: Connection, inquiry: RequestContext, draft: Draft) -> str:
    reader = inquiry.reader
    said = " ".join(each.text for line in draft.lines for each in line)
    turn = Turn(
        author=_asker(reader),
        question=inquiry.in_full,
        history=(*inquiry.history, (shorten(inquiry.question, QUESTION_LENGTH), shorten(said, 600)))[-REMEMBERED:],
        lines=draft.sentences(),
        citations=tuple(draft.citations),
        as_of=reader.as_of,
        parsed_texts=tuple(sorted(draft.parsed_texts)),
        earlier=tuple(dict.fromkeys(inquiry.quoted)),
    )
    identifier = secrets.token_hex(16)
    conversations.add_turn(db, identifier, reader.asker or _asker(reader), turn)
    return identifier


def recall(db: Connection, reader: Reader, identifier: str) -> Turn:
    turn = conversations.find_turn(db, identifier, reader.asker or _asker(reader), max_days=DAYS)
    if turn is None:
        raise NotFoundError(f"There is no such answer. Each is kept for {DAYS} days, for the person who asked.")
    return turn


def usable(shelf: WikiView, turn: Turn) -> Turn:
    """Without its answers, if anything behind them has changed, or may not be shown to a model."""
    if shelf.holds(turn.parsed_texts) and not shelf.view.is_cut([*turn.earlier, *turn.citations]):
        return turn
    return replace(
        turn, history=tuple((question, "") for question, _ in turn.history), parsed_texts=(), earlier=(), citations=()
    )


def in_full(question: str, earlier: Turn | None) -> str:
    """After the earlier question, if it cannot stand alone."""
    short = len(terms(question)) < (2 if _ASKS.match(question) else 3)
    leans = short or _CONTINUES.search(question) or _PRONOUN.search(question)
    return f"{earlier.question[-300:]} {question}" if earlier and leans else question


def query(question: str, earlier: Turn | None) -> str:
    """A pronoun needs only the earlier names. The rest of that question would find its answer again."""
    names = _names(earlier.question) if earlier and terms(question) and _PRONOUN.search(question) else []
    return f"{', '.join(names)}: {question}" if names else in_full(question, earlier)


def save(db: Connection, reader: Reader, identifier: str, team: int | None, title: str | None) -> tuple[int, PageMeta]:
    turn = recall(db, reader, identifier)
    if turn.author != _asker(reader):
        raise ForbiddenError("A saved page shows its question, so only the person who asked can save it.")
    if not turn.citations or turn.as_of:
        raise UsageError("Only an answer about the present, with evidence, can be saved.")
    shelf = WikiView(db=db, reader=reader, team=None)
    units = shelf.units(turn.parsed_texts)
    if not units.keys() >= set(turn.parsed_texts) or not shelf.upholds(turn.citations):
        raise UsageError("A source of this answer has changed. Ask again, and save the new answer.")
    team = team or units[turn.citations[0].parsed_text][1]
    if not conversations.is_team_member(db, reader, team):
        raise ForbiddenError("Only its members can save a page to a team. Name a team of yours.")
    question = turn.history[-1][0]  # not in full: an earlier question may be nobody's business
    title = shorten(" ".join((title or question).split()).rstrip("?"), 90)
    if not key_of(title):
        raise UsageError("A title needs a letter or a digit.")
    audit_log.record(db, _asker(reader), "answer.save", answer=identifier, team=team)
    check_intact(db, list(turn.parsed_texts))
    today = datetime.now(UTC).date()
    saved = SavedAnswer(
        id=identifier, title=title, question=question, lines=turn.lines, citations=turn.citations, saved=today
    )
    conversations.save_answer(db, saved, team=team, saver=_asker(reader), parsed_texts=turn.parsed_texts)
    return team, saved_head(saved, shared=False)


def unsave(db: Connection, reader: Reader, saved: SavedAnswer) -> None:
    """For whoever saved it, an admin, and the server's shell."""
    own = reader.email is None or conversations.was_saved_by(db, saved.id, reader.email)
    if not own and not access.is_admin(db, reader):
        raise ForbiddenError("Only the person who saved this page, or an admin, can remove it.")
    audit_log.record(db, _asker(reader), "answer.unsave", answer=saved.id)
    conversations.delete_saved_answer(db, saved.id)


def check_intact(db: Connection, parsed_texts: list[int]) -> None:
    """Before copying a turn, and after the audit entry: an erasure takes its locks in that order."""
    if not audit_texts.none_erased(db, parsed_texts):
        raise NotFoundError("A source of that answer has been erased.")


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(each.name for each in mentions(text, chat=True) if each.named))


def _asker(reader: Reader) -> str:
    return reader.email or audit_log.shell_actor()
