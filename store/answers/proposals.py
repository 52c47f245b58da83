"""Stores which recent questions got an answer, and what was decided about the pages that were proposed for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from psycopg.types.json import Jsonb

from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run, value

Vector = NDArray[np.float32]
_STORED_FLOAT = "<f2"


class QuoteSpan(NamedTuple):
    """Where a quote is, without its words."""

    parsed_text: int
    start: int
    end: int


class ManagedTeam(NamedTuple):
    id: int
    name: str
    members: list[str]


@dataclass(frozen=True, kw_only=True)
class AnsweredQuestion:
    text: str
    person: str  # only for telling people apart. Never show it
    stands_alone: bool
    is_wrong: bool
    cited: tuple[QuoteSpan, ...]
    vector: Vector


@dataclass(frozen=True, kw_only=True)
class Signature:
    """What questions are compared by."""

    wording: str  # without case and punctuation
    words: frozenset[str]  # stems and figures
    terms: frozenset[str]  # without stop words
    specifics: frozenset[str]  # those of `words` that the same question must have too
    cited: tuple[QuoteSpan, ...]
    vector: Vector | None  # None if another embedder made it


@dataclass(frozen=True, kw_only=True)
class ProposalDecision:
    id: str
    answer: str | None  # the saved answer, or None for a dismissal
    signature: Signature  # with hashes for words


def spans(citations: Iterable[Evidence]) -> tuple[QuoteSpan, ...]:
    return tuple(QuoteSpan(quote.parsed_text, quote.start, quote.start + len(quote.quote)) for quote in citations)


def add_question(
    db: Connection, entry: int, turn: str, citations: Sequence[Evidence], made_from: set[int], *, stands_alone: bool
) -> None:
    """`entry` is the audit entry that holds the question's words."""
    used, cited = sorted(made_from | {quote.parsed_text for quote in citations}), Jsonb(spans(citations))
    run(db, "proposals.add_question", entry=entry, turn=turn, stands_alone=stands_alone, renditions=used, cited=cited)


def expire(db: Connection, days: int) -> None:
    run(db, "proposals.expire", days=days)


def without_vector(db: Connection, embedder: str, *, after: int, limit: int) -> dict[int, str]:
    """The next questions that this embedder has not seen, by their audit entries."""
    found = rows(db, "proposals.without_vector", embedder=embedder, after=after, limit=limit)
    return {row["audit_id"]: row["text"] for row in found}


def set_vectors(db: Connection, embedder: str, vectors: Mapping[int, Vector]) -> None:
    run(db, "proposals.set_vectors", embedder=embedder, entries=[*vectors], vectors=[*map(_packed, vectors.values())])


def managed_teams(db: Connection, reader: Reader, *, is_admin: bool) -> list[ManagedTeam]:
    """The teams that this employee owns, or is both an admin and a member of."""
    if reader.status != "employee" or not reader.email:
        return []
    found = rows(db, "proposals.managed_teams", email=reader.email, is_admin=is_admin, **reader.parameters)
    return [ManagedTeam(**row) for row in found]


def person(db: Connection, reader: Reader) -> str:
    """The reader, as `AnsweredQuestion.person` names them."""
    return str(value(db, "proposals.own_person", email=reader.email))


def questions(db: Connection, reader: Reader, team: int, embedder: str, *, max_days: int) -> list[AnsweredQuestion]:
    """The questions whose answer cites one of the team's sources first, and rests only on what the reader can read."""
    found = rows(db, "proposals.questions", wiki=team, embedder=embedder, days=max_days, **reader.parameters)
    return [AnsweredQuestion(cited=_spans(row.pop("cited")), vector=_vector(row.pop("vector")), **row) for row in found]


def saved_keys(db: Connection) -> dict[int, list[str]]:
    """The keys of all saved answers, by team. `WikiReader.saved` gives those that a reader may see."""
    return {row["team_id"]: row["keys"] for row in rows(db, "proposals.saved_keys")}


def decisions(db: Connection, team: int, embedder: str) -> list[ProposalDecision]:
    return [
        ProposalDecision(
            id=row["id"],
            answer=row["answer_id"],
            signature=Signature(
                wording=row["wording"],
                words=frozenset(row["words"]),
                terms=frozenset(row["terms"]),
                specifics=frozenset(row["specifics"]),
                cited=_spans(row["cited"]),
                vector=_vector(row["vector"]) if row["embedder"] == embedder else None,
            ),
        )
        for row in rows(db, "proposals.decisions", team=team)
    ]


def decide(db: Connection, team: int, embedder: str, decision: ProposalDecision, *, replaces: str | None) -> bool:
    """Returns False if it is decided already, unless that was by saving the answer `replaces`."""
    signature = decision.signature
    assert signature.vector is not None
    stored = run(
        db,
        "proposals.decide",
        id=decision.id,
        team=team,
        answer=decision.answer,
        wording=signature.wording,
        words=sorted(signature.words),
        terms=sorted(signature.terms),
        specifics=sorted(signature.specifics),
        cited=Jsonb(signature.cited),
        embedder=embedder,
        vector=_packed(signature.vector),
        replaces=replaces,
    )
    return bool(stored)


def erase_decisions(db: Connection, revisions: list[int], phrases: Iterable[list[str]]) -> None:
    """Deletes those whose answer cited one of these revisions, or whose question had all the hashes of a phrase."""
    for hashes in filter(None, phrases):
        run(db, "proposals.erase_by_words", words=hashes)
    run(db, "proposals.erase_by_sources", revisions=revisions)


def _spans(stored: list[list[int]]) -> tuple[QuoteSpan, ...]:
    return tuple(map(QuoteSpan._make, stored))


def _packed(vector: Vector) -> bytes:
    return vector.astype(_STORED_FLOAT).tobytes()


def _vector(packed: bytes) -> Vector:
    return np.frombuffer(packed, _STORED_FLOAT).astype(np.float32)
