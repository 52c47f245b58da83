"""Writes what a unit yields: its subject, entities, claims, passages and their index entries."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import TypeAdapter

from schema.derived import Claim, Entity, Extraction, Passage, Prose, Reject, SavedAnswer, Subject
from store.index import IndexEntry, add_index
from store.queries import Connection, copy, run, value
from store.renditions import Current

CLAIM, PASSAGE, SUBJECT = TypeAdapter(Claim), TypeAdapter(Passage), TypeAdapter(Subject)
ENTITY, REJECT = TypeAdapter(Entity), TypeAdapter(Reject)
PROSE, SAVED = TypeAdapter(Prose), TypeAdapter(SavedAnswer)


@dataclass(frozen=True, kw_only=True)
class Label:
    """How reviewers find one claim."""

    id: str
    risks: list[str]


def add_unit(
    db: Connection,
    digest: bytes,
    members: Sequence[Current],
    stated: date | None,
    extraction: Extraction,
    index: Sequence[IndexEntry],
    labels: Sequence[Label],
    vectors: Mapping[str, Sequence[float]] | None = None,
) -> int:
    """Replaces the members' current unit. `vectors` are by claims' texts."""
    subject, vectors = extraction.subject, vectors or {}
    keys = {mention.key for _, mentions in extraction.claims for mention in mentions} | extraction.people
    keys |= {key for entity in extraction.entities for key in entity.keys}
    if subject:
        keys |= {*subject.keys, *subject.refers}
    items = [member.item_id for member in members]
    run(db, "intake.drop_units", items=items)
    unit: int = value(
        db,
        "derived.add_unit",
        digest=digest,
        team=members[0].team_id,
        items=items,
        renditions=[member.rendition_id for member in members],
        keys=sorted(keys),
        stated=stated,
    )
    run(db, "derived.add_key", unit=unit, key=unit_key(unit))
    if subject:
        copy(db, "derived.copy_subjects", [(unit, list(subject.keys), list(subject.refers), to_json(SUBJECT, subject))])
    claims: list[tuple[Any, ...]] = []
    mentions: list[tuple[Any, ...]] = [(unit, None, key, "", 0, False, "person", None) for key in extraction.people]
    for at, (claim, found) in enumerate(extraction.claims):
        said = None if claim.voice == "document" else claim.said
        vector = vector_literal(vectors[claim.text]) if claim.text in vectors else None
        claims.append((unit, at, to_json(CLAIM, claim), said, vector, labels[at].id, labels[at].risks))
        mentions += [(unit, at, m.key, m.name, int(m.weight), m.named, claim.voice, said) for m in found]
    copy(db, "derived.copy_claims", claims)
    copy(db, "derived.copy_mentions", mentions)
    entities = enumerate(extraction.entities)
    copy(
        db,
        "derived.copy_entities",
        [(unit, at, e.key, [*e.keys], [*e.handles], to_json(ENTITY, e)) for at, e in entities],
    )
    copy(db, "derived.copy_rejects", [(unit, at, to_json(REJECT, each)) for at, each in enumerate(extraction.rejects)])
    ids = [value(db, "derived.add_passage", unit=unit, record=to_json(PASSAGE, each)) for each in extraction.passages]
    add_index(db, list(zip(ids, index, strict=True)))
    return unit


def unit_key(unit: int) -> str:
    """Marks as stale the pages that a unit reaches only through links."""
    return f"#{unit}"


def vector_literal(vector: Iterable[float]) -> str:
    return "[" + ",".join(f"{part:.7g}" for part in vector) + "]"


def to_json(adapter: TypeAdapter[Any], record: object) -> str:
    return adapter.dump_json(record, exclude_defaults=True).decode()
