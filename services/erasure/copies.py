"""Keeps the decisions on a file in force on its copies, when the file itself is erased with its reviews."""

from compiler.review import apply_reviews
from store.db import Connection
from store.review import decisions, effects


def hand_over(db: Connection, actor: str, items: list[int]) -> list[int]:
    """Call it before the reviews go. Returns the units to screen once they have. Notes are not handed over."""
    units = decisions.inheriting(db, items)
    for unit in units:
        given, _ = effects.load(db, unit)
        found, leaving = apply_reviews.reviewed(db, unit, given), decisions.leaving(db, unit, items)
        for withheld in found.verdicts.withheld:
            review = withheld.review
            for place in dict.fromkeys(withheld.places) if review.id in leaving else ():
                claim = review.claim if review.claim in given.claims and not review.successor else ""
                binding = found.texts[place.parsed_text].bind(place)
                decisions.add(db, leaving[review.id], "reject", claim, binding, repeats=review, actor=actor)
        made = {review.id: review for review in decisions.of_unit(db, unit)}
        for name, said in given.claims.items():
            outcome = found.verdicts.of(name)
            if outcome.state == "approved" and outcome.review in leaving:
                review, binding = made[outcome.review], found.texts[said.evidence.parsed_text].bind(said.evidence)
                reviewer = leaving[review.id]
                decisions.add(db, reviewer, "approve", name, binding, wording=said.wording, repeats=review, actor=actor)
    return units
