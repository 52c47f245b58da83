"""Measures how much of a query a text has in words of like meaning, as "acronym" is for "abbreviation"."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from answers.retrieve.queries.query import Query
from inference.word_vectors import WordVectors
from text.words import terms, words

# Words with this cosine count as the same word.
SAME = 0.6


def shares(vectors: WordVectors | None, query: Query, texts: Sequence[Iterable[str]]) -> list[float]:
    """For each text, given as its lines, the share of the query's weight that it has."""
    asked = _content(query.text)
    own = [[word for line in lines for word in _content(line)] for lines in texts]
    known = {word: at for at, word in enumerate(dict.fromkeys(word for some in own for word in some))}
    if not (vectors and asked and known):
        return [query.coverage(set(terms(" ".join(some)))) for some in own]
    weights = np.array([query.weights.get(terms(word)[0], 1.0) for word in asked])
    closeness = np.clip(vectors.cosines(asked, [*known]) / SAME, 0, 1)
    best = (closeness[:, [known[word] for word in some]].max(axis=1, initial=0) for some in own)
    return [float((each * weights).sum() / weights.sum()) for each in best]


def _content(text: str) -> list[str]:
    return [word for word in dict.fromkeys(words(text)) if _is_content(word)]


@lru_cache(maxsize=20_000)
def _is_content(word: str) -> bool:
    return word.isalpha() and bool(terms(word))
