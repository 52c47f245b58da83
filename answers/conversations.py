"""Remembers an answer for a week, so that its asker can follow it up or save it as a page."""

import re
import secrets
from dataclasses import replace
from datetime import UTC, datetime

from answers.drafts import Draft
from answers.request_context import RequestContext
from answers.wiki_view import WikiView
from compiler.pages.catalog import saved_answer_meta
from compiler.pages.page_structure import PageMeta
from schema.derived import SavedAnswer
from schema.errors import ForbiddenError, NotFoundError, UsageError
from store.acl import access
from store.acl.access import Reader
from store.answers import conversations
from store.answers.conversations import Turn
from store.audit import audit_log, audit_texts
from store.db import Connection
from store.db.database import Store
from store.search import page_index
from text.naming.key_phrases import mentions
from text.words import key_of, shorten, terms

DAYS, MAX_HISTORY, QUESTION_LENGTH = 7, 3, 400
_CONTINUES = re.compile(r"(?i)^\W*(and|also|but|what about|how about|why)\b")
_ASKS = re.compile(r"(?i)\W*(who|what|when|where|which|how|is|are|do|does|did|can)\b")
# "That", "this" and "there" point back only when no word follows them: "Is there a bus?" and "this year" do not.
_PRONOUN = re.compile(r"(?i)\b(it|its|he|him|his|she|her|they|them|their|those)\b|\b(that|this|there)\W*$")


def remember(db: Connection, context: RequestContext, draft: Draft) -> str:
    """Stores an answer as a turn, and returns its id."""
    reader = context.reader
    said = draft.question_back or " ".join(piece.text for line in draft.lines for piece in line)
    turn = Turn(
        author=asker_of(reader),
        question=context.full_question,
        history=(*context.history, (shorten(context.question, QUESTION_LENGTH), shorten(said, 600)))[-MAX_HISTORY:],
        lines=draft.sentences(),
        citations=tuple(draft.citations),
        as_of=reader.as_of,
        parsed_texts=tuple(sorted(draft.parsed_texts)),
        earlier=tuple(dict.fromkeys(context.earlier_citations)),
    )
    identifier = secrets.token_hex(16)
    conversations.add_turn(db, identifier, reader.asker or asker_of(reader), turn)
    return identifier


def recall(db: Connection, reader: Reader, identifier: str) -> Turn:
    """Loads one of this reader's own turns."""
    turn = conversations.find_turn(db, identifier, reader.asker or asker_of(reader), max_days=DAYS)
    if turn is None:
        raise NotFoundError(f"There is no such answer. Answers are kept for {DAYS} days, and only for their asker.")
    return turn


def followed_turn(store: Store, reader: Reader, identifier: str) -> Turn:
    """Loads the turn that a question follows up.

    Its earlier answers are blanked if one of their sources has changed, or may not be sent to a model.
    """
    with store.reading() as db:
        turn = recall(db, reader, identifier)
        wiki = WikiView(db=db, reader=replace(reader, outbound=access.outbound(db, store.settings)), team=None)
        if wiki.can_read(turn.parsed_texts) and not wiki.view.is_cut([*turn.earlier, *turn.citations]):
            return turn
    questions_only = tuple((question, "") for question, _ in turn.history)
    return replace(turn, history=questions_only, parsed_texts=(), earlier=(), citations=())


def following(context: RequestContext, earlier: Turn) -> RequestContext:
    """Adds the earlier conversation to the context of a follow-up question."""
    return replace(
        context,
        full_question=_full_question(context.question, earlier),
        query=_search_query(context.question, earlier),
        history=earlier.history,
        earlier_texts=frozenset(earlier.parsed_texts),
        earlier_citations=(*earlier.earlier, *earlier.citations),
    )


def _full_question(question: str, earlier: Turn) -> str:
    """Puts the earlier question in front of a question that cannot be understood alone."""
    short = len(terms(question)) < (2 if _ASKS.match(question) else 3)
    depends = short or _CONTINUES.search(question) or _PRONOUN.search(question)
    return f"{earlier.question[-300:]} {question}" if depends else question


def _search_query(question: str, earlier: Turn) -> str:
    """For a pronoun, adds only the earlier question's names. Its other words would find the earlier answer again."""
    old, new = _names(earlier.question), _CONTINUES.sub("", question).strip(" ?")
    if old and all(old[0] in name for name in old) and new.istitle() and _CONTINUES.search(question):
        return earlier.question.replace(old[0], new)  # "And Heron?" asks the same of something else
    names = old if terms(question) and _PRONOUN.search(question) else []
    return f"{', '.join(names)}: {question}" if names else _full_question(question, earlier)


def save(db: Connection, reader: Reader, identifier: str, team: int | None, title: str | None) -> tuple[int, PageMeta]:
    """Saves an answer as a wiki page, and returns the team and the page."""
    turn = recall(db, reader, identifier)
    if turn.author != asker_of(reader):
        raise ForbiddenError("A saved page shows its question, so only the person who asked can save it.")
    if not turn.citations or turn.as_of:
        raise UsageError("An answer can be saved only if it cites a source and is not about a past date.")
    wiki = WikiView(db=db, reader=reader, team=None)
    units = wiki.units(turn.parsed_texts)
    if not units.keys() >= set(turn.parsed_texts) or not wiki.can_cite(turn.citations):
        raise UsageError("A source of this answer has changed. Ask again, and save the new answer.")
    team = team or units[turn.citations[0].parsed_text][1]
    if not conversations.may_save_to(db, reader, team):
        raise ForbiddenError("You can save a page only to a team that you are a member of, or own. Name one.")
    question = turn.history[-1][0]  # without the earlier question, which may be private
    title = shorten(" ".join((title or question).split()).rstrip("?"), 90)
    if not key_of(title):
        raise UsageError("A title needs a letter or a digit.")
    audit_log.record(db, asker_of(reader), "answer.save", answer=identifier, team=team)
    check_intact(db, list(turn.parsed_texts))
    today = datetime.now(UTC).date()
    saved = SavedAnswer(
        id=identifier, title=title, question=question, lines=turn.lines, citations=turn.citations, saved=today
    )
    conversations.save_answer(db, saved, team=team, saver=asker_of(reader), parsed_texts=turn.parsed_texts)
    page_index.set_answer(db, team, saved)
    return team, saved_answer_meta(saved, shared=False)


def unsave(db: Connection, reader: Reader, saved: SavedAnswer) -> None:
    """Removes a saved page. The person who saved it, an admin and the server's shell may do so."""
    own = reader.email is None or conversations.was_saved_by(db, saved.id, reader.email)
    if not own and not access.is_admin(db, reader):
        raise ForbiddenError("Only the person who saved this page, or an admin, can remove it.")
    audit_log.record(db, asker_of(reader), "answer.unsave", answer=saved.id)
    conversations.delete_saved_answer(db, saved.id)


def check_intact(db: Connection, parsed_texts: list[int]) -> None:
    """Raises if a source has been erased.

    Call it after writing the audit entry and before copying a turn: an erasure takes its locks in that order.
    """
    if not audit_texts.none_erased(db, parsed_texts):
        raise NotFoundError("A source of that answer has been erased.")


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(mention.name for mention in mentions(text, chat=True) if mention.named))


def asker_of(reader: Reader) -> str:
    return reader.email or audit_log.shell_actor()
