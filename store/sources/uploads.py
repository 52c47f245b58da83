"""Looks up documents that were uploaded or pushed."""

from dataclasses import dataclass

from store.db import Connection
from store.db.queries import first, value


@dataclass(frozen=True, kw_only=True)
class StoredUpload:
    key: str
    source: int
    principals: list[str]


def find(db: Connection, item: str) -> StoredUpload | None:
    """The upload with this public id, if an active source has it."""
    row = first(db, "uploads.find", item=item)
    return StoredUpload(**row) if row else None


def revision_number(db: Connection, source_id: int, item: str) -> int:
    return int(value(db, "uploads.revision_number", item=item, source=source_id))
