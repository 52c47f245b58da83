"""What `verify` reads to check that people's decisions are still in effect."""

from typing import NamedTuple

from store.db import Connection
from store.db.queries import rows, value


class DecidedUnit(NamedTuple):
    id: int
    item: str  # the public id of its first item
    due: bool  # reviews and draft rules have yet to be applied to it again


def units(db: Connection) -> list[DecidedUnit]:
    """The units that a review or a draft rule applies to, or whose stored state says that one does."""
    return [DecidedUnit(**row) for row in rows(db, "verification.units")]


def has_stray_mentions(db: Connection, unit: int) -> bool:
    """Whether any mention has a different status from its claim."""
    return bool(value(db, "verification.stray_mentions", unit=unit))


def indexed_texts(db: Connection, unit: int) -> dict[int, str]:
    """The indexed text of each passage that a review has cut something from."""
    return {row["passage_id"]: row["text"] for row in rows(db, "verification.indexed_texts", unit=unit)}


def mismatches(db: Connection) -> list[tuple[str, str]]:
    """Where a table disagrees with the audit log's latest entry on the matter: the kind of thing, and its name."""
    return [(row["kind"], row["name"]) for row in rows(db, "verification.mismatches")]
