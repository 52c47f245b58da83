"""Tracks which documents and threads the model has read."""

from collections.abc import Collection

from store.acl.access import Outbound
from store.db import Connection
from store.db.queries import column, run, value


def unread(db: Connection, outbound: Outbound, reading: str) -> list[int]:
    """The units that may be sent, and that the model and prompts with this fingerprint have not read."""
    return column(db, "readings.unread", reading=reading, **outbound.parameters)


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
