"""What readers say back: ratings, corrections, and the questions that found no answer."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from psycopg.rows import DictRow
from pydantic import TypeAdapter

from answers import turns
from answers.shelf import Shelf
from compiler.words import shorten
from schema.derived import Evidence
from schema.errors import ForbiddenError, NotFoundError, UsageError
from schema.events import email_principal
from schema.replies import MOST_CHARACTERS
from store import access, audit
from store.access import Reader
from store.queries import Connection, rows, run, value

GAP_DAYS = 90
State = Literal["open", "accepted", "rejected"]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    question: str
    text: str  # what the proposer says is right
    answer: str = ""
    citations: tuple[Evidence, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Correction:
    """As one reader may see it: without the answer once a source of it has changed or closed."""

    id: str
    team: str
    proposer: str
    at: datetime
    proposal: Proposal
    state: State
    decider: str | None
    note: str
    own: bool
    decidable: bool


_PROPOSAL = TypeAdapter(Proposal)


def rate(db: Connection, reader: Reader, answer: str, *, helpful: bool) -> None:
    turns.recall(db, reader, answer)
    run(db, "feedback.rate", turn=answer, helpful=helpful)


def note_gap(db: Connection, question: str) -> None:
    question = shorten(" ".join(question.split()), 400)
    digest = hashlib.sha256(question.casefold().rstrip("?").encode()).digest()
    run(db, "feedback.add_gap", digest=digest, question=question)


def gaps(db: Connection) -> list[DictRow]:
    """For the server's shell only: a question can tell of its asker, and of what they know."""
    return rows(db, "feedback.gaps", days=GAP_DAYS)


def expire(db: Connection) -> None:
    run(db, "feedback.expire", days=turns.DAYS, gap_days=GAP_DAYS)


def propose(db: Connection, reader: Reader, answer: str, text: str) -> list[str]:
    """Returns whom it goes to: the team's owner, or else its admins, provided that they can read its sources."""
    turn, text, identifier = turns.recall(db, reader, answer), _words(text), secrets.token_hex(16)
    if not text or not reader.email:
        raise UsageError("Say what is wrong, or what the right answer is.")
    units = Shelf(db=db, reader=reader, team=None).units(turn.renditions)
    first = units.get(turn.citations[0].rendition) if turn.citations else None
    question, given = turn.history[-1]
    question = question if turn.author == reader.email else "(Someone else's question)"
    proposal = Proposal(question=question, text=text, answer=given, citations=turn.citations)
    said = {"proposer": reader.email, "renditions": list(turn.renditions), "team": first[1] if first else None}
    with db.transaction():
        audit.record(db, reader.email, "correction.propose", correction=identifier)
        turns.check_intact(db, turn)
        team = value(db, "feedback.propose", id=identifier, record=_PROPOSAL.dump_json(proposal).decode(), **said)
        able = [row for row in rows(db, "feedback.keepers", team=team) if _may_decide(db, reader, row["email"], turn)]
        recipients = sorted({row["email"] for row in [row for row in able if row["owns"]] or able})
        run(db, "feedback.address", id=identifier, recipients=recipients)
        run(db, "feedback.tell", id=identifier, recipients=recipients)
        run(db, "feedback.rate", turn=answer, helpful=False)
    return recipients


def receipt(recipients: list[str]) -> str:
    if recipients:
        return f"Your correction went to {', '.join(recipients)}. You will hear what is decided."
    return "Your correction is kept, but no other owner or admin can read its sources. Tell their author too."


def corrections(db: Connection, reader: Reader, identifier: str | None = None) -> list[Correction]:
    """Those that the reader proposed, or was sent and can still read the sources of."""
    who = {"email": reader.email, **reader.parameters}
    return [_correction(db, reader, row) for row in rows(db, "feedback.corrections", id=identifier, **who)]


def decide(db: Connection, reader: Reader, identifier: str, *, accept: bool, note: str = "") -> None:
    found = next(iter(corrections(db, reader, identifier)), None)
    if found is None:
        raise NotFoundError("There is no such correction.")
    if found.own:
        raise ForbiddenError("Someone else must decide on a correction of yours.")
    decision = {"state": "accepted" if accept else "rejected", "decider": reader.email, "note": _words(note)}
    with db.transaction():
        audit.record(db, str(reader.email), f"correction.{'accept' if accept else 'reject'}", correction=identifier)
        if not run(db, "feedback.decide", id=identifier, **decision):
            raise UsageError("That correction has been decided already.")
        run(db, "feedback.tell", id=identifier, recipients=[found.proposer])


def _may_decide(db: Connection, proposer: Reader, email: str, turn: turns.Turn) -> bool:
    keeper = access.reader(db, email)
    other = keeper.standing != "deactivated" and email_principal(email) not in proposer.principals
    return other and Shelf(db=db, reader=keeper, team=None).holds(turn.renditions)


def _correction(db: Connection, reader: Reader, row: DictRow) -> Correction:
    proposal = _PROPOSAL.validate_json(row["record"])
    if not Shelf(db=db, reader=reader, team=None).holds(row["renditions"]):
        proposal = Proposal(question=proposal.question, text=proposal.text)
    return Correction(
        id=row["public_id"],
        proposal=proposal,
        decidable=row["state"] == "open" and not row["own"],
        note=row["note"] if row["readable"] else "",
        **{name: row[name] for name in ("team", "proposer", "at", "state", "decider", "own")},
    )


def _words(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"It may have {MOST_CHARACTERS:,} characters at most.")
    return text.replace("\0", "").strip()
