"""The screens for the audit log."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInCompliance
from api.rest.compliance import audit
from api.web import rendering
from schema.api import audit as shapes
from services.audit import grant

router = APIRouter(prefix="/compliance")


@router.get("/audit")
def entries(request: Request, staff: SignedInCompliance, wanted: Annotated[shapes.Window, Query()]) -> Response:
    given = wanted.model_dump(exclude={"cursor", "limit"}, exclude_none=True)
    found, holders = audit.entries(staff, wanted), grant.holders(staff.db)
    return rendering.show(request, "audit.html", log=found, given=given, query=urlencode(given), holders=holders)


@router.get("/audit/export")
def export(staff: SignedInCompliance, wanted: Annotated[shapes.Filter, Query()]) -> Response:
    return audit.export(staff, wanted)


@router.get("/uses")
def used(request: Request, staff: SignedInCompliance, origin: Annotated[shapes.Origin, Query()]) -> Response:
    given = origin.model_dump(exclude_none=True)
    found = audit.used(staff, origin) if given else None
    return rendering.show(
        request, "uses.html", found=found, given=given, query=urlencode(given | {"action": "question"})
    )


@router.post("/checkpoints")
def checkpoint(staff: SignedInCompliance) -> Response:
    made = audit.checkpoint(staff)
    headers = {"Content-Disposition": f'attachment; filename="checkpoint-{made.audit.position}.json"'}
    return Response(made.model_dump_json(indent=2) + "\n", 200, headers, "application/json")
