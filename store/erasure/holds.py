"""Stores legal holds."""

from psycopg.types.json import Jsonb

from schema.api.erasure import Hold, NewHold, Target
from schema.ledger import LedgerEntry
from store.db import Connection
from store.db.queries import column, rows, run, value
from store.ledger.hashing import Hasher
from store.ledger.recording import hold_subject


def active(db: Connection) -> list[Hold]:
    return [Hold(**row) for row in rows(db, "holds.active")]


def place(db: Connection, actor: str, hold: NewHold) -> int:
    return int(value(db, "holds.place", target=_stored(hold.target), reason=hold.reason, actor=actor))


def place_replayed(
    db: Connection, actor: str, entry: LedgerEntry, target: Target, hashed: LedgerEntry | None, reason: str
) -> int:
    """Places the hold of a ledger entry again. `hashed` is the part of its target that is known only by hashes."""
    hold_id: int = value(
        db,
        "holds.place_replayed",
        target=_stored(target),
        reason=reason,
        actor=actor,
        at=entry.at,
        subject=entry.subject,
        hashed=hashed and Jsonb(hashed.model_dump(mode="json")),
    )
    return hold_id


def release(db: Connection, hold_id: int) -> bool:
    """Returns whether the hold was in force."""
    return bool(run(db, "holds.release", id=hold_id))


def with_ledger_subject(db: Connection, hasher: Hasher, subject: str | None) -> list[int]:
    """The holds in force that a ledger entry with this subject is about."""
    return [row["id"] for row in rows(db, "holds.ledger_subjects") if hold_subject(hasher, row) == subject]


def hashed_target(db: Connection, hold_id: int) -> LedgerEntry | None:
    stored = value(db, "holds.hashed_target", id=hold_id)
    return LedgerEntry(**stored) if stored else None


def unparsed_items(db: Connection, items: list[int]) -> list[int]:
    """Those of these items that have a revision without parsed text."""
    return column(db, "holds.unparsed_items", items=items)


def _stored(target: Target) -> Jsonb:
    return Jsonb(target.model_dump(exclude_defaults=True))
