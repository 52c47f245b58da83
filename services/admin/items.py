"""Hides single items, gives them back, and explains who can read one."""

from services.admin.context import AdminContext
from services.sources import hide_items
from store.acl import access, explanation
from store.db import session


def hide(admin: AdminContext, *items: str) -> int:
    """Returns how many of the items are stored. The others are hidden when they arrive."""
    stored = sum(hide_items.hide(admin.db, admin.actor, item) for item in items)
    admin.queue_compile()
    return stored


def unhide(admin: AdminContext, item: str) -> None:
    """Gives a hidden item back to its readers, or releases a file that was held back."""
    hide_items.hide(admin.db, admin.actor, item, hidden=False)
    admin.queue_compile()


def explain_access(admin: AdminContext, item: str, email: str) -> explanation.Explanation:
    """Says whether a person can read an item, and why."""
    # One snapshot, so that the verdict and its reasons agree even during a sync.
    with admin.db.transaction():
        session.read_snapshot(admin.db)
        return explanation.explain(admin.db, admin.reader or access.unrestricted_reader(admin.db), item, email)
