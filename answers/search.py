"""Finds passages by keyword, by meaning and through the wiki, fuses the three, and reranks the best."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from psycopg.rows import DictRow

from compiler.phrases import mentions
from compiler.words import readable, terms
from models import embedder, reranker
from schema.derived import Evidence, Passage
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.access import Reader
from store.derived import PASSAGE, vector_literal
from store.queries import Connection, column, rows

DEPTH, RERANKED, RESULT_LENGTH = 60, 20, 1500
# Reciprocal rank fusion: its constant, and the weight of each list.
RRF = 10
KEYWORDS, VECTORS, WIKI = 0.8, 1.0, 0.3
# Logits per unit of cosine. The reranker misses paraphrases that the embedder sees.
SIMILARITY = 15


@dataclass(frozen=True, kw_only=True)
class Models:
    embedder: embedder.Embedder
    reranker: reranker.Reranker


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    unit: int
    team: int
    similarity: float
    replies: Sequence[Evidence]  # in chat, what was said next
    score: float = float("-inf")  # set if it was reranked


def load_models(settings: Settings, progress: Progress = SILENT) -> Models:
    return Models(embedder=embedder.load(progress), reranker=reranker.load(settings.cache, progress))


def search(db: Connection, models: Models, reader: Reader, query: str, *, team: int | None, limit: int) -> list[Hit]:
    vector = vector_literal(models.embedder.embed(query))
    scope = {**reader.parameters, "team": team, "vector": vector, "model": embedder.NAME}
    order = _candidates(db, query, scope)
    found = {row["id"]: row for row in rows(db, "search.passages", ids=order, **scope)}
    distinct: dict[tuple[str, ...], Hit] = {}
    for hit in (_hit(found[each]) for each in order):
        # Copies of one text must not crowd out the rest.
        distinct.setdefault((hit.passage.context, *(piece.quote for piece in hit.passage.pieces)), hit)
    hits = list(distinct.values())
    best = hits[:RERANKED]
    logits = models.reranker.scores(query, [readable(hit.passage.text) for hit in best])
    scored = [replace(hit, score=logit + SIMILARITY * hit.similarity) for hit, logit in zip(best, logits, strict=True)]
    return list(islice(_with_replies([*sorted(scored, key=lambda hit: -hit.score), *hits[RERANKED:]]), limit))


def fuse(lists: Sequence[tuple[float, Sequence[int]]]) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in lists:
        for rank, passage in enumerate(ranking, 1):
            scores[passage] += weight / (RRF + rank)
    return sorted(scores, key=lambda passage: -scores[passage])


def _candidates(db: Connection, query: str, scope: dict[str, Any]) -> list[int]:
    lists = [
        (KEYWORDS, column(db, "search.keywords", terms=terms(query), limit=DEPTH, **scope)),
        (VECTORS, column(db, "search.vectors", units=None, limit=DEPTH, **scope)),
    ]
    keys = [mention.key for mention in mentions(query, chat=True)]
    if units := column(db, "search.wiki_units", keys=keys, best=fuse(lists)[:3], **scope):
        lists.append((WIKI, column(db, "search.vectors", units=units, limit=DEPTH, **scope)))
    return fuse(lists)


def _hit(row: DictRow) -> Hit:
    passage = PASSAGE.validate_json(row["record"])
    following = row["following"] if passage.pieces[0].source.kind == "message" else []
    replies = [piece for each in following for piece in PASSAGE.validate_json(each).pieces]
    return Hit(
        passage=passage,
        unit=row["unit_id"],
        team=row["team_id"],
        # Until it is embedded, a passage counts as moderately near.
        similarity=0.4 if row["similarity"] is None else row["similarity"],
        replies=[piece for piece in replies if piece not in passage.pieces],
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
