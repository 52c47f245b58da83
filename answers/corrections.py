"""Corrections of an answer or of a quote, from their proposal until someone else decides on them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from psycopg.rows import DictRow
from pydantic import TypeAdapter

from answers import replaceable, turns
from answers.replaceable import Candidate
from answers.shelf import Shelf
from compiler import lots, parse
from schema.derived import Evidence
from schema.errors import NotFoundError, UsageError
from schema.events import email_principal
from schema.replies import MOST_CHARACTERS
from schema.review import CorrectionState, Proposed, Quoted
from store import access, audit, renditions
from store.access import Reader
from store.queries import Connection, first, rows, run, value

NOTICE = (
    "Write a full sentence. It goes to the team's owner with your name, the question and the answer. "
    "Once accepted it is published under your name, with the question if no source had an answer."
)
UNNAMED = "(Someone else's question)"
CLOSED = "(A source that you can no longer read)"


@dataclass(frozen=True, kw_only=True)
class Proposal:
    question: str  # or the title of the quote's source
    text: str  # what the proposer says is right
    answer: str = ""
    citations: tuple[Evidence, ...] = ()

    @property
    def of_quote(self) -> bool:
        """Whether it corrects a quote, and not an answer."""
        return [(quote.source.title, quote.quote) for quote in self.citations] == [(self.question, self.answer)]


@dataclass(frozen=True, kw_only=True)
class Correction:
    """As one reader may see it: without the answer once a source of it has changed or closed."""

    id: str
    team: str
    proposer: str
    at: datetime
    proposal: Proposal
    corrects: tuple[Evidence, ...]  # what the answer cited, even then. Never to be shown
    state: CorrectionState
    decider: str | None
    note: str
    own: bool
    decidable: bool
    candidates: Sequence[Candidate]  # what it could replace, while this reader may decide it

    @property
    def for_team(self) -> bool:
        return not self.corrects


_PROPOSAL = TypeAdapter(Proposal)


def propose(db: Connection, reader: Reader, text: str, about: str | Quoted) -> Proposed:
    """`about` is an answer's id, or a quote. It goes to the team's owner or else to staff, if they can read it."""
    text, identifier = text.replace("\0", "").strip(), secrets.token_hex(16)
    if not any(map(str.isalnum, text)) or not reader.email:
        raise UsageError("Say what is wrong, or what the right answer is.")
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"It may have {MOST_CHARACTERS:,} characters at most.")
    proposal, behind = (
        _of_answer(db, reader, about, text) if isinstance(about, str) else _of_quote(db, reader, about, text)
    )
    units = Shelf(db=db, reader=reader, team=None).units(behind)
    home = units.get(proposal.citations[0].rendition) if proposal.citations else None
    said = {"proposer": reader.email, "renditions": behind, "team": home[1] if home else None}
    with db.transaction():
        audit.record(db, reader.email, "correction.propose", correction=identifier)
        turns.check_intact(db, behind)
        team = value(db, "feedback.propose", id=identifier, record=_PROPOSAL.dump_json(proposal).decode(), **said)
        able = [row for row in rows(db, "feedback.keepers", team=team) if _may_decide(db, reader, row["email"], behind)]
        recipients = sorted({row["email"] for row in [row for row in able if row["owns"]] or able})
        run(db, "feedback.address", id=identifier, recipients=recipients)
        run(db, "feedback.tell", id=identifier, recipients=recipients)
        if isinstance(about, str):
            run(db, "feedback.rate", turn=about, helpful=False)
    return Proposed(id=identifier, recipients=recipients)


def receipt(proposed: Proposed) -> str:
    if proposed.recipients:
        return f"Your correction went to {', '.join(proposed.recipients)}. You will hear what is decided."
    return "Your correction is kept, but no other owner or admin can read its sources. Tell their author too."


def effect(found: Correction) -> str:
    """What accepting it would do, unless its decider chooses otherwise."""
    if found.for_team:
        return f"Accepting shows the question and the correction to all of {found.team}."
    if meant := replaceable.plainly_meant(found.candidates):
        return f"Accepting replaces “{meant.sentence.quote}”, for everyone who can read that source."
    if replaceable.needs_choice(found.candidates):
        return "Another correction of the same quote was accepted already. Choose what this one replaces, if anything."
    if found.candidates:
        return "Accepting adds it to the first source and removes nothing, unless you choose a sentence to replace."
    return "Accepting adds it to the first source. The words that it corrects are gone already."


def listed(db: Connection, reader: Reader, identifier: str | None = None) -> list[Correction]:
    """Those that the reader proposed, or was sent and can still read the sources of."""
    who = {"email": reader.email, **reader.parameters}
    return [_correction(db, reader, row) for row in rows(db, "feedback.corrections", id=identifier, **who)]


def _of_answer(db: Connection, reader: Reader, answer: str, text: str) -> tuple[Proposal, list[int]]:
    turn = turns.recall(db, reader, answer)
    question, given = turn.history[-1]
    question = question if turn.author == reader.email else UNNAMED
    return Proposal(question=question, text=text, answer=given, citations=turn.citations), list(turn.renditions)


def _of_quote(db: Connection, reader: Reader, quote: Quoted, text: str) -> tuple[Proposal, list[int]]:
    found = first(db, "browsing.cited", item=quote.item, revision=quote.revision, **reader.parameters)
    members = renditions.current(db, "derived.members", unit=found["unit"], parser=parse.VERSION) if found else []
    own = [each for each in members if found and each.rendition_id == found["rendition"]]
    if not own:
        raise NotFoundError("There is no such source. It may have been changed or deleted since it was cited.")
    (rendition,) = lots.load(db, own).renditions
    page = next((block.page for at, block in rendition.blocks() if at + len(block.text) > quote.start), None)
    evidence = rendition.cite(quote.start, quote.end, page)
    if not evidence.quote.strip() or quote.end > len(rendition.text) or len(evidence.quote) > 2 * MOST_CHARACTERS:
        raise UsageError("Give the `start` and the end of one citation's quote.")
    proposal = Proposal(question=rendition.source.title, text=text, answer=evidence.quote, citations=(evidence,))
    return proposal, [rendition.id]


def _may_decide(db: Connection, proposer: Reader, email: str, behind: list[int]) -> bool:
    keeper = access.reader(db, email)
    other = keeper.standing != "deactivated" and email_principal(email) not in proposer.principals
    return other and Shelf(db=db, reader=keeper, team=None).holds(behind)


def _correction(db: Connection, reader: Reader, row: DictRow) -> Correction:
    whole = _PROPOSAL.validate_json(row["record"])
    current = Shelf(db=db, reader=reader, team=None).holds(row["renditions"])
    question = CLOSED if whole.of_quote and not (row["readable"] and row["live"]) else whole.question
    decidable = row["state"] == "open" and not row["own"]
    return Correction(
        id=row["public_id"],
        proposal=whole if current else Proposal(question=question, text=whole.text),
        corrects=whole.citations,
        decidable=decidable,
        candidates=replaceable.find(db, reader, whole.text, whole.citations, marked=whole.of_quote)
        if decidable
        else (),
        note=row["note"] if row["readable"] else "",
        **{name: row[name] for name in ("team", "proposer", "at", "state", "decider", "own")},
    )
