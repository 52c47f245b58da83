"""Searches the passages that a reader can read: scores the candidates, and reranks the best."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice
from typing import NamedTuple

from answers.retrieve import candidates, related_words, scoring, shorten_passages
from answers.retrieve.candidates import DEFAULT_SIMILARITY, Candidate
from answers.retrieve.queries import asked_versions, other_names
from answers.retrieve.queries.asked_versions import VersionMatch
from answers.retrieve.queries.query import Query
from answers.retrieve.rankers import EmbeddedQuery, SearchModels
from compiler.index import condense
from compiler.versions.in_force import Versions
from schema.derived import Evidence, Passage
from store.acl.access import Reader
from store.db import Connection
from store.db.database import Store
from store.search.filters import NO_FILTER, SearchFilter
from store.search.ranking import PassageRanker, StoredPassage
from store.wiki.wiki_reader import WikiReader

# Passages that are loaded and scored for the query itself, and for each id or other name in it.
LOADED, LOADED_BESIDES, RESULT_LENGTH = 48, 12, 1500
# The reranker takes most of a search's time. These limit the characters that it reads in all, of each of the first
# few passages, and of each later one.
RERANKED_CHARACTERS, READ_WHOLE, WHOLE_SIZE, LATER_SIZE = 5600, 4, 900, 450
# A passage that scores this far below the best before reranking would not overtake it.
MIN_RERANKED, RERANK_MARGIN = 6, 12.0
# If this many of the passages found use the query's own names, its other names are not searched for as well.
USUAL_NAME = 16
# What a passage loses if the query is about another version of its document.
OTHER_VERSION = -6.0


@dataclass(frozen=True, kw_only=True)
class Hit:
    id: int
    passage: Passage
    unit: int
    team: int
    query: Query
    features: Mapping[str, float]
    score: float
    rules: float = 0  # the part of the score that is for ids, named documents and versions
    logit: float | None = None  # the reranker's, if it read the passage
    is_about_another: bool = False  # the query names another document in place of this one
    version: VersionMatch = field(default_factory=VersionMatch)
    # The text around it, in a list of results.
    before: Sequence[Passage] = ()
    after: Sequence[Passage] = ()

    @property
    def is_related(self) -> bool:
        return scoring.is_related(self.query, self.passage, self.features, self.logit)


def search(
    store: Store,
    models: SearchModels,
    reader: Reader,
    embedded: EmbeddedQuery,
    *,
    team: int | None,
    limit: int,
    filters: SearchFilter = NO_FILTER,
    extended: bool = False,
    for_model: bool = False,
) -> list[Hit]:
    """The best passages that the reader can read, best first. With `extended`, short ones get the text around them.

    There are none if none has to do with the query, except `for_model`, which judges that better itself.
    """
    # No connection is held while reranking, which takes far longer.
    with store.reading() as db:
        hits = scored(PassageRanker(db=db, reader=reader, team=team, filters=filters), models, embedded, limit)
    hits = _asked_version_first(reranked(models, embedded, hits))[: 2 * limit]
    if not for_model and not any(hit.is_related for hit in hits):
        return []
    with store.reading() as db:
        ranker = PassageRanker(db=db, reader=reader, team=team, filters=filters)
        hits = _newest_mail_first(ranker, hits)
        wanted = [hit.id for hit in hits if extended or _is_chat(hit.passage)]
        near = {
            at: {one.id: _as_of(one, reader.as_of) for one in stored if extended or one.id > at}
            for at, stored in ranker.neighbours(wanted).items()
        }
    return list(islice(_extended(hits, near), limit))


def scored(ranker: PassageRanker, models: SearchModels, embedded: EmbeddedQuery, limit: int) -> list[Hit]:
    """The candidates, in the order of their scores before reranking."""
    query = Query(text=embedded.text, spans=other_names.find(ranker.db, ranker.reader, embedded.text, team=ranker.team))
    loaded = _load(ranker, models, embedded, query, limit)
    kept = [one.passage for one in loaded]
    query = query.with_acronyms_of(passage.text for passage in kept)
    terms = [scoring.passage_terms(query, passage) for passage in kept]
    others = scoring.of_other_documents(query, kept, terms)
    related = related_words.shares(models.words, query, [[passage.text] for passage in kept])
    hits = []
    for (candidate, passage, stored, version), own, is_other, share in zip(loaded, terms, others, related, strict=True):
        features = scoring.features(query, passage, own, candidate.similarity, share)
        exactness = scoring.exactness(query, passage)
        # The version that a year or a number names need not state it.
        is_other, exactness = (False, max(exactness, 0)) if version.is_named else (is_other, exactness)
        rules = exactness + scoring.MISMATCH * is_other + OTHER_VERSION * bool(version.gives_way_to)
        hits.append(
            Hit(
                id=candidate.id,
                passage=passage,
                unit=stored.unit,
                team=stored.team,
                query=query,
                features=features,
                score=scoring.weighted(features, scoring.FIRST_WEIGHTS) + rules,
                rules=rules,
                is_about_another=is_other,
                version=version,
            )
        )
    return sorted(hits, key=lambda hit: -hit.score)


class _Loaded(NamedTuple):
    candidate: Candidate
    passage: Passage  # as the reader gets it
    stored: StoredPassage
    version: VersionMatch


def _load(
    ranker: PassageRanker, models: SearchModels, embedded: EmbeddedQuery, query: Query, limit: int
) -> list[_Loaded]:
    """The nearest passages, and those with the query's ids, with other names for its words, or in its versions."""
    most = max(LOADED, 2 * limit)
    found = candidates.find(ranker, embedded, max(candidates.DEPTH, most))[:most]
    exact = [
        candidate
        for identifier in query.identifiers
        if identifier.is_strict
        for candidate in candidates.having(ranker, embedded, identifier.terms, candidates.DEPTH)[:LOADED_BESIDES]
    ]
    stored = {one.id: one for one in ranker.passages({candidate.id for candidate in (*found, *exact)})}
    renamed: list[Candidate] = []
    if sum(query.is_worded_like(one.passage.text) for one in stored.values()) < USUAL_NAME:
        renamed = _under_other_names(ranker, models, query)
        stored |= {one.id: one for one in ranker.passages({candidate.id for candidate in renamed} - stored.keys())}
    versions = Versions(WikiReader(db=ranker.db, reader=ranker.reader, team=ranker.team))
    matches = asked_versions.find(versions, query.text, {one.unit for one in stored.values()})
    best = [matches[stored[one.id].unit] for one in found[:MIN_RERANKED] if one.id in stored]
    if instead := _in_asked_versions(ranker, embedded, best):
        found = [*found, *instead]
        stored |= {one.id: one for one in ranker.passages({candidate.id for candidate in instead} - stored.keys())}
        matches = asked_versions.find(versions, query.text, {one.unit for one in stored.values()})
    passages = {at: passage for at, one in stored.items() if (passage := _as_of(one, ranker.reader.as_of)).pieces}
    renamed = [one for one in renamed if one.id in passages and query.other_names_in(passages[one.id].text)]
    exact = [one for one in exact if one.id in passages and scoring.exactness(query, passages[one.id]) > 0]
    # Copies of one text must not crowd out the rest.
    distinct: dict[tuple[str, ...], Candidate] = {}
    ordered = sorted((*found, *exact, *renamed), key=lambda one: (-one.similarity, -one.match, one.id))
    loaded = [(one, passages[one.id]) for one in ordered if one.id in passages]
    for candidate, passage in sorted(loaded, key=lambda pair: bool(matches[stored[pair[0].id].unit].gives_way_to)):
        distinct.setdefault((passage.context, *(piece.quote for piece in passage.pieces)), candidate)
    return [_Loaded(one, passages[one.id], stored[one.id], matches[stored[one.id].unit]) for one in distinct.values()]


