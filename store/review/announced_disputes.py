"""Keeps the disputes that answers have announced, for the review queue. Who asked, and what, is not kept."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import permutations
from typing import NamedTuple

from pydantic import TypeAdapter

from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run
from store.wiki.extractions import to_json

_EVIDENCE = TypeAdapter(Evidence)


class Side(NamedTuple):
    unit: int
    position: int | None  # of its claim, if it is one
    quote: Evidence


class Rival(NamedTuple):
    claim: str | None
    quote: Evidence


def add(db: Connection, disputes: Iterable[tuple[Side, Side]]) -> None:
    for side, other in (pair for sides in disputes for pair in permutations(sides)):
        rival = {"rival_unit": other.unit, "rival_position": other.position, "rival": to_json(_EVIDENCE, other.quote)}
        run(db, "announced_disputes.add", unit=side.unit, position=side.position, **rival)


def rivals(db: Connection, reader: Reader, claims: Collection[str]) -> dict[str, list[Rival]]:
    """By a claim's id, the other sides of its open disputes that the reader can read."""
    found = defaultdict(list)
    for row in rows(db, "announced_disputes.rivals", claims=list(claims), **reader.parameters):
        found[row["claim"]].append(Rival(row["rival_claim"] or None, _EVIDENCE.validate_json(row["rival"])))
    return found


def settle(db: Connection, claims: Collection[str]) -> None:
    """Forgets the disputes among these claims."""
    run(db, "announced_disputes.settle", claims=list(claims))
