"""Keeps the decisions on a file in force on its copies, when the file itself is erased with its reviews."""

from compiler import screening
from store import reviews, screened
from store.queries import Connection


def hand_over(db: Connection, actor: str, items: list[int]) -> list[int]:
    """Call it before the reviews go. Returns the units to screen once they have. Notes are not handed over."""
    units = reviews.inheriting(db, items)
    for unit in units:
        given, _ = screened.load(db, unit)
        found, leaving = screening.reviewed(db, unit, given), reviews.leaving(db, unit, items)
        for withheld in found.verdicts.withheld:
            review = withheld.review
            for place in dict.fromkeys(withheld.places) if review.id in leaving else ():
                claim = review.claim if review.claim in given.claims and not review.successor else ""
                binding = found.texts[place.rendition].bind(place)
                reviews.add(db, leaving[review.id], "reject", claim, binding, repeats=review, actor=actor)
        made = {review.id: review for review in reviews.of_unit(db, unit)}
        for name, said in given.claims.items():
            outcome = found.verdicts.of(name)
            if outcome.state == "approved" and outcome.review in leaving:
                review, binding = made[outcome.review], found.texts[said.evidence.rendition].bind(said.evidence)
                reviewer = leaving[review.id]
                reviews.add(db, reviewer, "approve", name, binding, wording=said.wording, repeats=review, actor=actor)
    return units
