"""Takes readers' proposed corrections of an answer or a quote, and lists them for those who decide on them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from answers import conversations
from answers.feedback import correction_targets
from answers.feedback.correction_targets import TargetSentence
from answers.wiki_view import WikiView
from compiler import batches
from compiler.parse import originals
from schema.api.responses import MAX_CHARACTERS
from schema.api.review import CorrectionState, Proposed, Quoted
from schema.derived import Evidence
from schema.errors import NotFoundError, UsageError
from schema.events import email_principal
from store.acl import access
from store.acl.access import Reader
from store.answers import feedback
from store.audit import audit_log
from store.db import Connection
from store.llm import descriptions
from store.review.corrections import (
    Proposal,
    StoredCorrection,
    add_proposal,
    assign,
    possible_deciders,
    visible_corrections,
)
from store.wiki import browsing, pending_work

NOTICE = (
    "Write a full sentence. It goes to the team's owner with your name, the question and the answer. "
    "If it is accepted, it is published under your name. If no source had an answer, the question is published too."
)
UNNAMED = "(Someone else's question)"
CLOSED = "(A source that you can no longer read)"


@dataclass(frozen=True, kw_only=True)
class VisibleCorrection:
    """A correction as one reader may see it. The answer is left out once one of its sources has changed or closed."""

    id: str
    team: str
    proposer: str
    at: datetime
    proposal: Proposal
    corrects: tuple[Evidence, ...]  # what the answer cited, even if the reader may not see that. Never show it
    state: CorrectionState
    decider: str | None
    note: str
    own: bool
    decidable: bool
    candidates: Sequence[TargetSentence]  # the sentences that it could replace, if this reader may decide on it

    @property
    def for_team(self) -> bool:
        """Whether it corrects no source, so that it would become a new source for the whole team."""
        return not self.corrects


def propose(db: Connection, reader: Reader, text: str, about: str | Quoted) -> Proposed:
    """Files a correction of an answer (given by its id) or of a quote.

    It goes to the team's owner if they can read the sources, or else to the admins and compliance staff who can.
    """
    text, identifier = text.replace("\0", "").strip(), secrets.token_hex(16)
    if not any(map(str.isalnum, text)) or not reader.email:
        raise UsageError("Say what is wrong, or what the right answer is.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"A correction may have {MAX_CHARACTERS:,} characters at most.")
    proposal, parsed_texts = (
        _of_answer(db, reader, about, text) if isinstance(about, str) else _of_quote(db, reader, about, text)
    )
    units = WikiView(db=db, reader=reader, team=None).units(parsed_texts)
    first_source = units.get(proposal.citations[0].parsed_text) if proposal.citations else None
    with db.transaction():
        audit_log.record(db, reader.email, "correction.propose", correction=identifier)
        conversations.check_intact(db, parsed_texts)
        team = add_proposal(
            db,
            identifier,
            proposal,
            proposer=reader.email,
            team=first_source[1] if first_source else None,
            parsed_texts=parsed_texts,
        )
        owners, staff = (
            {email for email in group if _may_decide(db, reader, email, parsed_texts)}
            for group in possible_deciders(db, team)
        )
        recipients = sorted(owners or staff)
        assign(db, identifier, recipients)
        if isinstance(about, str):
            feedback.rate(db, about, helpful=False)
    return Proposed(id=identifier, recipients=recipients)


def receipt(proposed: Proposed) -> str:
    """The message that tells the proposer where their correction went."""
    if proposed.recipients:
        return f"Your correction went to {', '.join(proposed.recipients)}. You will hear what is decided."
    return "Your correction is saved, but no other owner or admin can read its sources. Please tell their author."


def effect(found: VisibleCorrection) -> str:
    """Tells the decider what accepting would do by default."""
    if found.for_team:
        return f"Accepting shows the question and the correction to all of {found.team}."
    if meant := correction_targets.obvious_target(found.candidates):
        return f"Accepting replaces “{meant.sentence.quote}”, for everyone who can read that source."
    if correction_targets.needs_choice(found.candidates):
        return "Another correction of the same quote was accepted already. Choose what this one replaces, if anything."
    if found.candidates:
        return "Accepting adds it to the first source and removes nothing, unless you choose a sentence to replace."
    return "Accepting adds it to the first source. The words that it corrects are gone already."


def listed(db: Connection, reader: Reader, identifier: str | None = None) -> list[VisibleCorrection]:
    """The corrections that the reader proposed, or was sent and can still read the sources of."""
    return [_correction(db, reader, stored) for stored in visible_corrections(db, reader, identifier)]


def _of_answer(db: Connection, reader: Reader, answer: str, text: str) -> tuple[Proposal, list[int]]:
    turn = conversations.recall(db, reader, answer)
    question, given = turn.history[-1]
    question = question if turn.author == reader.email else UNNAMED
    # With no answer, nothing of the closest passages is passed on, so a decider need not be able to read them.
    parsed_texts = list(turn.parsed_texts) if given or turn.citations else []
    return Proposal(question=question, text=text, answer=given, citations=turn.citations), parsed_texts


def _of_quote(db: Connection, reader: Reader, quote: Quoted, text: str) -> tuple[Proposal, list[int]]:
    found = browsing.cited_revision(db, reader, quote.item, quote.revision)
    members = pending_work.unit_members(db, found.unit, originals.VERSION) if found else []
    own = [member for member in members if found and member.parsed_text_id == found.parsed_text]
    if not own:
        raise NotFoundError("There is no such source. It may have been changed or deleted since it was cited.")
    (parsed_text,) = batches.load(db, own).parsed_texts
    page = next((block.page for at, block in parsed_text.blocks() if at + len(block.text) > quote.start), None)
    evidence = parsed_text.cite(quote.start, quote.end, page)
    if found and (description := descriptions.at(db, found.unit, quote.start)) and description.quote:
        evidence = description
    elif not evidence.quote.strip() or quote.end > len(parsed_text.text) or len(evidence.quote) > 2 * MAX_CHARACTERS:
        raise UsageError("Give the `start` and the end of one citation's quote.")
    proposal = Proposal(question=parsed_text.source.title, text=text, answer=evidence.quote, citations=(evidence,))
    return proposal, [parsed_text.id]


def _may_decide(db: Connection, proposer: Reader, email: str, parsed_texts: list[int]) -> bool:
    decider = access.reader(db, email)
    other = decider.status != "deactivated" and email_principal(email) not in proposer.principals
    return other and WikiView(db=db, reader=decider, team=None).can_read(parsed_texts)


def _correction(db: Connection, reader: Reader, stored: StoredCorrection) -> VisibleCorrection:
    proposal = stored.proposal
    is_current = WikiView(db=db, reader=reader, team=None).can_read(stored.parsed_texts)
    question = CLOSED if proposal.of_quote and not (stored.readable and stored.live) else proposal.question
    decidable = stored.state == "open" and not stored.own
    candidates = []
    if decidable:
        candidates = correction_targets.find(db, reader, proposal.text, proposal.citations, marked=proposal.of_quote)
    return VisibleCorrection(
        id=stored.id,
        team=stored.team,
        proposer=stored.proposer,
        at=stored.at,
        proposal=proposal if is_current else Proposal(question=question, text=proposal.text),
        corrects=proposal.citations,
        state=stored.state,
        decider=stored.decider,
        note=stored.note if stored.readable else "",
        own=stored.own,
        decidable=decidable,
        candidates=candidates,
    )
