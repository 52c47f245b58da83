"""Finds passages by keyword, by meaning and through the wiki, fuses the three, and reranks the best."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from compiler.phrases import mentions
from compiler.words import readable, terms
from models import embedder, reranker
from schema.derived import Passage
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.access import Reader
from store.derived import PASSAGE, vector_literal
from store.queries import Connection, column, rows

DEPTH, RERANKED = 60, 20
# Reciprocal rank fusion: its constant, and the weight of each list.
RRF = 10
KEYWORDS, VECTORS, WIKI = 0.8, 1.0, 0.3


@dataclass(frozen=True, kw_only=True)
class Models:
    embedder: embedder.Embedder
    reranker: reranker.Reranker


@dataclass(frozen=True, kw_only=True)
class Hit:
    passage: Passage
    unit: int
    team: int
    score: float | None  # the reranker's, if it came that far


def load_models(settings: Settings, progress: Progress = SILENT) -> Models:
    return Models(embedder=embedder.load(progress), reranker=reranker.load(settings.cache, progress))


def search(db: Connection, models: Models, reader: Reader, query: str, *, team: int | None, limit: int) -> list[Hit]:
    scope = {**reader.parameters, "team": team}
    order = _candidates(db, models, query, scope)
    found = {row["id"]: row for row in rows(db, "search.passages", ids=order, **scope)}
    distinct: dict[tuple[str, ...], Hit] = {}
    for row in (found[each] for each in order if each in found):
        passage = PASSAGE.validate_json(row["record"])
        hit = Hit(passage=passage, unit=row["unit_id"], team=row["team_id"], score=None)
        # Copies of one text must not crowd out the rest.
        distinct.setdefault((passage.context, *(piece.quote for piece in passage.pieces)), hit)
    hits = list(distinct.values())
    best = hits[:RERANKED]
    scores = models.reranker.scores(query, [readable(hit.passage.text) for hit in best])
    scored = [Hit(passage=h.passage, unit=h.unit, team=h.team, score=s) for h, s in zip(best, scores, strict=True)]
    return [*sorted(scored, key=lambda hit: -(hit.score or 0)), *hits[RERANKED:]][:limit]


def _candidates(db: Connection, models: Models, query: str, scope: dict[str, object]) -> list[int]:
    nearest = {"vector": vector_literal(models.embedder.embed(query)), "model": embedder.NAME, **scope}
    lists = [
        (KEYWORDS, column(db, "search.keywords", terms=terms(query), limit=DEPTH, **scope)),
        (VECTORS, column(db, "search.vectors", units=None, limit=DEPTH, **nearest)),
    ]
    keys = [mention.key for mention in mentions(query, chat=True)]
    if units := column(db, "search.wiki_units", keys=keys, best=fuse(lists)[:3], **scope):
        lists.append((WIKI, column(db, "search.vectors", units=units, limit=DEPTH, **nearest)))
    return fuse(lists)


def fuse(lists: Sequence[tuple[float, Sequence[int]]]) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in lists:
        for rank, passage in enumerate(ranking, 1):
            scores[passage] += weight / (RRF + rank)
    return sorted(scores, key=lambda passage: -scores[passage])
