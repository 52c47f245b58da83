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
        self._own = {each.review.claim: each.review for each in located if each.review.verdict != "reconcile"}
        self.withheld = in_force(located, {"reject", "supersede"})
        self._flags = [e for e in in_force(located, {"flag"}) if e.review.claim not in claims]
        self._reconciled = in_force(located, {"reconcile"}, ("reopen",))
        self._heirs = {
            heir: each.review
            for each in located
            if each.review.verdict == "approve" and each.review.claim not in claims
            if self._own[each.review.claim] is each.review
            for heir in self._likest(each)
        }

    def of(self, identifier: str) -> Outcome:
        claim = self._claims[identifier]
        bearing = [each.review for each in self.withheld if each.touches(claim.quotes)]
        bearing += filter(None, [self._own.get(identifier)])
        bearing = bearing or [each.review for each in self._flags if each.touches([claim.evidence])]
        orphaning = [each.review for each in self.withheld if any(map(claim.evidence.overlaps, each.hanging))]
        review = max(orphaning or bearing, key=lambda each: each.id, default=None) or self._heirs.get(identifier)
        state = _STATES[review.verdict] if review else "unreviewed"
        if review and review.until and (review.claim != identifier or review.until <= self._now):
            state = "lapsed"
        agreed = (each.review.binding.compatible for each in self._reconciled if each.touches([claim.evidence]))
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
        each
        for at, each in enumerate(located)
        if each.review.verdict in verdicts
        if not any(later.review.verdict in lifting and later.touches(each.places) for later in located[at + 1 :])
    ]
