"""Describes claims for a reviewer: each quote in its context, and who has decided what."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from schema.api import review
from schema.api.responses import Citation
from schema.derived import Claim
from services.review.reviewer import Reviewer
from store.review import announced_disputes, claim_queue, decisions
from store.review.claim_queue import PastReview, QuotedRevision, ReviewableClaim

# Shown on either side of a quote.
CONTEXT_CHARACTERS = 240


def describe(reviewer: Reviewer, claims: Sequence[ReviewableClaim]) -> list[review.Claim]:
    """One card for each claim. The caller fills in its `pages`."""
    parsed_texts = {quote.parsed_text for stored in claims for quote in stored.claim.quotes}
    revisions = claim_queue.quoted_revisions(reviewer.db, parsed_texts)
    history: dict[tuple[int, int | None], PastReview] = {
        (past.unit, past.review.id): past
        for past in claim_queue.history(reviewer.db, reviewer.service.reader, [stored.unit for stored in claims])
        # A "reconcile" verdict would reveal that there is a conflicting claim in another item.
        if past.can_read_others or past.review.verdict != "reconcile"
    }
    by_claim = defaultdict(list)
    for past in history.values():
        by_claim[past.unit, past.review.claim].append(past)
    rivals = announced_disputes.rivals(reviewer.db, reviewer.service.reader, [stored.id for stored in claims])
    cards = []
    for stored in claims:
        claim, deciding = stored.claim, history.get((stored.unit, stored.review_id))
        # The deciding review may be of an earlier wording, or of another claim on the same quote.
        claim_ids = filter(None, {stored.id, deciding.review.claim if deciding else ""})
        reviews = {past.review.id: past for claim_id in claim_ids for past in by_claim[stored.unit, claim_id]}
        if deciding:
            reviews[deciding.review.id] = deciding
        cited = zip(reviewer.service.citations(claim.quotes), claim.quotes, strict=True)
        reviewed = deciding and not deciding.review.inherited and deciding.review.binding.evidence.source.revision
        cards.append(
            review.Claim(
                id=stored.id,
                team=stored.team,
                text=claim.text,
                headings=list(claim.headings),
                state=stored.state,
                draft=stored.draft,
                risks=stored.risks,
                uses=stored.uses,
                evidence=[_in_context(citation, revisions[quote.parsed_text]) for citation, quote in cited],
                source_changed=bool(reviewed) and reviewed != claim.evidence.source.revision,
                reviews=[_review(reviewer, reviews[review_id], claim) for review_id in sorted(reviews, reverse=True)],
                pages=[],
                rivals=[
                    review.Rival(**dict(*reviewer.service.citations([rival.quote])), claim=rival.claim)
                    for rival in rivals[stored.id]
                ],
            )
        )
    return cards


def shown(cards: Iterable[review.Claim]) -> set[tuple[str, int]]:
    """The items and revisions that these cards quote, for the audit log."""
    return {(quote.source.id, quote.source.revision) for card in cards for quote in (*card.evidence, *card.rivals)}


def _in_context(citation: Citation, revision: QuotedRevision) -> review.Exhibit:
    start, end, text = citation.start, citation.start + len(citation.quote), revision.text
    if citation.source.picture:  # a description has no text around it
        start, end, text = 0, 0, ""
    before, after = text[max(start - CONTEXT_CHARACTERS, 0) : start], text[end : end + CONTEXT_CHARACTERS]
    return review.Exhibit(
        **dict(citation),
        before="…" + before.split(" ", 1)[-1] if start > CONTEXT_CHARACTERS else before,
        after=after.rsplit(" ", 1)[0] + "…" if len(text) > end + CONTEXT_CHARACTERS else after,
        hash=revision.hash,
        seen_at=revision.seen_at,
    )


def _review(reviewer: Reviewer, past: PastReview, claim: Claim) -> review.Review:
    decided = past.review
    # Not every reader of a source may see what was edited out of it, and a note may repeat that text.
    visible = past.can_read_item and (
        decided.text == claim.text or past.can_read_text or decided.reviewer == reviewer.name
    )
    return review.Review(
        verdict=decided.verdict,
        reviewer=decided.reviewer if past.can_read_item else decisions.UNNAMED,
        at=decided.at,
        until=decided.until,
        note=decided.note if visible and past.can_read_others else "",
        revision=(decided.binding.evidence if past.can_read_item else claim.evidence).source.revision,
        text=decided.text if visible and decided.text != claim.text else None,
    )
