"""Writes what a unit yields: its subject, claims, passages and their index entries."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from schema.derived import Claim, Extraction, Passage, Subject
from store.queries import Connection, sql, value
from store.renditions import Current

CLAIM, PASSAGE, SUBJECT = TypeAdapter(Claim), TypeAdapter(Passage), TypeAdapter(Subject)


@dataclass(frozen=True, kw_only=True)
class IndexEntry:
    """How search finds one passage."""

    weights: Mapping[str, float]
    probes: Sequence[str]


def add_unit(
    db: Connection,
    digest: bytes,
    members: Sequence[Current],
    extraction: Extraction,
    index: Sequence[IndexEntry],
) -> None:
    subject = extraction.subject
    keys = {mention.key for _, mentions in extraction.claims for mention in mentions} | extraction.people
    if subject:
        keys |= {*subject.keys, *subject.refers}
    items = [member.item_id for member in members]
    unit = value(db, "derived.add_unit", digest=digest, team=members[0].team_id, items=items, keys=sorted(keys))
    if subject:
        _copy(db, "subjects", [(unit, list(subject.keys), list(subject.refers), _json(SUBJECT, subject))])
    _copy(db, "claims", [(unit, at, _json(CLAIM, claim)) for at, (claim, _) in enumerate(extraction.claims)])
    mentions: list[tuple[Any, ...]] = [
        (unit, at, each.key, each.name, int(each.weight), each.named, claim.voice)
        for at, (claim, found) in enumerate(extraction.claims)
        for each in found
    ]
    _copy(db, "mentions", mentions + [(unit, None, key, "", 0, False, "person") for key in extraction.people])
    ids = [value(db, "derived.add_passage", unit=unit, record=_json(PASSAGE, each)) for each in extraction.passages]
    entries = list(zip(ids, index, strict=True))
    _copy(
        db,
        "postings",
        [(term, at, weight) for at, entry in entries for term, weight in entry.weights.items()],
    )
    _copy(db, "probes", [(at, _digest(text), text) for at, entry in entries for text in entry.probes])


def vector_literal(vector: Iterable[float]) -> str:
    return "[" + ",".join(f"{part:.7g}" for part in vector) + "]"


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _json(adapter: TypeAdapter[Any], record: object) -> str:
    return adapter.dump_json(record, exclude_defaults=True).decode()


def _copy(db: Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        with db.cursor() as cursor, cursor.copy(sql(f"derived.copy_{table}")) as copy:
            for row in rows:
                copy.write_row(row)
