"""Writes how search finds each passage: its keywords, and the text whose vector leads to it."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pgvector import SparseVector

from store.db import Connection
from store.db.queries import copy, rows, run

# The most dimensions that pgvector gives a sparse vector.
TERM_NUMBERS = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class IndexEntry:
    weights: Mapping[str, float]
    probe: str  # the text whose vector leads to the passage
    questions: Sequence[str] = ()  # whose vectors lead to it too


def add_index(db: Connection, entries: Sequence[tuple[int, IndexEntry]]) -> None:
    """Stores index entries, each paired with the id of its passage."""
    if not entries:
        return
    units = {
        row["id"]: row["unit_id"] for row in rows(db, "keyword_index.units", ids=[passage for passage, _ in entries])
    }
    keywords, probes = [], []
    for passage, entry in entries:
        weights = {term_number(term): weight for term, weight in entry.weights.items()}
        keywords.append((passage, units[passage], list(weights), sparse_vector(weights)))
        for text in (entry.probe, *entry.questions):
            probes.append((passage, units[passage], hashlib.sha256(text.encode()).digest(), text))
    copy(db, "keyword_index.copy_keywords", keywords, types=["bigint", "bigint", "integer[]", "sparsevec"])
    copy(db, "keyword_index.copy_probes", probes)


def flush_pending(db: Connection) -> None:
    """Moves new entries from the GIN index's pending list into the index itself."""
    run(db, "keyword_index.flush_pending")


@lru_cache(maxsize=65536)
def term_number(term: str) -> int:
    """A hash, so that no vocabulary has to be kept, or erased."""
    return zlib.crc32(term.encode(errors="replace")) % TERM_NUMBERS + 1


def sparse_vector(weights: Mapping[int, float]) -> SparseVector:
    """From weights by term number. Those numbers count from 1, as Postgres does, and the library counts from 0."""
    return SparseVector({number - 1: _rounded(weight) for number, weight in weights.items()}, TERM_NUMBERS)


@lru_cache(maxsize=4096)
def _rounded(weight: float) -> float:
    """Stored weights have four digits. With more, a new passage would not tie with an equal old one."""
    return float(f"{weight:.4g}")
