"""The items that an admin has hidden from everyone."""

from dataclasses import dataclass
from datetime import datetime

from store.db import Connection
from store.db.queries import column, rows, run


@dataclass(frozen=True, kw_only=True)
class WithheldItem:
    """An item that is hidden or held back."""

    id: str
    at: datetime
    path: str | None  # None while no source has the item
    acl: str | None
    reason: str | None  # why it is held back; None if an admin hid it


def set_hidden(db: Connection, item: str, hidden: bool) -> bool:
    """Returns whether that is a change. It takes effect when the item's current revision is next resolved."""
    return run(db, "hidden_items.hide" if hidden else "hidden_items.unhide", item=item) > 0


def public_ids(db: Connection) -> set[str]:
    return set(column(db, "hidden_items.hidden"))


def hidden_and_held_back(db: Connection) -> list[WithheldItem]:
    """Lists both kinds, the oldest first."""
    found = [*rows(db, "hidden_items.hidden"), *rows(db, "held_back.listed")]
    return [
        WithheldItem(id=row["id"], at=row["at"], path=row["path"], acl=row["audience"], reason=row.get("reason"))
        for row in sorted(found, key=lambda row: (row["at"], row["id"]))
    ]
