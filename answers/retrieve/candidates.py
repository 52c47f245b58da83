"""Finds the passages that may answer a query, by keyword and by meaning."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from answers.retrieve.rankers import EmbeddedQuery
from store.search.ranking import PassageRanker
from text import codes, multilingual_terms
from text.words import terms

DEPTH = 40
# A full keyword match adds this much to the cosine.
KEYWORD_WEIGHT = 0.35
# The cosine of a candidate that is moderately near, and of one that is not embedded yet.
DEFAULT_SIMILARITY = 0.4


@dataclass(frozen=True, kw_only=True)
class Candidate:
    id: int
    similarity: float
    match: float


def find(ranker: PassageRanker, query: EmbeddedQuery, depth: int = DEPTH) -> list[Candidate]:
    """Combines keyword and vector search, best first.

    It adds scores and not ranks, so that a weak keyword match counts for little.
    """
    return _scored(ranker, query, depth, None)


def having(ranker: PassageRanker, query: EmbeddedQuery, wanted: Sequence[str], depth: int) -> list[Candidate]:
    """The passages that have most of the wanted terms, however far they are from the query, best first."""
    return _scored(ranker, query, depth, ranker.by_keywords(ranker.weigh(wanted), depth))


def _scored(ranker: PassageRanker, query: EmbeddedQuery, depth: int, among: Collection[int] | None) -> list[Candidate]:
    words = ranker.weigh(terms(query.text), [*multilingual_terms.variants(query.text), *codes.terms(query.text)])
    if among is None:
        # One list for each embedder, whose vectors cannot be compared with another's.
        near = (ranker.by_vector(model, vector, depth) for model, vector in query.vectors.items())
        among = set(ranker.by_keywords(words, depth)).union(*near)
    cosines, matches = similarities(ranker, query, among), ranker.matches(words, among)
    found = [
        Candidate(id=at, similarity=cosines.get(at, DEFAULT_SIMILARITY), match=matches.get(at, 0))
        for at in sorted(among)
    ]
    return sorted(found, key=lambda candidate: -(candidate.similarity + KEYWORD_WEIGHT * candidate.match))


def similarities(ranker: PassageRanker, query: EmbeddedQuery, ids: Collection[int]) -> dict[int, float]:
    """Each passage's cosine with the query.

    The weights of search suit the local embedder, so a remote embedder's cosines are shifted to the same mean.
    """
    found: dict[int, float] = {}
    for model, vector in query.vectors.items():
        cosines = ranker.similarities(model, vector, ids)
        shift = DEFAULT_SIMILARITY - fmean(cosines.values()) if cosines and vector is not query.local else 0
        found = {passage: similarity + shift for passage, similarity in cosines.items()} | found
    return found
