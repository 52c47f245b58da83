"""What `verify` reads to check that people's decisions are still in effect."""

from typing import NamedTuple

from store.db import Connection
from store.db.queries import rows, value


class DecidedUnit(NamedTuple):
    id: int
    item: str  # its first
    due: bool  # it waits to be screened again


def units(db: Connection) -> list[DecidedUnit]:
    return [DecidedUnit(**row) for row in rows(db, "verification.units")]


def has_stray_mentions(db: Connection, unit: int) -> bool:
    """Whether any mention has another standing than its claim."""
    return bool(value(db, "verification.stray_mentions", unit=unit))


def indexed_texts(db: Connection, unit: int) -> dict[int, str]:
    """What search knows of each passage from which something is cut."""
    return {row["passage_id"]: row["text"] for row in rows(db, "verification.probes", unit=unit)}


def lapses(db: Connection) -> list[tuple[str, str]]:
    """Each with its kind, and the name of what it is about."""
    return [(row["kind"], row["name"]) for row in rows(db, "verification.lapses")]
