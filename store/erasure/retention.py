"""Each source's retention period, and the items that have outlived it."""

from store.db import Connection
from store.db.queries import column, run


def set_days(db: Connection, source_id: int, days: int | None) -> None:
    run(db, "retention.set_days", source=source_id, days=days)


def expired_items(db: Connection) -> list[int]:
    return column(db, "retention.expired_items")
