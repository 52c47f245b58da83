"""Stores reviewers' decisions on claims. Each is sealed by an entry in the audit chain."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from schema.derived import Review, ReviewAnchor, Verdict
from store.audit import audit_log, hash_chain
from store.db import Connection
from store.db.queries import column, rows, run

_BINDING = TypeAdapter(ReviewAnchor)
# In place of the name of someone who decided on an item that the reader cannot read.
UNNAMED = "a reviewer"


def add(
    db: Connection,
    reviewer: str,
    verdict: Verdict,
    claim: str,
    binding: ReviewAnchor,
    *,
    note: str = "",
    wording: str = "",
    made_from: Iterable[int] = (),
    beside: Iterable[str] = (),
    days: int | None = None,
    successor: int | None = None,
    repeats: Review | None = None,
    actor: str | None = None,
) -> None:
    """Stores a review. Call it inside `changing_items`, and apply the item's reviews in the same transaction.

    `made_from` are the parsed texts behind a model's `wording`, and `beside` the items decided together with this one.
    When an `actor` only `repeats` an earlier review, the new review keeps the earlier one's date and expiry.
    """
    quote = binding.evidence
    file = quote.picture.file if quote.picture else None
    (origin,) = rows(db, "decisions.origin", rendition=quote.parsed_text, picture_file=file, beside=list(beside))
    salt, at, words = secrets.token_bytes(16), datetime.now(UTC), {"note": note, "wording": wording}
    row = {
        "item_id": origin["id"],
        "claim": claim,
        "verdict": verdict,
        "reviewer": reviewer,
        "at": repeats.at if repeats else at,
        "until": repeats.until if repeats else at + timedelta(days=days) if days else None,
        "successor": successor,
        "record": _BINDING.dump_python(binding, mode="json", exclude_defaults=True),
        "salt": salt,
        "beside": origin["beside"],
        "renditions": sorted({binding.evidence.parsed_text, *made_from}),
        "words_seal": hash_chain.seal(salt, words),
    }
    shown = [origin["revision_id"], *origin["picture_revisions"]]
    entry = audit_log.record(db, actor or reviewer, f"review.{verdict}", shown=shown, review=_seal(row))
    run(db, "decisions.add", id=entry, words=Jsonb(words), **row | {"record": Jsonb(row["record"])})


def of_unit(db: Connection, unit: int) -> list[Review]:
    return [from_row(row) for row in rows(db, "decisions.of_unit", units=[unit])]


def wordings(db: Connection, ids: list[int | None]) -> dict[int | None, str]:
    """What the claims of these reviews said, unless that was erased."""
    return {row["id"]: row["text"] for row in rows(db, "decisions.wordings", ids=ids)}


def inheriting_units(db: Connection, items: list[int]) -> list[int]:
    """The units of other items to which the reviews of these may apply."""
    return column(db, "decisions.inheriting_units", erased=items)


def reviewers_of_items(db: Connection, unit: int, items: list[int]) -> dict[int, str]:
    """Who made each review that the unit inherits from these items. They are named only if the ACL is the same."""
    found = rows(db, "decisions.reviewers_of_items", units=[unit], items=items)
    return {row["id"]: row["reviewer"] or UNNAMED for row in found}


def from_row(row: DictRow) -> Review:
    plain = {
        name: row[name] for name in ("id", "claim", "verdict", "reviewer", "at", "until", "successor", "inherited")
    }
    binding, words = _BINDING.validate_python(row["record"]), row["words"] or {"note": "", "wording": ""}
    return Review(note=words["note"], text=words["wording"] or binding.evidence.quote, binding=binding, **plain)


def erase(
    db: Connection, actor: str, items: list[int], revisions: list[int], pattern: str | None, author_ids: list[str]
) -> None:
    """Deletes these items' reviews. Others lose their text but keep their verdict, so rejections stay in force."""
    if emptied := column(
        db, "decisions.erase", items=items, revisions=revisions, pattern=pattern, author_ids=author_ids
    ):
        audit_log.record(db, actor, "review.erase", entries=emptied)


def damage(stored: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Reports reviews that are missing, or no longer match the seal in their audit entry."""
    for row in stored:
        if row["salt"] is None:
            yield f"review {row['entry']} is missing"
        elif row["sealed"] != _seal(row):
            yield f"review {row['entry']} was changed"
        elif not row["emptied"] and row["words_seal"] != hash_chain.seal(row["salt"], row["words"] or {}):
            yield f"the note of review {row['entry']} was changed"


def _seal(row: Mapping[str, Any]) -> str:
    names = ("item_id", "claim", "verdict", "reviewer", "successor", "record", "beside", "renditions")
    facts = {name: row[name] for name in names}
    times = {name: row[name] and row[name].astimezone(UTC).isoformat() for name in ("at", "until")}
    return hash_chain.seal(row["salt"], facts | times, row["words_seal"]).hex()
