"""Works out the state of each claim in a document or thread from the reviews of its items."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from schema.derived import Claim, ClaimState, Evidence, Review
from text.words import words

# A new claim counts as an edit of an approved one if they have at least this share of their words in common.
MIN_SHARED_WORDS = 0.4
_STATES: Mapping[str, ClaimState] = {
    "approve": "approved",
    "reject": "rejected",
    "supersede": "superseded",
    "flag": "flagged",
    "reopen": "unreviewed",
}


@dataclass(frozen=True, kw_only=True)
class LocatedReview:
    review: Review
    places: Sequence[Evidence]  # where its quote occurs in this unit
    hanging: Sequence[Evidence]  # the list items that depend on the quote for their meaning

    def touches(self, quotes: Iterable[Evidence]) -> bool:
        return any(quote.overlaps(place) for quote in quotes for place in self.places)


@dataclass(frozen=True, kw_only=True)
class ClaimOutcome:
    state: ClaimState
    review: int | None
    compatible: list[str]
    partly: bool  # only some of its words are withheld: those that were corrected, or that a rejected claim shares


class Verdicts:
    def __init__(self, located: Sequence[LocatedReview], claims: Mapping[str, Claim], now: datetime) -> None:
        """`located` come oldest first, and `claims` are by id."""
        self._claims, self._now = claims, now
        self._own = {found.review.claim: found.review for found in located if found.review.verdict != "reconcile"}
        self.withheld = in_force(located, {"reject", "supersede"})
        self._flags = [e for e in in_force(located, {"flag"}) if e.review.claim not in claims]
        self._reconciled = in_force(located, {"reconcile"}, ("reopen",))
        self._inherited = {
            heir: found.review
            for found in located
            if found.review.verdict == "approve" and found.review.claim not in claims
            if self._own[found.review.claim] is found.review
            for heir in self._most_similar(found)
        }

    def of(self, identifier: str) -> ClaimOutcome:
        claim = self._claims[identifier]
        bearing = [found.review for found in self.withheld if found.touches(claim.quotes)]
        bearing += filter(None, [self._own.get(identifier)])
        bearing = bearing or [found.review for found in self._flags if found.touches([claim.evidence])]
        orphaning = [found.review for found in self.withheld if any(map(claim.evidence.overlaps, found.hanging))]
        review = max(orphaning or bearing, key=lambda review: review.id, default=None) or self._inherited.get(
            identifier
        )
        state = _STATES[review.verdict] if review else "unreviewed"
        if review and review.until and (review.claim != identifier or review.until <= self._now):
            state = "lapsed"
        agreed = (found.review.binding.compatible for found in self._reconciled if found.touches([claim.evidence]))
        return ClaimOutcome(
            state=state,
            review=review.id if review else None,
            compatible=sorted(set().union(*agreed)),
            partly=bool(review and (review.successor or (state == "rejected" and review.claim != identifier))),
        )

    def _most_similar(self, approval: LocatedReview) -> list[str]:
        """The claims that an approved one has become."""
        reviewed = approval.review.binding.evidence
        item, said = reviewed.source.item, set(words(approval.review.text))
        if resting := [name for name, claim in self._claims.items() if approval.touches([claim.evidence])]:
            return resting
        shares = {
            name: len(said & (own := set(words(claim.text)))) / max(len(said | own), 1)
            for name, claim in self._claims.items()
            if claim.evidence.source.item == item and not (claim.evidence.picture or reviewed.picture)
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return [best] if best is not None and shares[best] >= MIN_SHARED_WORDS else []


def in_force(
    located: Sequence[LocatedReview], verdicts: set[str], lifting: Sequence[str] = ("approve", "reopen")
) -> list[LocatedReview]:
    """The reviews with one of these verdicts that no later review has lifted."""
    return [
        found
        for at, found in enumerate(located)
        if found.review.verdict in verdicts
        if not any(later.review.verdict in lifting and later.touches(found.places) for later in located[at + 1 :])
    ]
