"""Applies the decisions on a file to its copies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from compiler.review.claim_identity import ReviewedText, claim_ids
from compiler.review.verdicts import LocatedReview, in_force
from schema.derived import Claim, Entity, Provenance


def adopted(
    located: Sequence[LocatedReview],
    claims: Mapping[str, Claim],
    entities: Sequence[Entity],
    texts: Mapping[int, ReviewedText],
) -> list[LocatedReview]:
    """Points each review inherited from the original at the copy's claim that says the same, if there is one."""

    @cache
    def counterparts(original: Provenance) -> dict[str, str]:
        return dict(zip(claim_ids([*claims.values()], entities, texts, original), claims, strict=True))

    own = [found for found in located if not found.review.inherited]
    doubted = [place for found in in_force(own, {"reject", "supersede", "flag"}) for place in found.places]
    kept = []
    for found in located:
        review = found.review
        if not review.inherited:
            kept.append(found)
        # Nothing that is decided on the original undoes a doubt about the copy itself.
        elif review.verdict in ("reject", "supersede") or not found.touches(doubted):
            claim = counterparts(review.binding.evidence.source).get(review.claim, review.claim)
            kept.append(replace(found, review=replace(review, claim=claim)))
    return kept
