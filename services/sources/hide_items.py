"""Takes single items out of pages, search and answers, whatever their sources say."""

import re

from schema.api.admin import Hidden
from schema.errors import NotFoundError, UsageError
from services.visible_names import VisibleNames
from store.acl import held_back
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run
from store.raw import current_revisions, slack_copies


def hide(db: Connection, actor: str, item: str, *, hidden: bool = True) -> bool:
    """Returns whether the item is stored. One that only a preview has shown is hidden when it arrives."""
    if not re.fullmatch(r"[0-9a-f]{32}", item):
        raise UsageError(f"{item!r} is not an item's id. Take the 32 characters from a citation or a preview.")
    with changing_items(db):
        ids = [item, *slack_copies.public_ids(db, item)]
        changed = [one for one in ids if run(db, "hidden_items.hide" if hidden else "hidden_items.unhide", item=one)]
        for one in changed:
            audit_log.record(db, actor, "item.hide" if hidden else "item.show", item=one)
        if not changed and not hidden:
            if not held_back.release(db, item):
                raise NotFoundError("No item with that id is hidden or held back.")
            audit_log.record(db, actor, "item.release", item=item)
        stored = column(db, "slack_copies.named", ids=ids)
        current_revisions.settle(db, stored)
    return bool(stored)


def listed(db: Connection, viewer: Reader | None) -> list[Hidden]:
    """What an admin has hidden, and what is held back until one releases it."""
    found = [*rows(db, "hidden_items.hidden"), *rows(db, "held_back.listed")]
    redaction = VisibleNames(db, viewer, (row["audience"] for row in found))
    return [
        Hidden(
            id=row["id"],
            at=row["at"],
            path=redaction.name(row["path"] or "", row["audience"]) or None,
            held_back=row.get("reason"),
        )
        for row in sorted(found, key=lambda row: (row["at"], row["id"]))
    ]