def _under_other_names(ranker: PassageRanker, models: SearchModels, query: Query) -> list[Candidate]:
    if (reworded := query.reworded()) == query.text:
        return []
    return candidates.find(ranker, models.query(reworded, reworded, remotely=False))[:LOADED_BESIDES]


def _in_asked_versions(ranker: PassageRanker, embedded: EmbeddedQuery, best: Sequence[VersionMatch]) -> list[Candidate]:
    """The best passages of the versions that these give way to, which may have reworded what the query asks."""
    items = {version.item for match in best for version in match.gives_way_to}
    if ranker.reader.only_items is not None:
        items.intersection_update(ranker.reader.only_items)
    narrowed = replace(ranker, reader=replace(ranker.reader, only_items=tuple(sorted(items))))
    return candidates.find(narrowed, embedded, LOADED_BESIDES)[:MIN_RERANKED] if items else []


def _asked_version_first(hits: Sequence[Hit]) -> list[Hit]:
    """Moves each passage of another version below those of the version that the query is about."""
    last = {hit.unit: at for at, hit in enumerate(hits) if hit.logit is not None}

    def place(at: int) -> float:
        return max([at, *(last.get(version.unit, -1) + 0.5 for version in hits[at].version.gives_way_to)])

    return [hits[at] for at in sorted(range(len(hits)), key=place)]


