"""Looks up what a correction bears on."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from schema.derived import Evidence
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import first, rows, value

_QUOTES = TypeAdapter(list[Evidence])


def current(db: Connection, reader: Reader, item: str) -> tuple[int, int] | None:
    """The item's unit and rendition, if the reader can read it."""
    row = first(db, "corrections.current", item=item, team=None, **reader.parameters)
    return (row["unit_id"], row["rendition_id"]) if row else None


def own_correction(db: Connection, item: str, correction: int) -> str | None:
    """The correction's public id, unless it belongs to a file that this item is only a copy of."""
    found: str | None = value(db, "corrections.own_correction", item=item, correction=correction)
    return found


def additions(db: Connection, items: Sequence[str]) -> list[tuple[str, list[Evidence]]]:
    """The accepted corrections of these items that superseded nothing: each one's item, and what it was about."""
    found = rows(db, "corrections.additions", items=list(items))
    return [(row["public_id"], _QUOTES.validate_python(row["citations"] or [])) for row in found]


def being_published(db: Connection, items: Sequence[str]) -> bool:
    """Whether a correction of one of these items was accepted, and waits for the compiler."""
    return bool(value(db, "corrections.being_published", items=list(items)))
