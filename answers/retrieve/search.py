"""Finds passages by keyword and by meaning, and reranks the best."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, islice
from statistics import fmean

from answers.retrieve.rankers import EmbeddedQuery, SearchModels
from schema.derived import Evidence, Passage
from store.acl.access import Reader
from store.db import Connection
from store.db.database import Store
from store.search.filters import NO_FILTER, SearchFilter
from store.search.ranking import PassageRanker, StoredPassage
from text import multilingual_terms
from text.word_lists import FUNCTION_WORDS, NEGATIONS
from text.words import WORD, readable, terms

DEPTH, RESULT_LENGTH = 40, 1500
# Limits on what the reranker reads, since it takes most of a search's time.
MAX_RERANKED, MAX_RERANKED_CHARACTERS = 24, 11_000
# In choosing candidates, a full keyword match adds this much to the cosine.
KEYWORD_WEIGHT = 0.3
# Logits per unit of cosine. The reranker misses paraphrases that the embedder sees.
SIMILARITY_WEIGHT = 15
# The cosine of a candidate that is moderately near, and of one that is not embedded yet.
DEFAULT_SIMILARITY = 0.4
_FILLER = re.compile(r"[,;](?!\d)|[()\[\]\"“”*]|['’](?:s|ll|re|ve|d|m)\b")
# All-capital forms are left out, so that "IT" and "US" stay.
_STOP_WORDS = {form for word in FUNCTION_WORDS - NEGATIONS for form in (word, word.capitalize())} - {"May", "Will"}


@dataclass(frozen=True, kw_only=True)
class ScoredPassage:
    id: int
    similarity: float
    match: float


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    unit: int
    team: int
    replies: Sequence[Evidence]  # in chat, the messages that follow
    score: float = float("-inf")  # set if it was reranked


def search(
    store: Store,
    models: SearchModels,
    reader: Reader,
    query: EmbeddedQuery,
    *,
    team: int | None,
    limit: int,
    filters: SearchFilter = NO_FILTER,
) -> list[Hit]:
    """The best passages that the reader can read, best first."""
    # Release the connection before reranking, which takes far longer.
    with store.reading() as db:
        ranker = PassageRanker(db=db, reader=reader, team=team, filters=filters)
        best = candidates(ranker, query, max(DEPTH, 2 * limit))
        ids = [candidate.id for candidate in best[: 2 * max(MAX_RERANKED, limit)]]
        found = {stored.id: stored for stored in ranker.passages(ids)}
    distinct: dict[tuple[str, ...], Hit] = {}
    for candidate in best[: len(ids)]:
        hit = _hit(found[candidate.id], reader.as_of)
        # Copies of one text must not crowd out the rest.
        if hit.passage.pieces:
            scored = replace(hit, score=SIMILARITY_WEIGHT * candidate.similarity)
            distinct.setdefault((hit.passage.context, *(piece.quote for piece in hit.passage.pieces)), scored)
    return list(islice(_with_replies(_reranked(models, query, list(distinct.values()))), limit))


def _reranked(models: SearchModels, query: EmbeddedQuery, hits: Sequence[Hit]) -> list[Hit]:
    texts = [readable(hit.passage.text) for hit in hits[:MAX_RERANKED]]
    if models.has_default_reranker:
        texts = [*map(_without_stop_words, texts)]
    count = sum(length <= MAX_RERANKED_CHARACTERS for length in accumulate(map(len, texts)))
    best, rest = hits[:count], [replace(hit, score=float("-inf")) for hit in hits[count:]]
    logits = models.rerank(query, texts[:count], [hit.unit for hit in best])
    scored = [replace(hit, score=hit.score + logit) for hit, logit in zip(best, logits, strict=True)]
    return [*sorted(scored, key=lambda hit: -hit.score), *rest]


def _without_stop_words(text: str) -> str:
    """Drops stop words. The text then ranks as well, in two thirds of the time."""
    return " ".join(WORD.sub(lambda word: "" if word[0] in _STOP_WORDS else word[0], _FILLER.sub(" ", text)).split())


def passages_containing(
    db: Connection, reader: Reader, phrases: Sequence[Sequence[str]], *, team: int | None
) -> set[int]:
    """The ids of all passages that contain every term of some phrase. In chat, the rest of their threads too."""
    ranker = PassageRanker(db=db, reader=reader, team=team)
    return {passage for phrase in phrases for passage in ranker.with_all_terms(phrase)}


def nearest_passages(
    db: Connection, reader: Reader, query: EmbeddedQuery, ids: Collection[int], *, team: int | None, limit: int
) -> list[Passage]:
    """Loads the `limit` of these passages that are nearest to the query, grouped by document or thread."""
    ranker = PassageRanker(db=db, reader=reader, team=team)
    similarities = _similarities(ranker, query, ids)
    nearest = sorted(ids, key=lambda passage: (-similarities.get(passage, DEFAULT_SIMILARITY), passage))[:limit]
    found = ranker.passages(nearest)
    best: dict[int, float] = defaultdict(float)
    for stored in found:
        best[stored.unit] = max(best[stored.unit], similarities.get(stored.id, DEFAULT_SIMILARITY))
    found.sort(key=lambda stored: (-best[stored.unit], stored.unit, stored.id))
    return [passage for stored in found if (passage := _hit(stored, reader.as_of).passage).pieces]


def candidates(ranker: PassageRanker, query: EmbeddedQuery, depth: int = DEPTH) -> list[ScoredPassage]:
    """Combines keyword and vector search, best first.

    It adds scores and not ranks, so that a weak keyword match counts for little.
    """
    words = ranker.weigh(terms(query.text), multilingual_terms.variants(query.text))
    ids = set(ranker.by_keywords(words, depth))
    # One list for each embedder, whose vectors cannot be compared with another's.
    ids.update(*(ranker.by_vector(model, vector, depth) for model, vector in query.vectors.items()))
    similarities, matches = _similarities(ranker, query, ids), ranker.matches(words, ids)
    found = [
        ScoredPassage(id=at, similarity=similarities.get(at, DEFAULT_SIMILARITY), match=matches.get(at, 0))
        for at in sorted(ids)
    ]
    return sorted(found, key=lambda candidate: -(candidate.similarity + KEYWORD_WEIGHT * candidate.match))


def _similarities(ranker: PassageRanker, query: EmbeddedQuery, ids: Collection[int]) -> dict[int, float]:
    """Each passage's cosine with the query.

    The constants here suit the local embedder, so a remote embedder's cosines are shifted to the same mean.
    """
    found: dict[int, float] = {}
    for model, vector in query.vectors.items():
        cosines = ranker.similarities(model, vector, ids)
        shift = DEFAULT_SIMILARITY - fmean(cosines.values()) if cosines and vector is not query.local else 0
        found = {passage: similarity + shift for passage, similarity in cosines.items()} | found
    return found


def _hit(stored: StoredPassage, as_of: date | None) -> Hit:
    def said(pieces: Iterable[Evidence]) -> tuple[Evidence, ...]:
        return tuple(p for p in pieces if not as_of or p.source.kind == "file" or (p.source.dated or as_of) <= as_of)

    passage = stored.passage
    return Hit(
        passage=replace(passage, pieces=said(passage.pieces)),
        unit=stored.unit,
        team=stored.team,
        replies=said(piece for piece in stored.following if piece not in passage.pieces),
    )


def _with_replies(hits: Sequence[Hit]) -> Iterator[Hit]:
    """Extends each chat hit with the replies that fit, because the matching message is often just the question."""
    shown: set[Evidence] = set()
    for hit in hits:
        passage = hit.passage
        if shown.issuperset(passage.pieces):
            continue
        for piece in hit.replies:
            longer = replace(passage, pieces=(*passage.pieces, piece))
            if len(longer.text) > RESULT_LENGTH:
                break
            passage = longer
        shown.update(passage.pieces)
        yield replace(hit, passage=passage)
