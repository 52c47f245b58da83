"""The screens for the audit log."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from api import downloads
from api.auth.sessions import SignedInCompliance
from api.web import rendering
from schema.api.audit import AuditQuery, ItemQuery, PagedAuditQuery
from services.admin import audit
from services.audit import grant
from store.audit import checkpoints

router = APIRouter(prefix="/compliance")


@router.get("/audit")
def entries(request: Request, staff: SignedInCompliance, query: Annotated[PagedAuditQuery, Query()]) -> Response:
    filters = query.model_dump(exclude={"cursor", "limit"}, exclude_none=True)
    log, holders = audit.entries(staff, query), grant.grantees(staff.db)
    return rendering.show(request, "audit.html", log=log, filters=filters, query=urlencode(filters), holders=holders)


@router.get("/audit/export")
def export(staff: SignedInCompliance, query: Annotated[AuditQuery, Query()]) -> Response:
    return downloads.json_lines("audit.jsonl", audit.export(staff, query))


@router.get("/uses")
def used(request: Request, staff: SignedInCompliance, origin: Annotated[ItemQuery, Query()]) -> Response:
    filters = origin.model_dump(exclude_none=True)
    found = audit.uses(staff, origin) if filters else None
    query = urlencode(filters | {"action": "question"})
    return rendering.show(request, "uses.html", found=found, filters=filters, query=query)


@router.post("/checkpoints")
def checkpoint(staff: SignedInCompliance) -> Response:
    signed = checkpoints.make(staff.db, staff.settings, staff.actor)
    headers = {"Content-Disposition": f'attachment; filename="checkpoint-{signed.audit.position}.json"'}
    return Response(signed.model_dump_json(indent=2) + "\n", 200, headers, "application/json")
