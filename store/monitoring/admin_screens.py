"""The lists and totals that the admin screens show."""

from dataclasses import dataclass
from typing import Literal

from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows
from store.people.tokens import Role

SpendGrouping = Literal["step", "model", "day"]
_SPEND: dict[SpendGrouping, str] = {
    "step": "admin_screens.spend_by_step",
    "model": "admin_screens.spend_by_model",
    "day": "admin_screens.spend_by_day",
}


@dataclass(frozen=True, kw_only=True)
class KnownAddress:
    email: str
    role: Role  # the role that was given under this very address
    tokens: int  # valid API tokens and sign-ins


@dataclass(frozen=True, kw_only=True)
class StoredRoute:
    place: str
    team: str
    handle: str  # identifies the route without revealing its place


@dataclass(frozen=True, kw_only=True)
class SpendTotal:
    name: str  # of the step, model or day
    calls: int
    sent: int
    cached: int
    received: int
    cost: float | None


@dataclass(frozen=True, kw_only=True)
class RatingCounts:
    helpful: int
    wrong: int


def people(db: Connection, containing: str, limit: int, offset: int = 0) -> tuple[list[KnownAddress], int]:
    """One page of the known addresses that contain the text, admins first, and how many match in all."""
    found = rows(db, "admin_screens.people", part=containing, limit=limit, offset=offset)
    addresses = [KnownAddress(email=row["email"], role=row["role"], tokens=row["tokens"]) for row in found]
    return addresses, found[0]["total"] if found else 0


def queued_syncs(db: Connection) -> set[int]:
    """The ids of the sources for which an admin has requested a sync that has not started."""
    return set(column(db, "admin_screens.queued_syncs"))


def places(db: Connection, source_id: int, reader: Reader) -> dict[str, bool]:
    """A source's channels or folders, each with whether the reader can read anything in it."""
    return {
        row["place"]: row["open"] for row in rows(db, "admin_screens.places", source=source_id, **reader.parameters)
    }


def routes(db: Connection, source_id: int) -> list[StoredRoute]:
    return [StoredRoute(**row) for row in rows(db, "admin_screens.routes", source=source_id)]


def spend(db: Connection, by: SpendGrouping, days: int) -> list[SpendTotal]:
    """What model calls used and cost in the last `days` days."""
    return [SpendTotal(**row) for row in rows(db, _SPEND[by], days=days)]


def ratings(db: Connection, days: int) -> RatingCounts:
    (row,) = rows(db, "admin_screens.ratings", days=days)
    return RatingCounts(**row)
