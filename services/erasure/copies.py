"""When a reviewed file is erased, its reviews go too. This repeats them on the copies that inherited them."""

from compiler.review import apply_reviews
from store.db import Connection
from store.review import decisions, effects


def transfer_reviews(db: Connection, actor: str, items: list[int]) -> list[int]:
    """Call it before the reviews are deleted. Returns the units to apply reviews to afterwards. Notes are left out."""
    units = decisions.inheriting_units(db, items)
    for unit in units:
        before, _ = effects.load(db, unit)
        reviewed, reviewers = (
            apply_reviews.locate_reviews(db, unit, before),
            decisions.reviewers_of_items(db, unit, items),
        )
        for withheld in reviewed.verdicts.withheld:
            review = withheld.review
            for place in dict.fromkeys(withheld.places) if review.id in reviewers else ():
                claim_id = review.claim if review.claim in before.claims and not review.successor else ""
                binding = reviewed.texts[place.parsed_text].bind(place)
                decisions.add(db, reviewers[review.id], "reject", claim_id, binding, repeats=review, actor=actor)
        reviews = {review.id: review for review in decisions.of_unit(db, unit)}
        for claim_id, claim in before.claims.items():
            outcome = reviewed.verdicts.of(claim_id)
            if outcome.state == "approved" and outcome.review in reviewers:
                review, binding = (
                    reviews[outcome.review],
                    reviewed.texts[claim.evidence.parsed_text].bind(claim.evidence),
                )
                reviewer = reviewers[review.id]
                decisions.add(
                    db, reviewer, "approve", claim_id, binding, wording=claim.wording, repeats=review, actor=actor
                )
    return units
