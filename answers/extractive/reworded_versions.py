"""Finds the answer in the version in force when the question has the words of an earlier version."""

from collections.abc import Sequence

import numpy as np

from answers.extractive.read_statements import Excerpt, ScoredExcerpt
from answers.retrieve.rankers import SearchModels
from text.words import readable

# The cosine of a statement and its rewording. The lower one is enough for the statement that fits the question best.
MIN_SIMILARITY, MIN_SIMILARITY_OF_BEST = 0.6, 0.35


def successor(
    models: SearchModels, answer: Excerpt, beside: Sequence[Excerpt], ranked: Sequence[ScoredExcerpt]
) -> ScoredExcerpt | None:
    """The ranked statement that takes the place of another version's `answer`, which stands among those `beside` it.

    Each must be the other's nearest, so that a rule which was dropped has no successor.
    """
    units = {version.unit for version in answer.hit.version.gives_way_to}
    new = [one for one in ranked if one.excerpt.hit.unit in units]
    old = [answer, *(one for one in beside if one.hit.unit == answer.hit.unit and one.evidence != answer.evidence)]
    if not new:
        return None
    quotes = [readable(one.evidence.quote) for one in (*old, *(one.excerpt for one in new))]
    vectors = np.array(models.embedder.embed_all(quotes))
    cosines = vectors[: len(old)] @ vectors[len(old) :].T
    at = int(cosines[0].argmax())
    least = MIN_SIMILARITY_OF_BEST if new[at] is ranked[0] else MIN_SIMILARITY
    return new[at] if cosines[0, at] >= max(least, cosines[:, at].max()) else None
