"""Reads the audit log with one person's rights."""

from collections.abc import Iterator

from schema.api.audit import AuditQuery, Entries, ItemQuery, PagedAuditQuery, Uses
from services.admin.context import AdminContext
from services.audit import item_uses
from services.audit.read_log import AuditLogReader
from store.audit import audit_log


def entries(staff: AdminContext, query: PagedAuditQuery) -> Entries:
    return AuditLogReader(staff.db, staff.viewer("audit.list"), query).window(query.cursor, query.limit)


def export(staff: AdminContext, query: AuditQuery) -> Iterator[str]:
    """All matching entries, as JSON Lines."""
    log = AuditLogReader(staff.db, staff.viewer("audit.export"), query)
    if not staff.is_shell:  # the shell's export was recorded just now, as a use of the audit grant
        audit_log.record(staff.db, staff.actor, "audit.export")
    return log.lines()


def uses(staff: AdminContext, origin: ItemQuery) -> Uses:
    """The pages, answers and exports that used an item or a source."""
    return item_uses.find(staff.db, staff.viewer("audit.uses"), origin)
