"""Finds the questions to propose to a team's owner or admin.

They are worked out on request, from only the questions that count now. So a hidden or erased one changes nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from answers.feedback import answered_questions
from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from inference import embedder
from inference.embedder import Embedder
from schema.api.proposals import PageProposal, PageProposals
from schema.derived import SavedAnswer
from schema.errors import NotFoundError
from services.proposals import grouping, likeness, wording
from services.proposals.embed_questions import embed_questions
from store.acl import access
from store.acl.access import Reader
from store.answers import proposals
from store.answers.proposals import ManagedTeam, ProposalDecision, Signature
from store.audit.audit_texts import ReadEvent
from store.ledger.hashing import Hasher
from text.words import terms

MAX_LISTED = 100


@dataclass(frozen=True, kw_only=True)
class FoundProposal:
    shown: PageProposal
    team: int
    reader: Reader  # the viewer, narrowed to what the whole team can read
    signature: Signature  # of the wording that is shown, hashed
    lapsed_answer: str | None  # the page that it was once accepted as, if the team no longer gets that


def list_proposals(service: ReaderService) -> PageProposals:
    """The proposals for the teams that the reader looks after, those with the most people first."""
    found = sorted((one.shown for one in _all(service)), key=lambda shown: (-shown.people, shown.team, shown.question))
    if found:
        service.log(ReadEvent(action="proposal.list", shown=()))
    return PageProposals(proposals=found[:MAX_LISTED], days=answered_questions.days(service.store.settings))


def find(service: ReaderService, identifier: str) -> FoundProposal:
    found = next((proposal for proposal in _all(service) if proposal.shown.id == identifier), None)
    if found is None:
        raise NotFoundError("There is no such proposal. It may have been decided, or its wording may have changed.")
    return found


def _all(service: ReaderService) -> Iterator[FoundProposal]:
    store = service.store
    with store.pool.connection() as db:
        if teams := proposals.managed_teams(db, service.reader, is_admin=access.is_admin(db, service.reader)):
            embed_questions(store, db, service.progress)
    for team in teams:
        yield from _of_team(service, team)


def _of_team(service: ReaderService, team: ManagedTeam) -> Iterator[FoundProposal]:
    settings = service.store.settings
    local = embedder.load(settings, service.progress)
    with service.store.reading() as db:
        reader = access.reader_for_listeners(db, service.reader, team.members, public=False)
        wiki = WikiView(db=db, reader=replace(reader, listeners="team"), team=None)
        questions = proposals.questions(db, reader, team.id, local.name, max_days=answered_questions.days(settings))
        if not questions:
            return
        viewer, digest, saved = proposals.person(db, reader), cache(Hasher(db)), _saved_answers(wiki)
        decisions = proposals.decisions(db, team.id, local.name)
        decided = _still_decided(wiki, decisions, saved)
    groups = grouping.groups(local, questions, answered_questions.MIN_PEOPLE)
    groups = [group for group in groups if not any(asked.is_wrong for variant in group for asked in variant.asked)]
    asked_terms = {term for group in groups for variant in group for term in variant.signature.terms}
    settled = [*decided, *(likeness.hashed(page, digest) for page in _saved_signatures(local, saved, asked_terms))]
    earlier_answers = {decision.id: decision.answer for decision in decisions}
    proposed = set()
    for group in sorted(groups, key=lambda group: -len(grouping.people(group))):
        if not (question := wording.shared_wording(group, viewer)):
            continue
        cited = (span for variant in group for span in variant.signature.cited)
        own = likeness.hashed(likeness.signature(question, local.embed_question(question), cited), digest)
        identifier = digest(f"proposal {team.id} {likeness.wording_key(question)}")[:16]
        variants = [own, *(likeness.hashed(variant.signature, digest) for variant in group)]
        if identifier in proposed or _has_words_of(variants, decided) or _is_like(local, variants, settled):
            continue
        proposed.add(identifier)
        people, has_gaps = len(grouping.people(group)), wording.GAP in question
        yield FoundProposal(
            shown=PageProposal(id=identifier, team=team.name, question=question, people=people, has_gaps=has_gaps),
            team=team.id,
            reader=wiki.reader,
            signature=own,
            lapsed_answer=earlier_answers.get(identifier),
        )


def _saved_answers(wiki: WikiView) -> list[SavedAnswer]:
    """Those in any wiki that the whole team gets. A more restricted one must not show by a proposal's absence."""
    keys = proposals.saved_keys(wiki.db)
    return [saved for team in wiki.teams() for saved, _ in replace(wiki.view, team=team).saved(keys.get(team, ()))]


def _saved_signatures(local: Embedder, saved: Sequence[SavedAnswer], asked_terms: set[str]) -> Iterator[Signature]:
    for answer in saved:
        # A title is usually the question again.
        for text in {likeness.wording_key(text): text for text in (answer.title, answer.question)}.values():
            if asked_terms.intersection(terms(text)):
                yield likeness.signature(text, local.embed_question(text), proposals.spans(answer.citations))


def _still_decided(
    wiki: WikiView, decided: Sequence[ProposalDecision], saved: Sequence[SavedAnswer]
) -> list[Signature]:
    """A dismissal holds for good, and an acceptance while its page does. Quotes are left off once a source changed."""
    pages = {answer.id for answer in saved}
    signatures = [decision.signature for decision in decided if decision.answer is None or decision.answer in pages]
    current = wiki.units({span.parsed_text for signature in signatures for span in signature.cited})
    return [
        signature if all(span.parsed_text in current for span in signature.cited) else replace(signature, cited=())
        for signature in signatures
    ]


def _has_words_of(variants: Sequence[Signature], decided: Sequence[Signature]) -> bool:
    """Recognises a decided question by its terms and its answer. With gaps, it may be like none of its variants."""
    typed = {term for variant in variants for term in variant.terms}
    candidates = (signature for signature in decided if signature.terms <= typed)
    return any(likeness.share_a_quote(variant, signature) for signature in candidates for variant in variants)


def _is_like(local: Embedder, variants: Sequence[Signature], settled: Sequence[Signature]) -> bool:
    return any(
        similarity >= likeness.NEARLY_EQUAL or not settled[at].cited or likeness.share_a_quote(variant, settled[at])
        for variant in variants
        for at, similarity in likeness.worded_alike(local, variant, settled).items()
    )
