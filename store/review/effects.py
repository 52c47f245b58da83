"""Loads and stores the effects of reviews on the claims and passages of a document or thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter

from schema.derived import Claim, Entity, Evidence, Passage
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, table, value
from store.wiki.extractions import CLAIM, ENTITY, PASSAGE, to_json


@dataclass(frozen=True, kw_only=True)
class UnitBeforeReview:
    """A unit as it was extracted, with the draft rules of its team."""

    claims: Mapping[str, Claim]  # by id, in the order of their positions
    passages: Mapping[int, Passage]
    entities: Mapping[int, Entity]  # by position
    origin: str
    types: Sequence[str]  # its page's type, and the one that it resembles
    refers: Sequence[str]
    drafted: Sequence[str | None]  # the types of page under a draft rule; None stands for all


@dataclass(frozen=True, kw_only=True)
class ClaimStatus:
    """What the reviews make of one claim."""

    status: str  # open, approved, draft, rejected or superseded
    state: str
    review: int | None
    compatible: tuple[str, ...]
    remainder: tuple[Evidence, ...]


@dataclass(frozen=True, kw_only=True)
class UnitAfterReview:
    claims: Sequence[ClaimStatus]  # by position
    passages: Mapping[int, Passage]
    cuts: frozenset[tuple[int, int, int]]  # a parsed text, a start and an end
    # The keys that only cut text gives, of its subject and of each entity.
    subject_keys: Sequence[str]
    entity_keys: Mapping[int, Sequence[str]]


_STATUS = TypeAdapter(ClaimStatus)


def mark_expired(db: Connection) -> None:
    """Marks the units that have an expired approval as outdated."""
    if value(db, "effects.any_expired"):
        with changing_items(db):
            run(db, "effects.note_expired")


def outdated_units(db: Connection, limit: int) -> list[int]:
    """The units to which reviews and draft rules must be applied again."""
    return column(db, "effects.unscreened", limit=limit)


def units_of(db: Connection, items: Sequence[str]) -> list[int]:
    """The current and earlier units of these items, and of the copies that inherit their reviews."""
    return column(db, "effects.units_of", items=list(items))


def load(db: Connection, unit: int) -> tuple[UnitBeforeReview, UnitAfterReview]:
    """The unit as it was extracted, and the effects that are stored for it."""
    (about,) = rows(db, "effects.unit_rules", unit=unit)
    claims = [(row, CLAIM.validate_json(row["record"])) for row in rows(db, "effects.unit_claims", unit=unit)]
    passages, entities = rows(db, "effects.unit_passages", unit=unit), rows(db, "effects.unit_entities", unit=unit)
    given = UnitBeforeReview(
        claims={row["id"]: claim for row, claim in claims},
        passages={row["id"]: PASSAGE.validate_json(row["whole"]) for row in passages},
        entities={row["position"]: ENTITY.validate_json(row["record"]) for row in entities},
        origin=about["origin"],
        types=about["own_types"],
        refers=about["refers"],
        drafted=about["types"],
    )
    stored = UnitAfterReview(
        claims=[
            ClaimStatus(
                status=row["standing"],
                state=row["state"],
                review=row["review_id"],
                compatible=claim.compatible,
                remainder=claim.remainder,
            )
            for row, claim in claims
        ],
        passages={row["id"]: PASSAGE.validate_json(row["record"]) for row in passages},
        cuts=frozenset((row["id"], row["start"], row["stop"]) for row in rows(db, "effects.unit_cuts", unit=unit)),
        subject_keys=about["withheld"],
        entity_keys={row["position"]: row["withheld"] for row in entities},
    )
    return given, stored


def save(
    db: Connection, unit: int, given: UnitBeforeReview, old: UnitAfterReview, new: UnitAfterReview
) -> dict[int, Passage]:
    """Stores the new effects. Returns the passages that changed, which the caller must index again."""
    statuses = (
        {"position": at, **_STATUS.dump_python(status, mode="json", exclude_defaults=True)}
        for at, status in enumerate(new.claims)
    )
    run(db, "effects.set_claims", unit=unit, rows=table(statuses))
    changed = {at: passage for at, passage in new.passages.items() if passage != old.passages[at]}
    for at, passage in changed.items():
        whole = None if passage == given.passages[at] else to_json(PASSAGE, given.passages[at])
        run(db, "effects.set_passage", id=at, record=to_json(PASSAGE, passage), whole=whole)
    if new.cuts != old.cuts:
        cuts = ({"id": parsed_text, "start": start, "stop": stop} for parsed_text, start, stop in new.cuts)
        run(db, "effects.set_cuts", unit=unit, rows=table(cuts))
    if (new.subject_keys, new.entity_keys) != (old.subject_keys, old.entity_keys):
        keys = table({"position": at, "keys": list(own)} for at, own in new.entity_keys.items())
        run(db, "effects.set_withheld", unit=unit, subject=list(new.subject_keys), rows=keys)
    run(db, "effects.screened", unit=unit, changed=new != old)
    return changed
