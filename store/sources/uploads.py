"""Looks up documents that were uploaded or pushed."""

from dataclasses import dataclass

from store.db import Connection
from store.db.queries import rows, value
from store.raw import item_lookup


@dataclass(frozen=True, kw_only=True)
class StoredUpload:
    key: str
    source: int
    principals: list[str]


def find(db: Connection, item: str) -> StoredUpload | None:
    """The upload with this public id, if an active source has it."""
    return next(iter(among(db, item_lookup.by_public_ids(db, [item]))), None)


def with_members(db: Connection, item: str) -> list[StoredUpload]:
    """The upload with this public id, or the members of the zip or mailbox that has it."""
    return among(db, item_lookup.by_public_ids(db, [item])) or among(db, item_lookup.members(db, item))


def among(db: Connection, items: list[int]) -> list[StoredUpload]:
    return [StoredUpload(**row) for row in rows(db, "uploads.among", items=items)]


def revision_number(db: Connection, source_id: int, items: list[str]) -> int:
    """The highest number among the current revisions of these items."""
    return int(value(db, "uploads.revision_number", items=items, source=source_id))
