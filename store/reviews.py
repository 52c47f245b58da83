"""Keeps people's decisions on claims, each sealed in the audit chain."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from schema.derived import Binding, Review, Verdict
from store import audit, chain
from store.queries import Connection, rows, run

_BINDING = TypeAdapter(Binding)


def add(
    db: Connection,
    reviewer: str,
    verdict: Verdict,
    claim: str,
    binding: Binding,
    *,
    note: str = "",
    days: int | None = None,
    successor: int | None = None,
) -> None:
    """Call it inside `changing_items`, and screen the item in the same transaction."""
    (origin,) = rows(db, "review.origin", rendition=binding.evidence.rendition)
    salt, at = secrets.token_bytes(16), datetime.now(UTC)
    row = {
        "item_id": origin["id"],
        "claim": claim,
        "verdict": verdict,
        "reviewer": reviewer,
        "at": at,
        "until": at + timedelta(days=days) if days else None,
        "successor": successor,
        "record": _BINDING.dump_python(binding, mode="json", exclude_defaults=True),
        "salt": salt,
        "note_seal": chain.seal(salt, {"note": note}),
    }
    entry = audit.record(db, reviewer, f"review.{verdict}", shown=[origin["revision_id"]], review=_seal(row))
    run(db, "review.add", id=entry, note=note, **row | {"record": Jsonb(row["record"])})


def of_unit(db: Connection, unit: int) -> list[Review]:
    return [loaded(row) for row in rows(db, "review.of_unit", unit=unit)]


def loaded(row: DictRow) -> Review:
    plain = {name: row[name] for name in ("id", "claim", "verdict", "reviewer", "at", "until")}
    return Review(note=row["note"] or "", binding=_BINDING.validate_python(row["record"]), **plain)


def damage(stored: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for row in stored:
        if row["salt"] is None:
            yield f"review {row['entry']} is missing"
        elif row["sealed"] != _seal(row):
            yield f"review {row['entry']} was changed"
        elif row["note"] is not None and row["note_seal"] != chain.seal(row["salt"], {"note": row["note"]}):
            yield f"the note of review {row['entry']} was changed"


def _seal(row: Mapping[str, Any]) -> str:
    facts = {name: row[name] for name in ("item_id", "claim", "verdict", "reviewer", "successor", "record")}
    times = {name: row[name] and row[name].astimezone(UTC).isoformat() for name in ("at", "until")}
    return chain.seal(row["salt"], facts | times, row["note_seal"]).hex()
