"""Writes how search finds each passage: its keywords, and the text whose vector leads to it."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from store.db import Connection
from store.db.queries import copy, rows, run

# The most dimensions that pgvector gives a sparse vector.
TERM_NUMBERS = 1_000_000_000


@dataclass(frozen=True, kw_only=True)
class IndexEntry:
    weights: Mapping[str, float]
    probe: str


def add_index(db: Connection, entries: Sequence[tuple[int, IndexEntry]]) -> None:
    """Each with the id of its passage."""
    if not entries:
        return
    units = {row["id"]: row["unit_id"] for row in rows(db, "keyword_index.units", ids=[at for at, _ in entries])}
    numbered = [(at, {term_number(term): weight for term, weight in each.weights.items()}) for at, each in entries]
    copy(
        db,
        "keyword_index.copy_keywords",
        [(at, units[at], array_literal(own), sparse_literal(own)) for at, own in numbered],
    )
    copy(db, "keyword_index.copy_probes", [(at, units[at], _digest(each.probe), each.probe) for at, each in entries])


def flush_pending(db: Connection) -> None:
    """Moves new entries from the GIN index's pending list into the index itself."""
    run(db, "keyword_index.flush_pending")


@lru_cache(maxsize=65536)
def term_number(term: str) -> int:
    """A hash, so that no vocabulary has to be kept, or erased."""
    return zlib.crc32(term.encode(errors="replace")) % TERM_NUMBERS + 1


def array_literal(numbers: Iterable[int]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"


def sparse_literal(weights: Mapping[int, float]) -> str:
    return "{" + ",".join([f"{number}:{weight:.4g}" for number, weight in weights.items()]) + f"}}/{TERM_NUMBERS}"


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
