"""Hides single items from pages, search and answers, whatever their permissions at the source."""

import re

from schema.api.admin import Hidden
from schema.errors import NotFoundError, UsageError
from services.visible_names import VisibleNames
from store.acl import held_back, hidden_items
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.raw import current_revisions, item_lookup, slack_copies


def hide(db: Connection, actor: str, item: str, *, hidden: bool = True) -> bool:
    """Hides, unhides or releases an item. Returns whether it is stored; if not, it is hidden when it arrives."""
    if not re.fullmatch(r"[0-9a-f]{32}", item):
        raise UsageError(f"{item!r} is not an item's id. Take the 32 characters from a citation or a preview.")
    with changing_items(db):
        ids = [item, *slack_copies.public_ids(db, item), *item_lookup.public_ids(db, item_lookup.members(db, item))]
        changed = [public_id for public_id in ids if hidden_items.set_hidden(db, public_id, hidden)]
        for public_id in changed:
            audit_log.record(db, actor, "item.hide" if hidden else "item.show", item=public_id)
        if not changed and not hidden:
            if not held_back.release(db, item):
                raise NotFoundError("No item with that id is hidden or held back.")
            audit_log.record(db, actor, "item.release", item=item)
        stored = item_lookup.by_public_ids(db, ids)
        current_revisions.resolve(db, stored)
    return bool(stored)


def hidden_and_held_back(db: Connection, viewer: Reader | None) -> list[Hidden]:
    """What an admin has hidden, and what is held back until one releases it."""
    items = hidden_items.hidden_and_held_back(db)
    names = VisibleNames(db, viewer, (item.acl for item in items))
    return [
        Hidden(id=item.id, at=item.at, path=names.name(item.path or "", item.acl) or None, held_back=item.reason)
        for item in items
    ]
