"""Takes single items out of pages, search and answers, whatever their sources say."""

import re

from jobs.redaction import Redaction
from schema.admin import Hidden
from schema.errors import NotFoundError, UsageError
from store import audit, held_back, settling, slack_copies
from store.access import Reader
from store.database import changing_items
from store.queries import Connection, column, rows, run


def hide(db: Connection, actor: str, item: str, *, hidden: bool = True) -> bool:
    """Returns whether the item is stored. One that only a preview has shown is hidden when it arrives."""
    if not re.fullmatch(r"[0-9a-f]{32}", item):
        raise UsageError(f"{item!r} is not an item's id. Take the 32 characters from a citation or a preview.")
    with changing_items(db):
        ids = [item, *slack_copies.public_ids(db, item)]
        changed = [one for one in ids if run(db, "sources.hide" if hidden else "sources.unhide", item=one)]
        for one in changed:
            audit.record(db, actor, "item.hide" if hidden else "item.show", item=one)
        if not changed and not hidden:
            if not held_back.release(db, item):
                raise NotFoundError("No item with that id is hidden or held back.")
            audit.record(db, actor, "item.release", item=item)
        stored = column(db, "intake.named", ids=ids)
        settling.settle(db, stored)
    return bool(stored)


def listed(db: Connection, viewer: Reader | None) -> list[Hidden]:
    """What an admin has hidden, and what is held back until one releases it."""
    found = [*rows(db, "sources.hidden"), *rows(db, "held_back.listed")]
    redaction = Redaction(db, viewer, (row["audience"] for row in found))
    return [
        Hidden(
            id=row["id"],
            at=row["at"],
            path=redaction.name(row["path"] or "", row["audience"]) or None,
            held_back=row.get("reason"),
        )
        for row in sorted(found, key=lambda row: (row["at"], row["id"]))
    ]
