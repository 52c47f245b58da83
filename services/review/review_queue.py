"""What a reviewer reads: the queue of claims, and a page beside its evidence."""

from collections import defaultdict
from dataclasses import replace

from answers import audit_entries
from answers.reader_service import find_page
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.api import review
from schema.api.responses import PageReference
from services.review import claim_cards
from services.review.reviewer import Reviewer
from store.audit.audit_texts import ReadEvent
from store.review import claim_queue

# What each state and risk factor adds to a claim's score, which orders the queue.
WEIGHTS = {
    "flagged": 12,
    "lapsed": 9,
    "conflict": 8,
    "draft": 4,
    "picture": 2,
    "figure": 2,
    "rule": 2,
    "worded": 2,
    "chat": 1,
    "old": 1,
}


def queue(reviewer: Reviewer, wanted: review.QueueQuery) -> review.Queue:
    team_id = reviewer.team_id(wanted.team) if wanted.team else None
    with reviewer.snapshot() as view:
        total, claims = claim_queue.queue(reviewer.db, reviewer.service.reader, team_id, wanted, WEIGHTS)
        cards = claim_cards.describe(reviewer, claims)
        for stored, card in zip(claims, cards, strict=True):
            disputing = filter(None, map(view.catalog(stored.team_id).by_slug, stored.disputed_on))
            pages = [*disputing, *(meta for _, meta in view.pages([stored.claim.evidence]))]
            card.pages = [_reference(card.team, meta) for meta in {meta.slug: meta for meta in pages}.values()]
    reviewer.log(ReadEvent(action="review.queue", shown=claim_cards.shown(cards)))
    return review.Queue(total=total, claims=cards)


def page(reviewer: Reviewer, team: str, slug: str, *, each_claim: bool = False) -> review.Dossier:
    """With `each_claim`, the page has a mark for every claim, and not the fewer marks that readers see."""
    team_id = reviewer.team_id(team)
    with reviewer.snapshot() as view:
        catalog = view.catalog(team_id)
        meta = find_page(catalog, slug)
        written = replace(assemble_page.page(catalog, meta), cites_each_claim=each_claim)
        found = page_with_claims(reviewer, team.lower(), catalog, written)
        read = audit_entries.of_page("page.review", catalog, meta, [])
    reviewer.log(replace(read, shown=claim_cards.shown(found.claims)))
    return found


def page_with_claims(reviewer: Reviewer, team: str, catalog: Catalog, written: AssembledPage) -> review.Dossier:
    """A page with its claims in the order of their footnotes, followed by the claims that were taken off it."""
    meta = written.meta
    shown, cited = reviewer.service.present(catalog, written)
    team_id, parsed_texts = None if meta.saved else catalog.view.team, {quote.parsed_text for quote in cited}
    footnotes, numbered = {quote: number for number, quote in enumerate(cited, 1)}, []
    runs = [run for document in written.documents() for run in document.runs if run in footnotes]
    for stored in claim_queue.of_page(reviewer.db, reviewer.service.reader, team_id, meta.scope, parsed_texts):
        evidence = stored.claim.evidence
        # A saved answer cites sentences, which need not be whole claims, and a document is cited in runs.
        holding = cited if meta.saved else runs
        number = next((footnotes[quote] for quote in holding if quote.overlaps(evidence)), None)
        if stored.withheld:
            numbered += [(len(cited) + 1, stored)] * (written.part == 1)
        elif number := footnotes.get(evidence, number):
            numbered.append((number, stored))
    numbered.sort(key=lambda pair: pair[0])
    cards, claim_ids = claim_cards.describe(reviewer, [stored for _, stored in numbered]), defaultdict(list)
    conflicts = written.conflicts()
    for card, (number, stored) in zip(cards, numbered, strict=True):
        claim = stored.claim
        card.pages = [_reference(team, meta)]
        claim_ids[claim.evidence, claim.text].append(card.id)
        for exhibit, quote in zip(card.evidence, claim.quotes, strict=True):
            exhibit.n = footnotes.get(quote, number) if number <= len(cited) else 0
        # The stored "conflict" risk dates from the last compile, and reflects what the whole team can read.
        card.risks = [risk for risk in card.risks if risk != "conflict"]
        if any(claim.evidence == side.evidence for sides in conflicts for side in sides):
            card.risks.insert(0, "conflict")
    groups = [[first for side in sides for first in claim_ids[side.evidence, side.text][:1]] for sides in conflicts]
    return review.Dossier(team=team, page=shown, claims=cards, conflicts=[ids for ids in groups if len(ids) > 1])


def _reference(team: str, meta: PageMeta) -> PageReference:
    return PageReference(team=team, slug=meta.slug, title=meta.title)
