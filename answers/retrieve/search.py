"""Finds passages by keyword and by meaning, and reranks the best."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, islice
from statistics import fmean

from answers.retrieve.rankers import Query, SearchModels
from schema.derived import Evidence, Passage
from store.acl.access import Reader
from store.db import Connection
from store.db.database import Store
from store.search.ranking import PassageRanker, StoredPassage
from text import keywords
from text.word_lists import FUNCTION_WORDS, NEGATIONS
from text.words import WORD, readable, terms

DEPTH, RESULT_LENGTH = 40, 1500
# The reranker reads so many passages, or so many characters. Its time is most of a search's.
RERANKED, READ = 24, 11_000
# What a full match of keywords is worth beside the cosine, in choosing the candidates.
KEYWORDS = 0.3
# Logits per unit of cosine. The reranker misses paraphrases that the embedder sees.
SIMILARITY = 15
# The cosine of a candidate that is moderately near, and of one that is not embedded yet.
USUAL = 0.4
_FILLER = re.compile(r"[,;](?!\d)|[()\[\]\"“”*]|['’](?:s|ll|re|ve|d|m)\b")
# Not in capitals, as "IT" and "US" are.
_SMALL = {form for word in FUNCTION_WORDS - NEGATIONS for form in (word, word.capitalize())} - {"May", "Will"}


@dataclass(frozen=True, kw_only=True)
class Candidate:
    id: int
    similarity: float
    match: float


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    unit: int
    team: int
    replies: Sequence[Evidence]  # in chat, what was said next
    score: float = float("-inf")  # set if it was reranked


def search(
    store: Store, models: SearchModels, reader: Reader, query: Query, *, team: int | None, limit: int
) -> list[Hit]:
    # The connection goes back before reranking, which takes far longer.
    with store.reading() as db:
        finder = PassageRanker(db=db, reader=reader, team=team)
        best = candidates(finder, query, max(DEPTH, 2 * limit))
        ids = [each.id for each in best[: 2 * max(RERANKED, limit)]]
        found = {stored.id: stored for stored in finder.passages(ids)}
    distinct: dict[tuple[str, ...], Hit] = {}
    for each in best[: len(ids)]:
        hit = _hit(found[each.id], reader.as_of)
        # Copies of one text must not crowd out the rest.
        if hit.passage.pieces:
            scored = replace(hit, score=SIMILARITY * each.similarity)
            distinct.setdefault((hit.passage.context, *(piece.quote for piece in hit.passage.pieces)), scored)
    return list(islice(_with_replies(_reranked(models, query.text, list(distinct.values()))), limit))


def _reranked(models: SearchModels, question: str, hits: Sequence[Hit]) -> list[Hit]:
    texts = [_terse(readable(hit.passage.text)) for hit in hits[:RERANKED]]
    count = sum(length <= READ for length in accumulate(map(len, texts)))
    best, rest = hits[:count], [replace(hit, score=float("-inf")) for hit in hits[count:]]
    logits = models.reranker.scores(question, texts[:count])
    scored = [replace(hit, score=hit.score + logit) for hit, logit in zip(best, logits, strict=True)]
    return [*sorted(scored, key=lambda hit: -hit.score), *rest]


def _terse(text: str) -> str:
    """Without its small words, a text ranks as well and takes two thirds of the time."""
    return " ".join(WORD.sub(lambda word: "" if word[0] in _SMALL else word[0], _FILLER.sub(" ", text)).split())


def holding(db: Connection, reader: Reader, phrases: Sequence[Sequence[str]], *, team: int | None) -> set[int]:
    """Every passage with all the terms of a phrase, and in chat the rest of its conversation."""
    finder = PassageRanker(db=db, reader=reader, team=team)
    return {each for some in phrases for each in finder.holding(some)}


def passages_at(
    db: Connection, reader: Reader, query: Query, ids: Collection[int], *, team: int | None, limit: int
) -> list[Passage]:
    """Those nearest to the query, unit by unit."""
    finder = PassageRanker(db=db, reader=reader, team=team)
    similarities = _similarities(finder, query, ids)
    nearest = sorted(ids, key=lambda each: (-similarities.get(each, USUAL), each))[:limit]
    found = finder.passages(nearest)
    best: dict[int, float] = defaultdict(float)
    for stored in found:
        best[stored.unit] = max(best[stored.unit], similarities.get(stored.id, USUAL))
    found.sort(key=lambda stored: (-best[stored.unit], stored.unit, stored.id))
    return [passage for stored in found if (passage := _hit(stored, reader.as_of).passage).pieces]


def candidates(finder: PassageRanker, query: Query, depth: int = DEPTH) -> list[Candidate]:
    """The best first. Scores are added, and not ranks, so that a weak match of keywords counts for little."""
    words = finder.weigh(terms(query.text), keywords.variants(query.text))
    ids = set(finder.by_keywords(words, depth))
    # One list for each embedder, whose vectors cannot be compared with another's.
    ids.update(*(finder.by_vector(model, vector, depth) for model, vector in query.vectors.items()))
    similarities, matches = _similarities(finder, query, ids), finder.matches(words, ids)
    found = [Candidate(id=at, similarity=similarities.get(at, USUAL), match=matches.get(at, 0)) for at in sorted(ids)]
    return sorted(found, key=lambda each: -(each.similarity + KEYWORDS * each.match))


def _similarities(finder: PassageRanker, query: Query, ids: Collection[int]) -> dict[int, float]:
    """On the local embedder's scale, which the constants here are for. Another's is shifted to the same mean."""
    found: dict[int, float] = {}
    for model, vector in query.vectors.items():
        own = finder.similarities(model, vector, ids)
        shift = USUAL - fmean(own.values()) if own and vector is not query.local else 0
        found = {passage: similarity + shift for passage, similarity in own.items()} | found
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
    """In chat, the words that match are often the question, so each result goes on as far as there is room."""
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
