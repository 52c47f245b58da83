"""The routes for the audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from api import downloads
from api.auth.bearer import Compliance
from schema.api.audit import AuditQuery, Checkpoint, Entries, ItemQuery, PagedAuditQuery, Uses
from services.admin import audit
from store.audit import checkpoints

router = APIRouter(prefix="/compliance", tags=["compliance"])


@router.get("/audit")
def entries(staff: Compliance, query: Annotated[PagedAuditQuery, Query()]) -> Entries:
    """Lists audit entries, newest first; questions and the names of what you cannot read need the audit grant."""
    return audit.entries(staff, query)


@router.get("/audit/export", response_class=Response)
def export(staff: Compliance, query: Annotated[AuditQuery, Query()]) -> Response:
    """Downloads all matching audit entries, as JSON Lines."""
    return downloads.json_lines("audit.jsonl", audit.export(staff, query))


@router.get("/uses")
def used(staff: Compliance, origin: Annotated[ItemQuery, Query()]) -> Uses:
    """Lists the current pages, saved answers, logged answers and exports that used an item or a source."""
    return audit.uses(staff, origin)


@router.post("/checkpoints")
def checkpoint(staff: Compliance) -> Checkpoint:
    """Signs a checkpoint of the raw history and the audit log, to keep elsewhere for `bible verify --checkpoint`."""
    return checkpoints.make(staff.db, staff.settings, staff.actor)
