"""The screens for erasure, retention and legal holds."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from api.routes import erasure as routes
from api.web import pages
from api.web.visitor import SignedInCompliance
from jobs.erasure import holds, orders
from schema import erasure as shapes
from schema.errors import UsageError, parsed
from schema.replies import Name
from store import sources

router = APIRouter(prefix="/compliance")
Typed = Annotated[str, Form()]


def _target(
    by: Annotated[Literal["items", "source", "author", "mentions"], Form()], what: Typed = ""
) -> dict[str, Any]:
    lines = [line.strip() for line in what.splitlines() if line.strip()]
    return {"by": by, "what": what, "fields": {by: lines if by in ("items", "mentions") else " ".join(lines)}}


Chosen = Annotated[dict[str, Any], Depends(_target)]


@router.get("")
def overview(request: Request, staff: SignedInCompliance) -> Response:
    return _overview(request, staff, {"by": "items", "what": ""})


@router.post("/matches")
def preview(request: Request, staff: SignedInCompliance, chosen: Chosen) -> Response:
    try:
        seen = routes.preview(staff, parsed(shapes.Target, **chosen["fields"]))
    except UsageError as error:
        return _overview(request, staff, chosen, str(error))
    return pages.show(request, "matches.html", seen=seen, chosen=chosen, incomplete=shapes.INCOMPLETE)


@router.post("/matches/export")
def export(staff: SignedInCompliance, chosen: Chosen) -> Response:
    return routes.export(staff, parsed(shapes.Target, **chosen["fields"]))


@router.post("/erasures")
def erase(staff: SignedInCompliance, chosen: Chosen, reason: Typed = "", confirm: Typed = "") -> Response:
    receipt = routes.erase(staff, parsed(shapes.Order, target=chosen["fields"], reason=reason, confirm=confirm))
    return pages.redirect(f"/compliance/erasures/{receipt.id}")


@router.post("/purges")
def purge(staff: SignedInCompliance, what: Typed = "", reason: Typed = "") -> Response:
    receipt = routes.purge(staff, parsed(shapes.Purge, item=what, reason=reason))
    return pages.redirect(f"/compliance/erasures/{receipt.id}")


@router.get("/erasures/{number}")
def receipt(request: Request, staff: SignedInCompliance, number: routes.Number) -> Response:
    return pages.show(request, "receipt.html", receipt=routes.receipt(staff, number), incomplete=shapes.INCOMPLETE)


@router.post("/holds")
def place(staff: SignedInCompliance, chosen: Chosen, reason: Typed = "") -> Response:
    placed = routes.place(staff, parsed(shapes.NewHold, target=chosen["fields"], reason=reason))
    return pages.redirect("/compliance", f"Hold {placed.id} is in force.")


@router.post("/holds/{number}/release")
def release(staff: SignedInCompliance, number: routes.Number) -> Response:
    routes.release(staff, number)
    return pages.redirect("/compliance", f"Hold {number} is released.")


@router.post("/retention/{source}")
def retain(staff: SignedInCompliance, source: Name, days: Typed = "") -> Response:
    routes.retain(staff, source, parsed(shapes.Retention, days=days.strip() or None))
    return pages.redirect("/compliance", "The period is saved.")


def _overview(request: Request, staff: SignedInCompliance, chosen: dict[str, Any], problem: str = "") -> Response:
    listed = {
        "holds": holds.listed(staff.db),
        "receipts": orders.receipts(staff.db),
        "sources": sources.active(staff.db),
    }
    return pages.show(
        request, "compliance.html", status=422 if problem else 200, chosen=chosen, problem=problem, **listed
    )