def reranked(models: SearchModels, embedded: EmbeddedQuery, hits: Sequence[Hit]) -> list[Hit]:
    close = (hit for at, hit in enumerate(hits) if at < MIN_RERANKED or hit.score >= hits[0].score - RERANK_MARGIN)
    texts, room = [], RERANKED_CHARACTERS
    for at, hit in enumerate(close):
        text = shorten_passages.for_reranker(hit.query, hit.passage, WHOLE_SIZE if at < READ_WHOLE else LATER_SIZE)
        room -= len(text) + len(embedded.text)
        if room < 0 and at >= MIN_RERANKED:
            break
        # Another reranker may need every word, and an endpoint must not learn what other sources call things.
        texts.append(text if models.has_default_reranker else condense.text(hit.passage))
    best = hits[: len(texts)]
    logits = models.rerank(embedded, texts, [hit.unit for hit in best])
    read = [
        replace(hit, score=scoring.weighted(hit.features, scoring.WEIGHTS) + hit.rules + logit, logit=logit)
        for hit, logit in zip(best, logits, strict=True)
    ]
    unread = (replace(hit, score=float("-inf")) for hit in hits[len(texts) :])
    return [*sorted(read, key=lambda hit: -hit.score), *unread]


def _newest_mail_first(ranker: PassageRanker, hits: Sequence[Hit]) -> list[Hit]:
    """Puts a mail's own words before the older mail that it quotes, which they may overrule."""
    quoted = {hit.unit for hit in hits if hit.passage.pieces[0].is_quoted_mail}
    openings = {stored.unit: stored for stored in ranker.openings(quoted) if stored.passage.pieces}
    ordered: dict[int, Hit] = {}
    for hit in hits:
        if hit.passage.pieces[0].is_quoted_mail and (opening := openings.get(hit.unit)):
            ordered.setdefault(opening.id, replace(hit, id=opening.id, passage=opening.passage))
        ordered.setdefault(hit.id, hit)
    return list(ordered.values())


def _extended(hits: Sequence[Hit], neighbours: Mapping[int, Mapping[int, Passage]]) -> Iterator[Hit]:
    """Gives each hit the text around it that fits, because the words that match often only lead up to the answer."""
    shown: set[Evidence] = set()
    for hit in hits:
        if shown.issuperset(hit.passage.pieces):
            continue
        near = neighbours.get(hit.id, {})
        before, after = [near[at] for at in near if at < hit.id], [near[at] for at in near if at > hit.id]
        passage = _with_replies(hit.passage, after[:1]) if _is_chat(hit.passage) else hit.passage
        later = [] if _is_chat(passage) else _fitting([passage], after, shown)
        earlier = _fitting([passage, *later], before, shown)
        shown.update(piece for one in (*earlier, passage, *later) for piece in one.pieces)
        yield replace(hit, passage=passage, before=earlier, after=later)


def _with_replies(passage: Passage, after: Sequence[Passage]) -> Passage:
    for piece in (piece for later in after for piece in later.pieces):
        longer = passage if piece in passage.pieces else replace(passage, pieces=(*passage.pieces, piece))
        if len(longer.text) > RESULT_LENGTH:
            break
        passage = longer
    return passage


def _fitting(taken: Sequence[Passage], offered: Sequence[Passage], shown: set[Evidence]) -> list[Passage]:
    """A result from a file has one source and one page, and is either its text or one picture's description."""
    first, room, kept = taken[0].pieces[0], RESULT_LENGTH - sum(len(one.text) + 1 for one in taken), []
    for passage in offered:
        room -= len(passage.text) + 1
        if room < 0 or not passage.pieces or (last := passage.pieces[-1]) in shown:
            break
        if not _is_chat(passage) and (last.source, last.page, last.picture) != (
            first.source,
            first.page,
            first.picture,
        ):
            break
        kept.append(passage)
    return kept


def _is_chat(passage: Passage) -> bool:
    return passage.pieces[0].source.kind == "message"


def _as_of(stored: StoredPassage, day: date | None) -> Passage:
    """Without the messages that were written after that day."""
    pieces = stored.passage.pieces
    said = tuple(p for p in pieces if not day or p.source.kind == "file" or (p.source.dated or day) <= day)
    return replace(stored.passage, pieces=said)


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
    similarities = candidates.similarities(ranker, query, ids)
    nearest = sorted(ids, key=lambda passage: (-similarities.get(passage, DEFAULT_SIMILARITY), passage))[:limit]
    found = ranker.passages(nearest)
    best: dict[int, float] = defaultdict(float)
    for stored in found:
        best[stored.unit] = max(best[stored.unit], similarities.get(stored.id, DEFAULT_SIMILARITY))
    found.sort(key=lambda stored: (-best[stored.unit], stored.unit, stored.id))
    return [passage for stored in found if (passage := _as_of(stored, reader.as_of)).pieces]
