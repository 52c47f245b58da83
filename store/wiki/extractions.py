"""Stores what is extracted from a document or thread: its subject, entities, claims and passages."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Any, TypeVar

from pgvector import Vector
from pydantic import TypeAdapter

from schema.contributions import Contribution
from schema.derived import Claim, Definition, Entity, Extraction, Passage, RejectedText, SavedAnswer, Subject
from schema.versions import VersionMarks
from store.db import Connection, session
from store.db.queries import column, copy, rows, run, table
from store.people import contributions
from store.raw.parsed import CurrentItem
from store.search import definitions
from store.search.keyword_index import IndexEntry, add_index
from store.wiki import documents, version_marks

CLAIM, PASSAGE, SUBJECT = TypeAdapter(Claim), TypeAdapter(Passage), TypeAdapter(Subject)
ENTITY, REJECT = TypeAdapter(Entity), TypeAdapter(RejectedText)
SAVED = TypeAdapter(SavedAnswer)
PASSAGE_BATCH = 500
# Batches of passages with their index entries. They are compressed, because as objects they take 30 times their text.
PassageRows = list[bytes]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class ClaimLabel:
    """How reviewers find one claim."""

    id: str
    risks: list[str]


@dataclass(frozen=True, kw_only=True)
class UnitRows:
    """A unit as it will be stored, short of its id. It is made beforehand, so that storing it takes little time."""

    columns: dict[str, Any]
    parts: dict[str, list[tuple[Any, ...]]]  # by the statement that copies them
    passages: PassageRows
    document_parts: documents.PartRows = field(default_factory=list)


def rows_of(
    digest: bytes,
    members: Sequence[CurrentItem],
    stated: date | None,
    extraction: Extraction,
    marks: VersionMarks | None,
    passages: PassageRows,
    passage_version: int,
    labels: Sequence[ClaimLabel],
    vectors: Mapping[str, Sequence[float]],
    contributed: Sequence[Contribution],
) -> UnitRows:
    """Turns an extraction into rows. `vectors` maps the text of a claim to its embedding."""
    subject = extraction.subject
    keys = {mention.key for _, mentions in extraction.claims for mention in mentions} | extraction.people
    keys |= {key for entity in extraction.entities for key in entity.keys}
    keys |= marks.keys if marks else set()
    keys |= contributions.stale_keys(contributed)
    if subject:
        keys |= {*subject.keys, *subject.refers}
    claims: list[tuple[Any, ...]] = []
    mentions: list[tuple[Any, ...]] = [(None, key, "", 0, False, "person", None) for key in extraction.people]
    for at, (claim, found) in enumerate(extraction.claims):
        voice = claim.voice
        said = None if voice == "document" else claim.said
        vector = Vector(list(vectors[claim.text])) if claim.text in vectors else None
        claims.append((at, to_json(CLAIM, claim), said, vector, labels[at].id, labels[at].risks))
        mentions += [(at, m.key, m.name, int(m.weight), m.named, voice, said) for m in found]
    entities = enumerate(extraction.entities)
    return UnitRows(
        columns={
            "digest": digest.hex(),
            "team": members[0].team_id,
            "items": [member.item_id for member in members],
            "renditions": [member.parsed_text_id for member in members],
            "keys": sorted(keys),
            "stated": stated and stated.isoformat(),
            "passage_version": passage_version,
        },
        parts={
            "copy_subjects": [([*subject.keys], [*subject.refers], to_json(SUBJECT, subject))] if subject else [],
            "copy_version_marks": [version_marks.row_of(marks)] if marks else [],
            "copy_claims": claims,
            "copy_mentions": mentions,
            "copy_entities": [(at, e.key, [*e.keys], [*e.handles], to_json(ENTITY, e)) for at, e in entities],
            "copy_contributions": contributions.rows_of(contributed),
            "copy_rejects": [(at, to_json(REJECT, reject)) for at, reject in enumerate(extraction.rejects)],
        },
        passages=passages,
    )


def passage_rows(passages: Iterable[tuple[Passage, IndexEntry, Sequence[Definition]]]) -> PassageRows:
    made = ((to_json(PASSAGE, passage), entry, defined) for passage, entry, defined in passages)
    return [zlib.compress(pickle.dumps(batch), level=1) for batch in _batches(made)]


def _batches(records: Iterator[T]) -> Iterator[list[T]]:
    return iter(lambda: list(islice(records, PASSAGE_BATCH)), [])


def add_units(db: Connection, units: Sequence[UnitRows]) -> list[int]:
    """Stores the units in place of their items' current ones. Call it inside `changing_items`."""
    session.discard_plans(db)
    run(db, "current_revisions.drop_units", items=[item for unit in units for item in unit.columns["items"]])
    new = dict(zip(column(db, "extractions.new_ids", table="units", count=len(units)), units, strict=True))
    heads = (unit.columns | {"id": at, "keys": [*unit.columns["keys"], unit_key(at)]} for at, unit in new.items())
    run(db, "extractions.add_units", rows=table(heads))
    add_parts(db, new)
    return list(new)


