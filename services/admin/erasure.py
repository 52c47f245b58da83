"""Previews, exports, erases and purges items with one person's rights."""

from collections.abc import Iterator

from schema.api.erasure import ErasurePreview, Order, Purge, Receipt, Target
from schema.progress import SILENT, Progress
from services.admin.context import AdminContext
from services.erasure import cleanup, erasures, targets
from store.db import session


def preview(staff: AdminContext, target: Target, *, audited: bool = True) -> ErasurePreview:
    """Shows what an erasure would remove. A command that has just exported the matches needs no second audit entry."""
    viewer = staff.viewer("erasure.preview", audit_shell=audited)
    with staff.db.transaction():
        session.read_snapshot(staff.db)
        return erasures.preview(staff.db, target, viewer)


def export_matches(staff: AdminContext, target: Target) -> Iterator[str]:
    """All matching items, as JSON Lines."""
    viewer = staff.viewer("erasure.export")
    matches = erasures.describe_matches(staff.db, target, targets.find(staff.db, target, viewer), viewer)
    return (match.model_dump_json() + "\n" for match in matches)


def erase(staff: AdminContext, order: Order, progress: Progress = SILENT) -> Receipt:
    viewer = staff.viewer("erasure", audit_shell=False)
    return _finish(staff, erasures.erase(staff.db, staff.actor, order, viewer), progress)


def purge(staff: AdminContext, order: Purge, progress: Progress = SILENT) -> Receipt:
    """Removes an item's earlier text from git history."""
    return _finish(staff, erasures.purge(staff.db, staff.actor, order), progress)


def receipts(staff: AdminContext, number: int | None = None) -> list[Receipt]:
    """The latest receipts, or only the one with this number."""
    return erasures.receipts(staff.db, number, staff.viewer("erasure.receipts", audit_shell=False))


def _finish(staff: AdminContext, number: int, progress: Progress) -> Receipt:
    """A command cleans the pages and repos before it returns. A request leaves that to a worker."""
    if staff.is_shell:
        return cleanup.finish_now(staff.store, number, progress)
    staff.queue_compile()
    return receipts(staff, number)[0]
