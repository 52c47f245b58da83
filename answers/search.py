"""Finds passages by keyword, by meaning and through the wiki, fuses the three, and reranks the best."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from statistics import fmean

from psycopg.rows import DictRow

from answers.rankers import Models, Query
from compiler import keywords
from compiler.phrases import mentions
from compiler.words import readable
from schema.derived import Evidence, Passage
from store.access import Reader
from store.database import Store
from store.derived import PASSAGE
from store.finding import Finder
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
        finder = Finder(db=db, reader=reader, team=team)
        order = candidates(finder, query)
        found = {row["id"]: row for row in rows(db, "search.passages", ids=order, **scope)}
        similarities = _similarities(finder, query, order)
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
    finder = Finder(db=db, reader=reader, team=team)
    return {each for some in phrases for each in finder.holding(some)}


def passages_at(
    db: Connection, reader: Reader, query: Query, ids: Collection[int], *, team: int | None, limit: int
) -> list[Passage]:
    """Those nearest to the query, unit by unit."""
    scope = {**reader.parameters, "team": team}
    similarities = _similarities(Finder(db=db, reader=reader, team=team), query, ids)
    nearest = sorted(ids, key=lambda each: (-similarities.get(each, USUAL), each))[:limit]
    found = rows(db, "search.passages", ids=nearest, **scope)
    best: dict[int, float] = defaultdict(float)
    for row in found:
        best[row["unit_id"]] = max(best[row["unit_id"]], similarities.get(row["id"], USUAL))
    found.sort(key=lambda row: (-best[row["unit_id"]], row["unit_id"], row["id"]))
    return [passage for row in found if (passage := _hit(row, USUAL, reader.as_of).passage).pieces]


def candidates(finder: Finder, query: Query) -> list[int]:
    lists = [(KEYWORDS, finder.by_keywords(keywords.of_query(query.text), DEPTH))]
    # One list for each embedder, whose vectors cannot be compared with another's.
    lists += [(VECTORS, finder.by_vector(model, vector, DEPTH)) for model, vector in query.vectors.items()]
    keys = [mention.key for mention in mentions(query.text, chat=True)]
    scope = {**finder.reader.parameters, "team": finder.team}
    if units := column(finder.db, "search.wiki_units", keys=keys, best=fuse(lists)[:3], **scope):
        near = _similarities(finder, query, column(finder.db, "search.passages_of", units=units))
        lists.append((WIKI, sorted(near, key=lambda each: (-near[each], each))[:DEPTH]))
    return fuse(lists)


def _similarities(finder: Finder, query: Query, ids: Collection[int]) -> dict[int, float]:
    """On the local embedder's scale, which the constants here are for. Another's is shifted to the same mean."""
    found: dict[int, float] = {}
    for model, vector in query.vectors.items():
        own = finder.similarities(model, vector, ids)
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
