"""Stores answers, for a few days as turns of a conversation, or for good as saved pages."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Annotated

from pydantic import Field, TypeAdapter, with_config

from schema.derived import STORED_NAMES, Evidence, SavedAnswer, Sentence
from store.acl.access import Reader
from store.audit import audit_texts
from store.db import Connection
from store.db.queries import column, run, value
from store.wiki.extractions import SAVED, to_json
from text.words import key_of


@with_config(STORED_NAMES)
@dataclass(frozen=True, kw_only=True)
class Turn:
    """One question with its answer."""

    author: str
    question: str  # a follow-up comes after the question that it depends on
    history: tuple[tuple[str, str], ...]  # the last questions and answers, ending with this turn's own
    lines: tuple[tuple[Sentence, ...], ...]
    citations: tuple[Evidence, ...]
    as_of: date | None
    parsed_texts: Annotated[tuple[int, ...], Field(alias="renditions")]
    earlier: tuple[Evidence, ...] = ()  # what the earlier answers cited


_TURN = TypeAdapter(Turn)


def add_turn(db: Connection, identifier: str, asker: str, turn: Turn) -> None:
    """Stores nothing if one of the answer's sources has been erased in the meantime."""
    if audit_texts.none_erased(db, turn.parsed_texts):
        record = _TURN.dump_json(turn).decode()
        run(db, "conversations.add_turn", id=identifier, asker=asker, renditions=[*turn.parsed_texts], record=record)


def find_turn(db: Connection, identifier: str, asker: str, *, max_days: int) -> Turn | None:
    record = value(db, "conversations.turn", id=identifier, asker=asker, days=max_days)
    return None if record is None else _TURN.validate_json(record)


def may_save_to(db: Connection, reader: Reader, team: int) -> bool:
    """Whether the reader is a member of the team, or its owner."""
    return bool(value(db, "conversations.may_save", team=team, email=reader.email, **reader.parameters))


def save_answer(db: Connection, saved: SavedAnswer, *, team: int, saver: str, parsed_texts: Iterable[int]) -> None:
    """`parsed_texts` is everything that the answer was made from, cited or not."""
    run(
        db,
        "conversations.save",
        id=saved.id,
        team=team,
        key=key_of(saved.title),
        saver=saver,
        renditions=list(parsed_texts),
        cited=[quote.parsed_text for quote in saved.citations],
        record=to_json(SAVED, saved),
    )


def was_saved_by(db: Connection, answer: str, email: str) -> bool:
    return bool(value(db, "conversations.is_saver", id=answer, email=email))


def saved_answer_sources(db: Connection, answer: str) -> list[int]:
    """The parsed texts that a saved answer was made from."""
    return column(db, "conversations.saved_from", id=answer)


def delete_saved_answer(db: Connection, answer: str) -> None:
    run(db, "conversations.unsave", id=answer)
