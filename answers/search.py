"""Finds passages by keyword, by meaning and through the wiki, fuses the three, and reranks the best."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from statistics import fmean
from typing import Any

from psycopg.rows import DictRow

from answers.rankers import Models, Query
from compiler import keywords
from compiler.phrases import mentions
from compiler.words import readable
from schema.derived import Evidence, Passage
from store.access import Reader
from store.database import Store
from store.derived import PASSAGE, vector_literal
from store.queries import Connection, column, rows

DEPTH, RERANKED, RESULT_LENGTH = 60, 20, 1500
# Reciprocal rank fusion: its constant, and the weight of each list.
RRF = 10
KEYWORDS, VECTORS, WIKI = 0.8, 1.0, 0.3
# Logits per unit of cosine. The reranker misses paraphrases that the embedder sees.
SIMILARITY = 15
# The cosine of a candidate that is moderately near, and of one that is not embedded yet.
USUAL = 0.4


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    unit: int
    team: int
    similarity: float
    replies: Sequence[Evidence]  # in chat, what was said next
    score: float = float("-inf")  # set if it was reranked


def search(store: Store, models: Models, reader: Reader, query: Query, *, team: int | None, limit: int) -> list[Hit]:
    scope = {**reader.parameters, "team": team}
    # The connection goes back before reranking, which takes far longer.
    with store.reading() as db:
        order = _candidates(db, query, scope)
        found = {row["id"]: row for row in rows(db, "search.passages", ids=order, **scope)}
        similarities = _similarities(db, query, order)
    distinct: dict[tuple[str, ...], Hit] = {}
    for hit in (_hit(found[each], similarities.get(each, USUAL), reader.as_of) for each in order):
        # Copies of one text must not crowd out the rest.
        if hit.passage.pieces:
            distinct.setdefault((hit.passage.context, *(piece.quote for piece in hit.passage.pieces)), hit)
    hits = list(distinct.values())
    best = hits[:RERANKED]
    logits = models.reranker.scores(query.text, [readable(hit.passage.text) for hit in best])
    scored = [replace(hit, score=logit + SIMILARITY * hit.similarity) for hit, logit in zip(best, logits, strict=True)]
    return list(islice(_with_replies([*sorted(scored, key=lambda hit: -hit.score), *hits[RERANKED:]]), limit))


def fuse(lists: Sequence[tuple[float, Sequence[int]]]) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in lists:
        for rank, passage in enumerate(ranking, 1):
            scores[passage] += weight / (RRF + rank)
    return sorted(scores, key=lambda passage: -scores[passage])


def holding(db: Connection, reader: Reader, phrases: Sequence[Sequence[str]], *, team: int | None) -> set[int]:
    """Every passage with all the terms of a phrase, and in chat the rest of its conversation."""
    scope = {**reader.parameters, "team": team}
    return {each for some in phrases for each in column(db, "search.holding", terms=[*set(some)], **scope)}


def passages_at(
    db: Connection, reader: Reader, query: Query, ids: Collection[int], *, team: int | None, limit: int
) -> list[Passage]:
    """Those nearest to the query, unit by unit."""
    scope = {**reader.parameters, "team": team}
    similarities = _similarities(db, query, list(ids))
    nearest = sorted(ids, key=lambda each: (-similarities.get(each, USUAL), each))[:limit]
    found = rows(db, "search.passages", ids=nearest, **scope)
    best: dict[int, float] = defaultdict(float)
    for row in found:
        best[row["unit_id"]] = max(best[row["unit_id"]], similarities.get(row["id"], USUAL))
    found.sort(key=lambda row: (-best[row["unit_id"]], row["unit_id"], row["id"]))
    return [passage for row in found if (passage := _hit(row, USUAL, reader.as_of).passage).pieces]


def _candidates(db: Connection, query: Query, scope: dict[str, Any]) -> list[int]:
    spaces = [(model, vector_literal(vector)) for model, vector in query.vectors.items()]

    def nearest(units: list[int] | None) -> list[list[int]]:
        """One list for each embedder, whose vectors cannot be compared with another's."""
        return [column(db, "search.vectors", model=m, vector=v, units=units, limit=DEPTH, **scope) for m, v in spaces]

    lists = [(KEYWORDS, column(db, "search.keywords", terms=keywords.of_query(query.text), limit=DEPTH, **scope))]
    lists += [(VECTORS, each) for each in nearest(None)]
    keys = [mention.key for mention in mentions(query.text, chat=True)]
    if units := column(db, "search.wiki_units", keys=keys, best=fuse(lists)[:3], **scope):
        lists += [(WIKI, each) for each in nearest(units)]
    return fuse(lists)


def _similarities(db: Connection, query: Query, ids: list[int]) -> dict[int, float]:
    """On the local embedder's scale, which the constants here are for. Another's is shifted to the same mean."""
    found: dict[int, float] = {}
    for model, vector in query.vectors.items():
        compared = rows(db, "search.similarities", ids=ids, model=model, vector=vector_literal(vector))
        own = {row["id"]: row["similarity"] for row in compared}
        shift = USUAL - fmean(own.values()) if own and vector is not query.local else 0
        found = {passage: similarity + shift for passage, similarity in own.items()} | found
    return found


def _hit(row: DictRow, similarity: float, as_of: date | None) -> Hit:
    def said(pieces: Iterable[Evidence]) -> tuple[Evidence, ...]:
        return tuple(p for p in pieces if not as_of or p.source.kind == "file" or (p.source.dated or as_of) <= as_of)

    passage = PASSAGE.validate_json(row["record"])
    replies = [piece for each in row["following"] for piece in PASSAGE.validate_json(each).pieces]
    return Hit(
        passage=replace(passage, pieces=said(passage.pieces)),
        unit=row["unit_id"],
        team=row["team_id"],
        similarity=similarity,
        replies=said(piece for piece in replies if piece not in passage.pieces),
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
