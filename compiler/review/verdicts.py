"""What the reviews of a unit's items come to, for each of its claims."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from schema.derived import Claim, ClaimState, Evidence, Review
from text.words import words

# The share of their words that an approved claim and a new one have in common, from which one is an edit of the other.
ALIKE = 0.4
_STATES: Mapping[str, ClaimState] = {
    "approve": "approved",
    "reject": "rejected",
    "supersede": "superseded",
    "flag": "flagged",
    "reopen": "unreviewed",
}


@dataclass(frozen=True, kw_only=True)
class Located:
    review: Review
    places: Sequence[Evidence]  # where its quote stands in this unit
    hanging: Sequence[Evidence]  # what means something else without it

    def touches(self, quotes: Iterable[Evidence]) -> bool:
        return any(quote.overlaps(place) for quote in quotes for place in self.places)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    state: ClaimState
    review: int | None
    compatible: list[str]
    partly: bool  # it is withheld for some words that a correction replaced, or that a rejected claim rests on too


class Verdicts:
    def __init__(self, located: Sequence[Located], claims: Mapping[str, Claim], now: datetime) -> None:
        """`located` come oldest first, and `claims` are by id."""
        self._claims, self._now = claims, now
        self._own = {found.review.claim: found.review for found in located if found.review.verdict != "reconcile"}
        self.withheld = in_force(located, {"reject", "supersede"})
        self._flags = [e for e in in_force(located, {"flag"}) if e.review.claim not in claims]
        self._reconciled = in_force(located, {"reconcile"}, ("reopen",))
        self._heirs = {
            heir: found.review
            for found in located
            if found.review.verdict == "approve" and found.review.claim not in claims
            if self._own[found.review.claim] is found.review
            for heir in self._likest(found)
        }

    def of(self, identifier: str) -> Outcome:
        claim = self._claims[identifier]
        bearing = [found.review for found in self.withheld if found.touches(claim.quotes)]
        bearing += filter(None, [self._own.get(identifier)])
        bearing = bearing or [found.review for found in self._flags if found.touches([claim.evidence])]
        orphaning = [found.review for found in self.withheld if any(map(claim.evidence.overlaps, found.hanging))]
        review = max(orphaning or bearing, key=lambda review: review.id, default=None) or self._heirs.get(identifier)
        state = _STATES[review.verdict] if review else "unreviewed"
        if review and review.until and (review.claim != identifier or review.until <= self._now):
            state = "lapsed"
        agreed = (found.review.binding.compatible for found in self._reconciled if found.touches([claim.evidence]))
        return Outcome(
            state=state,
            review=review.id if review else None,
            compatible=sorted(set().union(*agreed)),
            partly=bool(review and (review.successor or (state == "rejected" and review.claim != identifier))),
        )

    def _likest(self, approval: Located) -> list[str]:
        """The claims that an approved one has become."""
        item, said = approval.review.binding.evidence.source.item, set(words(approval.review.text))
        if resting := [name for name, claim in self._claims.items() if approval.touches([claim.evidence])]:
            return resting
        shares = {
            name: len(said & (own := set(words(claim.text)))) / max(len(said | own), 1)
            for name, claim in self._claims.items()
            if claim.evidence.source.item == item
        }
        best = max(shares, key=shares.__getitem__, default=None)
        return [best] if best is not None and shares[best] >= ALIKE else []


def in_force(
    located: Sequence[Located], verdicts: set[str], lifting: Sequence[str] = ("approve", "reopen")
) -> list[Located]:
    return [
        found
        for at, found in enumerate(located)
        if found.review.verdict in verdicts
        if not any(later.review.verdict in lifting and later.touches(found.places) for later in located[at + 1 :])
    ]