def add_parts(db: Connection, new: Mapping[int, UnitRows]) -> None:
    """Stores the claims, passages and other parts of these units, which are given by id."""
    for query in next(iter(new.values())).parts:
        copy(db, f"extractions.{query}", [(at, *row) for at, unit in new.items() for row in unit.parts[query]])
    add_passages(db, {at: unit.passages for at, unit in new.items()})
    documents.add_parts(db, {at: unit.document_parts for at, unit in new.items()})


def add_passages(db: Connection, new: Mapping[int, PassageRows]) -> None:
    made = ((at, *row) for at, own in new.items() for batch in own for row in pickle.loads(zlib.decompress(batch)))
    for owned in _batches(made):
        passages = dict(zip(column(db, "extractions.new_ids", table="passages", count=len(owned)), owned, strict=True))
        copy(db, "extractions.copy_passages", [(at, unit, record) for at, (unit, record, _, _) in passages.items()])
        add_index(db, [(at, entry) for at, (_, _, entry, _) in passages.items()])
        definitions.add(db, ((at, unit, one) for at, (unit, _, _, defined) in passages.items() for one in defined))


def with_older_passages(db: Connection, version: int) -> list[int]:
    """The units whose passages were cut and indexed under an earlier version of the rules."""
    return column(db, "extractions.with_older_passages", version=version)


def set_passage_version(db: Connection, units: list[int], version: int) -> list[int]:
    """Returns those of the units that still exist, and that no other process has brought up to date."""
    return column(db, "extractions.set_passage_version", units=units, version=version)


def stored_passages(db: Connection, unit: int) -> Iterator[tuple[Passage, str | None]]:
    """Each passage as it was before any review, with the text that was embedded for it unless a review changed that."""
    for row in rows(db, "extractions.stored_passages", unit=unit):
        yield PASSAGE.validate_json(row["record"]), row["probe"]


def replace_passages(db: Connection, new: Mapping[int, PassageRows]) -> None:
    """Gives these units other passages, and drops their descriptions. Apply their reviews in the same transaction."""
    run(db, "descriptions.drop", units=list(new))
    run(db, "extractions.drop_passages", units=list(new))
    add_passages(db, new)


def stored_digests(db: Connection, digests: Iterable[bytes]) -> set[bytes]:
    """Those of these digests that a stored unit has."""
    return set(column(db, "extractions.present", digests=list(digests)))


def needing_review(db: Connection, units: list[int]) -> list[int]:
    """Those of these units that a review or a draft rule applies to."""
    return column(db, "extractions.needing_review", units=units)


def clear_pending(db: Connection, items: list[int]) -> int:
    """Returns how many of the items were pending."""
    return run(db, "extractions.clear_pending", items=items)


def give_up(db: Connection, items: list[int], failure: str | None = None) -> int:
    """Drops the units of items that yield nothing, and clears them. Call it inside `changing_items`."""
    if failure:
        run(db, "extractions.fail", items=items, reason=failure)
    run(db, "current_revisions.drop_units", items=items)
    return clear_pending(db, items)


def unit_key(unit: int) -> str:
    """The key that marks pages as stale when a unit that they reach only through links changes."""
    return f"#{unit}"


def to_json(adapter: TypeAdapter[Any], record: object) -> str:
    return adapter.dump_json(record, exclude_defaults=True).decode()
