"""Finds the earlier claims and entities that a unit's own are compared with, and stores the resulting links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from psycopg.rows import DictRow

from schema.derived import Claim, Entity, Link, Reference
from store.acl.access import Outbound, Reader
from store.db import Connection
from store.db.queries import rows, run, table
from store.wiki.extractions import CLAIM, ENTITY

LinkKind = Literal["claim", "entity"]
# Candidates are chosen within groups, one for each ACL. Other ACLs that every employee can read share this group.
EMPLOYEES_GROUP = 0
# Of a subject's sources in one ACL group, only the documents about it and this many of the latest are searched.
MAX_SOURCES_OF_SUBJECT = 40


class EarlierEntity(NamedTuple):
    at: Reference
    entity: Entity
    acl_group: int


class NearClaim(NamedTuple):
    own: int  # the position of the unit's claim that it is near
    at: Reference
    claim: Claim
    acl_group: int
    similarity: float


class NewLink(NamedTuple):
    kind: LinkKind
    link: Link
    acl_group: int


@dataclass(frozen=True, kw_only=True)
class UnlinkedUnit:
    id: int
    team: int
    acl: int
    is_open: bool  # to all employees
    arrival: int
    outbound: Outbound
    employee: Reader  # one who is in no group

    @property
    def parameters(self) -> dict[str, Any]:
        unit = {"unit": self.id, "team": self.team, "audience": self.acl, "arrival": self.arrival}
        return {**unit, "all": list(self.employee.principals), **self.outbound.parameters}


def unlinked(db: Connection, outbound: Outbound, employee: Reader) -> list[UnlinkedUnit]:
    found = rows(db, "links.unlinked", all=list(employee.principals), **outbound.parameters)
    return [UnlinkedUnit(**row, outbound=outbound, employee=employee) for row in found]


def entities(db: Connection, unit: int) -> dict[int, Entity]:
    """By position."""
    return {position: entity for (_, position), entity in entities_of(db, [unit]).items()}


def entities_of(db: Connection, units: Iterable[int]) -> dict[Reference, Entity]:
    found = rows(db, "links.entities", units=list(units))
    return {(row["unit_id"], row["position"]): ENTITY.validate_json(row["record"]) for row in found}


def merge_candidates(db: Connection, unit: UnlinkedUnit, handles: list[str]) -> list[EarlierEntity]:
    """Earlier entities with a similar name."""
    return [
        EarlierEntity((row["unit_id"], row["position"]), ENTITY.validate_json(row["record"]), row["acl_group"])
        for row in rows(db, "links.merge_candidates", handles=handles, **unit.parameters)
    ]


def embedded_claims(db: Connection, unit: int) -> dict[int, Claim]:
    """By position, the unit's claims that have a vector."""
    return {row["position"]: CLAIM.validate_json(row["record"]) for row in rows(db, "links.claims", unit=unit)}


def near_claims(
    db: Connection, unit: UnlinkedUnit, *, min_similarity: float, max_differing_signs: int, limit: int
) -> list[NearClaim]:
    """For each of the unit's claims, up to `limit` earlier ones from each ACL group's documents, and from its chat."""
    found = rows(db, "links.neighbours", least=min_similarity, signs=max_differing_signs, most=limit, **unit.parameters)
    return [*map(_near_claim, found)]


def claims_of_subjects(
    db: Connection, unit: UnlinkedUnit, own: Iterable[Entity], *, min_similarity: float, limit: int
) -> list[NearClaim]:
    """Likewise, among the claims that are filed under a name of the claim's subjects. Those of its thread count too."""
    filed = table({"keys": entity.keys, "positions": [spot.position for spot in entity.placements]} for entity in own)
    limits = {"least": min_similarity, "most": limit, "latest": MAX_SOURCES_OF_SUBJECT}
    return [*map(_near_claim, rows(db, "links.of_subjects", filed=filed, **limits, **unit.parameters))]


def _near_claim(row: DictRow) -> NearClaim:
    at, claim = (row["unit_id"], row["position"]), CLAIM.validate_json(row["record"])
    return NearClaim(own=row["own"], at=at, claim=claim, acl_group=row["acl_group"], similarity=row["similarity"])


def of_units(db: Connection, units: Iterable[int]) -> list[DictRow]:
    """The links from and to these units, for `restore`."""
    return rows(db, "links.of_units", units=list(units))


def restore(db: Connection, saved: Sequence[DictRow], successors: Mapping[int, int]) -> None:
    """Stores links again for the units that have taken the place of their ends, with the same claims."""
    moved = (row | {end: successors.get(row[end], row[end]) for end in ("one_unit", "other_unit")} for row in saved)
    run(db, "links.restore", rows=table(moved))


def replace(db: Connection, unit: int, links: Sequence[NewLink]) -> None:
    """Stores the unit's links in place of its old ones, and marks it as linked. Call it inside `changing_items`."""
    run(db, "links.drop_links", unit=unit)
    run(
        db,
        "links.add_links",
        unit=unit,
        kinds=[new.kind for new in links],
        owns=[new.link.one[1] for new in links],
        units=[new.link.other[0] for new in links],
        positions=[new.link.other[1] for new in links],
        relations=[new.link.relation for new in links],
        pooled=[new.acl_group == EMPLOYEES_GROUP for new in links],
    )
    run(db, "links.mark_linked", unit=unit)
