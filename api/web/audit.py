"""The screens for the audit log."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from api.routes import audit as routes
from api.web import pages
from api.web.visitor import SignedInCompliance
from jobs.audit import grant
from schema import audit as shapes

router = APIRouter(prefix="/compliance")


@router.get("/audit")
def entries(request: Request, staff: SignedInCompliance, wanted: Annotated[shapes.Window, Query()]) -> Response:
    given = wanted.model_dump(exclude={"cursor", "limit"}, exclude_none=True)
    found, holders = routes.entries(staff, wanted), grant.holders(staff.db)
    return pages.show(request, "audit.html", log=found, given=given, query=urlencode(given), holders=holders)


@router.get("/audit/export")
def export(staff: SignedInCompliance, wanted: Annotated[shapes.Filter, Query()]) -> Response:
    return routes.export(staff, wanted)


@router.get("/uses")
def used(request: Request, staff: SignedInCompliance, origin: Annotated[shapes.Origin, Query()]) -> Response:
    given = origin.model_dump(exclude_none=True)
    found = routes.used(staff, origin) if given else None
    return pages.show(request, "uses.html", found=found, given=given, query=urlencode(given | {"action": "question"}))


@router.post("/checkpoints")
def checkpoint(staff: SignedInCompliance) -> Response:
    made = routes.checkpoint(staff)
    headers = {"Content-Disposition": f'attachment; filename="checkpoint-{made.audit.position}.json"'}
    return Response(made.model_dump_json(indent=2) + "\n", 200, headers, "application/json")
