"""Accepts a proposed question as a page, or dismisses it."""

from dataclasses import replace

from answers import conversations
from answers.reader_service import ReaderService
from inference import embedder
from schema.api.responses import PageReference, Question
from schema.errors import NotFoundError, UsageError
from services.proposals import find_proposals, wording
from services.proposals.find_proposals import FoundProposal
from store.answers import proposals
from store.answers.proposals import ProposalDecision
from store.audit import audit_log
from store.db import Connection


def accept(service: ReaderService, identifier: str, reworded: str | None = None) -> PageReference:
    """Answers the question afresh from what the whole team can read, and saves that answer as the reader's own."""
    proposal = find_proposals.find(service, identifier)
    question = reworded or proposal.shown.question
    if wording.GAP in question:
        raise UsageError(f"This question has gaps ({wording.GAP}). Write it in full to accept it.")
    as_team = replace(service, reader=proposal.reader, records_gaps=False, counts_questions=False)
    answer = as_team.ask(Question(question=question))
    if not answer.answered:
        raise UsageError("No clear answer was found in what the whole team can read. Try other words, or dismiss it.")
    if failure := next((notice for notice in answer.notices if notice.kind == "model_failed"), None):
        raise UsageError(f"{failure.text} Nothing was saved, so try again later.")
    with service.store.writing() as db:
        _, page = conversations.save(db, proposal.reader, answer.id, proposal.team, None)
        _record(db, service, proposal, answer.id)
    return PageReference(team=proposal.shown.team, slug=page.slug, title=page.title)


def dismiss(service: ReaderService, identifier: str) -> None:
    """Neither the question nor one much like it is proposed to its team again."""
    proposal = find_proposals.find(service, identifier)
    with service.store.writing() as db:
        _record(db, service, proposal, None)


def _record(db: Connection, service: ReaderService, proposal: FoundProposal, answer: str | None) -> None:
    identifier, action = proposal.shown.id, "proposal.accept" if answer else "proposal.dismiss"
    audit_log.record(db, conversations.asker_of(service.reader), action, proposal=identifier, team=proposal.team)
    conversations.check_intact(db, [span.parsed_text for span in proposal.signature.cited])
    decision = ProposalDecision(id=identifier, answer=answer, signature=proposal.signature)
    name = embedder.name(service.store.settings)
    if not proposals.decide(db, proposal.team, name, decision, replaces=proposal.lapsed_answer):
        raise NotFoundError("That proposal has just been decided.")
