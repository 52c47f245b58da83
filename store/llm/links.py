"""Finds the earlier claims and entities that a unit's own are compared with, and stores the resulting links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from schema.derived import Claim, Entity, Link, Reference
from store.acl.access import Outbound, Reader
from store.db import Connection
from store.db.queries import rows, run
from store.wiki.extractions import CLAIM, ENTITY

LinkKind = Literal["claim", "entity"]
# Candidates are chosen within groups, one for each ACL. Other ACLs that every employee can read share this group.
EMPLOYEES_GROUP = 0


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
    arrival: int
    outbound: Outbound
    employee: Reader  # one who is in no group

    @property
    def parameters(self) -> dict[str, Any]:
        unit = {"unit": self.id, "team": self.team, "audience": self.acl, "arrival": self.arrival}
        return {**unit, "all": list(self.employee.principals), **self.outbound.parameters}


def unlinked(db: Connection, outbound: Outbound, employee: Reader) -> list[UnlinkedUnit]:
    found = rows(db, "links.unlinked", **outbound.parameters)
    return [UnlinkedUnit(**row, outbound=outbound, employee=employee) for row in found]


def entities(db: Connection, unit: int) -> dict[int, Entity]:
    """By position."""
    return {row["position"]: ENTITY.validate_json(row["record"]) for row in rows(db, "links.entities", unit=unit)}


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
    """For each of the unit's claims, up to `limit` earlier ones from each ACL group."""
    found = rows(db, "links.neighbours", least=min_similarity, signs=max_differing_signs, most=limit, **unit.parameters)
    return [
        NearClaim(
            own=row["own"],
            at=(row["unit_id"], row["position"]),
            claim=CLAIM.validate_json(row["record"]),
            acl_group=row["acl_group"],
            similarity=row["similarity"],
        )
        for row in found
    ]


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
