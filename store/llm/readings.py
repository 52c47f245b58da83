"""Tracks which documents and threads the model has read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from schema.derived import Claim, Entity
from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import rows, run, value
from store.llm import links
from store.raw import kept_texts
from store.raw.kept_texts import KeptItem
from store.wiki.extractions import CLAIM


class UnreadUnit(NamedTuple):
    id: int
    acl: int
    channel: str | None


@dataclass(frozen=True, kw_only=True)
class StoredReading:
    claims: list[Claim]
    entities: list[Entity]
    vectors: dict[str, list[float]]  # by a claim's text


def unread(db: Connection, outbound: Outbound, reading: str, *, again: bool = False) -> list[UnreadUnit]:
    """The units that may be sent, and that the model and prompts with this fingerprint have not read.

    With `again`, those that version 0.1.0 read count too.
    """
    found = rows(db, "readings.unread", reading=reading, again=again, **outbound.parameters)
    return [UnreadUnit(**row) for row in found]


def unread_characters(db: Connection, outbound: Outbound, reading: str) -> int:
    return int(value(db, "readings.unread_size", reading=reading, **outbound.parameters))


def left_alone(db: Connection) -> list[KeptItem]:
    """The items on an earlier parser's text, and the first of each document and thread that version 0.1.0 read."""
    read = (KeptItem(**row) for row in rows(db, "readings.from_first_release"))
    found = {item.item: item for item in (*read, *kept_texts.listed(db))}
    return sorted(found.values(), key=lambda item: (item.kind, item.path))


def release(db: Connection, items: Collection[str] | None = None) -> None:
    """Lets the model read these again, or all that version 0.1.0 read."""
    run(db, "readings.release", items=None if items is None else list(items))


def count_approvals_at_stake(db: Connection) -> int:
    """The approved claims of the readings that have been released. A new reading words or files them differently."""
    return int(value(db, "readings.approvals_at_stake"))


def is_backlog_accepted(db: Connection) -> bool:
    return bool(value(db, "readings.is_backlog_accepted"))


def accept_backlog(db: Connection, accepted: bool) -> None:
    run(db, "readings.accept_backlog", accepted=accepted)


def read_units(db: Connection, parsed_texts: Iterable[int]) -> dict[int, frozenset[int]]:
    """The parsed texts of each unit that holds one of these, and has a model's subjects."""
    found = rows(db, "readings.with_entities", renditions=list(parsed_texts))
    return {row["unit_id"]: frozenset(row["parsed_texts"]) for row in found}


def load(db: Connection, unit: int) -> StoredReading:
    claims = [(CLAIM.validate_json(row["record"]), row["vector"]) for row in rows(db, "readings.claims", unit=unit)]
    return StoredReading(
        claims=[claim for claim, _ in claims],
        entities=list(links.entities(db, unit).values()),
        vectors={claim.text: vector for claim, vector in claims if vector},
    )


def still_sendable(db: Connection, outbound: Outbound, units: Collection[int]) -> bool:
    """Syncs go on while the model works, so a unit may have been deleted or restricted since it was listed."""
    return bool(value(db, "readings.still_sendable", units=list(units), **outbound.parameters))


def previous_text(db: Connection, item: int) -> str | None:
    """The text of the file's last revision before the current one."""
    text: str | None = value(db, "readings.previous_text", item=item)
    return text


def mark_read(db: Connection, unit: int, reading: str, *, linkable: bool) -> None:
    run(db, "readings.mark_read", unit=unit, reading=reading, linkable=linkable)


def set_last_error(db: Connection, unit: int, reason: str) -> None:
    run(db, "readings.set_last_error", unit=unit, reason=reason)
