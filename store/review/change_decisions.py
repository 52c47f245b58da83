"""Stores what owners decide about the changes that chat makes to their documents. The audit chain seals each."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from schema.derived import ChangeVerdict, Claim, Evidence, Reference
from store.audit import audit_log, hash_chain
from store.db import Connection
from store.db.queries import column, rows, run


@dataclass(frozen=True, kw_only=True)
class ChangeDecision:
    document: str  # an item's id
    message: str
    passage: str  # a salted hash of its quote
    quotes: Sequence[str]  # likewise those of the chat claim, with the main one first
    verdict: ChangeVerdict
    decider: str
    day: date
    salt: bytes

    def is_about_passage(self, claim: Claim) -> bool:
        return claim.evidence.source.item == self.document and _hash(self.salt, claim.evidence) == self.passage

    def is_about_statement(self, claim: Claim) -> bool:
        """Another reading may cite more lines or fewer, or lead with another. One that leads with a new line is new."""
        from_message = (_hash(self.salt, quote) for quote in claim.quotes if quote.source.item == self.message)
        return self.quotes[0] in from_message and _hash(self.salt, claim.evidence) in self.quotes


def add(
    db: Connection, decider: str, verdict: ChangeVerdict, passage: Claim, statement: Claim, *, shell_actor: str | None
) -> None:
    """Call it inside `changing_items`. `shell_actor` is who really decided, if they acted as the decider."""
    (document,), (message,) = (
        rows(db, "change_decisions.origin", rendition=claim.evidence.parsed_text) for claim in (passage, statement)
    )
    salt = secrets.token_bytes(16)
    row = {
        "document_id": document["id"],
        "message_id": message["id"],
        "passage": _hash(salt, passage.evidence),
        "quotes": [_hash(salt, quote) for quote in statement.quotes],
        "verdict": verdict,
        "decider": decider,
        "day": datetime.now(UTC).date(),
        "salt": salt,
    }
    shown, acting = [document["revision_id"], message["revision_id"]], {"as": decider} if shell_actor else {}
    entry = audit_log.record(
        db, shell_actor or decider, f"overtaken.{verdict}", shown=shown, review=_seal(row), **acting
    )
    run(db, "change_decisions.add", id=entry, **row)


def between(db: Connection, items: Collection[str], as_of: date | None) -> list[ChangeDecision]:
    """The decisions whose document and message are both among these items, oldest first."""
    return [ChangeDecision(**row) for row in rows(db, "change_decisions.between", items=list(items), as_of=as_of)]


def mark_pages_stale(db: Connection, units: Iterable[int]) -> None:
    run(db, "change_decisions.mark_stale", units=list(units))


def claim_ids(db: Connection, places: Collection[Reference]) -> list[str]:
    units, positions = [unit for unit, _ in places], [position for _, position in places]
    return column(db, "change_decisions.claim_ids", units=units, positions=positions)


def erase(db: Connection, items: list[int]) -> None:
    run(db, "change_decisions.erase", items=items)


def damage(stored: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Reports decisions that are missing, or no longer match the seal in their audit entry."""
    for row in stored:
        if row["salt"] is None:
            yield f"owner's decision {row['entry']} is missing"
        elif row["sealed"] != _seal(row):
            yield f"owner's decision {row['entry']} was changed"


def _hash(salt: bytes, evidence: Evidence) -> str:
    return hash_chain.seal(salt, {"quote": evidence.quote.split()}).hex()


def _seal(row: Mapping[str, Any]) -> str:
    facts = {name: row[name] for name in ("document_id", "message_id", "passage", "quotes", "verdict", "decider")}
    return hash_chain.seal(row["salt"], facts | {"day": row["day"].isoformat()}).hex()
