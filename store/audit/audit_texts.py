"""Logs what people read. The text of a question or title is stored apart, so that it can expire or be erased."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from store.audit import audit_log, hash_chain
from store.db import Connection
from store.db.queries import column, run, value


@dataclass(frozen=True, kw_only=True)
class ReadEvent:
    """One act of reading, such as a question, a search or a page view."""

    action: str
    shown: Collection[tuple[str, int]]  # items' ids, with the numbers of their revisions
    text: str | None = None
    parsed_texts: Collection[int] = ()  # all that the result was made from, shown or not
    details: Mapping[str, audit_log.Detail] = field(default_factory=dict)


def record(db: Connection, actor: str, read: ReadEvent) -> int | None:
    """Returns the entry's position if its text was stored.

    Call this first in its transaction: an erasure takes the chain's lock before any other, and so must this.
    """
    items, numbers = [item for item, _ in read.shown], [number for _, number in read.shown]
    shown = column(db, "audit_texts.revisions_named", items=items, numbers=numbers)
    parsed_texts = list(read.parsed_texts)
    audit_log.lock(db)
    if read.action in ("question", "page.read"):
        run(db, "audit_texts.count_uses", revisions=shown)
    if read.text is None or value(db, "audit_texts.any_erased", revisions=shown) or not none_erased(db, parsed_texts):
        audit_log.record(db, actor, read.action, shown=shown, **read.details)
        return None
    salt, text = secrets.token_bytes(16), read.text.replace("\0", "").encode(errors="replace").decode()
    position = audit_log.record(db, actor, read.action, shown=shown, seal=_seal(salt, text), **read.details)
    run(db, "audit_texts.add_text", id=position, salt=salt, text=text, shown=shown, renditions=parsed_texts)
    return position


def none_erased(db: Connection, parsed_texts: Iterable[int]) -> bool:
    """Whether all these parsed texts still exist. If so, none can be erased until the transaction ends."""
    return bool(value(db, "audit_texts.intact", renditions=list(parsed_texts)))


def expire(db: Connection, days: int) -> None:
    """Deletes the texts of entries older than this many days. The entries stay."""
    if through := value(db, "audit_texts.last_expired", days=days):
        with db.transaction():
            audit_log.record(db, "schedule", "text.expire", through=through, days=days)
            run(db, "audit_texts.drop_through", through=through)


def erase(db: Connection, actor: str, revisions: list[int], pattern: str | None, author_ids: list[str]) -> int:
    """Call it inside an erasure's transaction. Returns how many entries lost their text."""
    audit_log.lock(db)
    entries = column(db, "audit_texts.to_erase", revisions=revisions, pattern=pattern, author_ids=author_ids)
    erase_entries(db, actor, entries)
    return len(entries)


def erase_entries(db: Connection, actor: str, entries: list[int]) -> None:
    """Deletes the texts of these entries, and logs that it did."""
    if entries:
        audit_log.record(db, actor, "text.erase", entries=entries)
        run(db, "audit_texts.drop_texts", entries=entries)


def damage(db: Connection, texts: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Reports texts that no longer match their seals, and texts that are gone without an expiry or erasure."""
    for row in texts:
        if row["seal"] != _seal(row["salt"], row["text"]):
            yield f"the text of audit entry {row['id']} was changed"
    yield from (f"the text of audit entry {entry} is missing" for entry in column(db, "audit_texts.missing_texts"))


def _seal(salt: bytes, text: str) -> str:
    return hash_chain.seal(salt, {"text": text}).hex()
