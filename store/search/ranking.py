"""Ranks a reader's passages by keyword and by vector.

Readers who can see few passages get exact search. The others use the indexes.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

from pgvector import HalfVector, SparseVector

from schema.derived import Passage
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, run, texts, value
from store.search import vector_index
from store.search.filters import NO_FILTER, SearchFilter, passing_texts
from store.search.keyword_index import sparse_vector, term_number
from store.wiki.extractions import PASSAGE

# Search is exact for a reader with up to this times the square root of all passages. An index is no faster there.
EXACT_SEARCH_FACTOR = 20
# Passages scored for one query's keywords, and the pairs of common terms that may lead to them.
MAX_SCORED, MAX_PAIRS = 3000, 6


@dataclass(frozen=True, kw_only=True)
class WeightedTerms:
    counts: Mapping[int, int]  # for each term that occurs, the passages that have it
    weights: SparseVector


@dataclass(frozen=True, kw_only=True)
class StoredPassage:
    id: int
    unit: int
    team: int
    passage: Passage


@dataclass(frozen=True, kw_only=True)
class PassageRanker:
    db: Connection
    reader: Reader
    team: int | None
    filters: SearchFilter = NO_FILTER  # narrows `by_keywords`, `by_vector` and `passages`

    def weigh(self, terms: Collection[str], variants: Collection[str] = ()) -> WeightedTerms:
        """Weighs a query's terms by rarity. That is counted over the whole installation, and affects only the order."""
        counted = rows(self.db, "ranking.frequencies", terms=[*{*map(term_number, (*terms, *variants))}])
        counts = {row["term"]: min(row["count"], self._total) for row in counted}
        rarity = {term: math.log(1 + (self._total - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
        whole = sum(rarity[term] for term in {*map(term_number, terms)}) or 1
        counts = {term: count for term, count in counts.items() if count}
        return WeightedTerms(counts=counts, weights=sparse_vector({term: rarity[term] / whole for term in counts}))

    def by_keywords(self, keywords: WeightedTerms, limit: int) -> list[int]:
        counts, query = keywords.counts, {"weights": keywords.weights, "limit": limit, **self._scope}
        if not counts:
            return []
        if self._few is not None:
            return column(self.db, "ranking.keywords_among", among=self._few, **query)

        def holding_any(groups: Sequence[Sequence[int]], most: int | None) -> list[int]:
            arrays = [texts(map(str, group)) for group in groups]  # as text, since their lengths differ
            return column(self.db, "ranking.keywords", groups=arrays, most=most, **query)

        found = holding_any(_selective_groups(counts, self._total), MAX_SCORED)
        if (
            len(found) < limit and sum(counts.values()) > MAX_SCORED
        ):  # pruning may have dropped all that this reader can see
            return holding_any([[term] for term in counts], None)
        return found

    def matches(self, keywords: WeightedTerms, among: Collection[int]) -> dict[int, float]:
        """BM25, on a scale where a passage of usual length that has each term once scores 1."""
        scored = rows(self.db, "ranking.matches", among=[*among], weights=keywords.weights)
        return {row["id"]: row["match"] for row in scored}

    def used(self, terms: Collection[str]) -> set[str]:
        """Those of these terms that occur in something that the reader can read."""
        found = set(column(self.db, "ranking.used", terms=[*{*map(term_number, terms)}], **self._scope))
        return {term for term in terms if term_number(term) in found}

    def by_vector(self, model: str, vector: Sequence[float], limit: int) -> list[int]:
        query = {"model": model, "vector": HalfVector(list(vector)), "limit": limit, **self._scope}
        if self._few is not None:
            return column(self.db, "ranking.vectors_among", among=self._few, **query)
        if not vector_index.is_indexed(self.db, model, len(vector)):
            return column(self.db, "ranking.vectors_in_order", **query)
        found = self._through_index(len(vector), query)
        # An index gives up after so many steps, as when all that is near is closed to this reader.
        return found if len(found) == limit else self.by_vector_exactly(model, vector, limit)

    def by_vector_exactly(self, model: str, vector: Sequence[float], limit: int) -> list[int]:
        """Compares every passage of the reader's, so that passages hidden from them cannot affect the result."""
        query = {"model": model, "vector": HalfVector(list(vector)), "limit": limit, **self._scope}
        return column(self.db, "ranking.vectors_exactly", **query)

    def passages(self, ids: Collection[int]) -> list[StoredPassage]:
        """Loads those of these passages that the reader can read, in no particular order."""
        if not ids:
            return []
        found = [
            StoredPassage(
                id=row["id"],
                unit=row["unit_id"],
                team=row["team_id"],
                passage=PASSAGE.validate_json(row["record"]),
            )
            for row in rows(self.db, "ranking.passages", ids=[*ids], **self._scope)
        ]
        if self.filters.is_empty:
            return found
        # A passage of chat has several messages, and only some may pass.
        passing = passing_texts(self.db, self.reader, self.team, self.filters, {stored.unit for stored in found})
        return [_narrowed(stored, passing) for stored in found]

    def neighbours(self, ids: Collection[int]) -> dict[int, list[StoredPassage]]:
        """For each of these passages, the one before it and the two after it in its document or thread, in order."""
        near = {row["id"]: row["near"] for row in rows(self.db, "ranking.neighbours", ids=[*ids])} if ids else {}
        found = {stored.id: stored for stored in self.passages({at for own in near.values() for at in own})}
        return {passage: [found[at] for at in own if at in found] for passage, own in near.items()}

    def openings(self, units: Collection[int]) -> list[StoredPassage]:
        """The first passage of each of these documents."""
        return self.passages(column(self.db, "ranking.openings", units=[*units])) if units else []

    def similarities(self, model: str, vector: Sequence[float], among: Collection[int]) -> dict[int, float]:
        compared = rows(self.db, "ranking.similarities", among=[*among], model=model, vector=HalfVector(list(vector)))
        return {row["id"]: row["similarity"] for row in compared}

    def with_all_terms(self, terms: Collection[str]) -> list[int]:
        """Every passage with all these terms, and in chat the rest of its conversation."""
        return column(self.db, "ranking.holding", terms=[*map(term_number, terms)], **self._scope) if terms else []

    def _through_index(self, size: int, query: Mapping[str, Any]) -> list[int]:
        run(self.db, "ranking.walk_far")
        found = self.db.execute(vector_index.sized("ranking.vectors", size), query).fetchall()
        return [row["id"] for row in sorted(found, key=lambda row: (row["distance"], row["id"]))]

    @cached_property
    def _scope(self) -> dict[str, Any]:
        return {**self.reader.parameters, "team": self.team}

    @cached_property
    def _total(self) -> int:
        return int(value(self.db, "ranking.total"))

    @cached_property
    def _few(self) -> str | None:
        """The reader's passages as an array, unless they are many. With a filter, all those that pass it."""
        if not self.filters.is_empty:
            return str(value(self.db, "filters.passages", **self._scope, **self.filters.parameters))
        most = int(EXACT_SEARCH_FACTOR * math.sqrt(self._total))
        return value(self.db, "ranking.few", most=most, **self._scope)  # type: ignore[no-any-return]


def _narrowed(stored: StoredPassage, parsed_texts: Collection[int]) -> StoredPassage:
    pieces = tuple(piece for piece in stored.passage.pieces if piece.parsed_text in parsed_texts)
    # Steps are positions among the pieces.
    steps = stored.passage.steps if pieces == stored.passage.pieces else ()
    return replace(stored, passage=replace(stored.passage, pieces=pieces, steps=steps))


def _selective_groups(counts: Mapping[int, int], total: int) -> list[Sequence[int]]:
    """The rarest terms singly, and then the next in pairs. A passage with none of these would score little."""
    ordered, room = sorted(counts, key=lambda term: (counts[term], term)), float(MAX_SCORED)
    groups: list[Sequence[int]] = []
    while ordered and (counts[ordered[0]] <= room or len(ordered) == 1):
        room -= counts[ordered[0]]
        groups.append([ordered.pop(0)])
    sizes = {pair: counts[pair[0]] * counts[pair[1]] / total for pair in combinations(ordered[: MAX_PAIRS + 1], 2)}
    room = MAX_SCORED
    for pair in sorted(sizes, key=lambda pair: sizes[pair])[:MAX_PAIRS]:
        if room > 0:
            groups.append(pair)
            room -= sizes[pair]
    return groups
