"""The screens for erasure, retention and legal holds."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from api.auth.sessions import SignedInCompliance
from api.rest.compliance import erasure
from api.web import rendering
from schema.api import erasure as shapes
from schema.api.responses import Name
from schema.errors import UsageError, parsed
from services.erasure import erasures, legal_holds
from store.sources import sources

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
        seen = erasure.preview(staff, parsed(shapes.Target, **chosen["fields"]))
    except UsageError as error:
        return _overview(request, staff, chosen, str(error))
    return rendering.show(request, "matches.html", seen=seen, chosen=chosen, incomplete=shapes.INCOMPLETE)


@router.post("/matches/export")
def export(staff: SignedInCompliance, chosen: Chosen) -> Response:
    return erasure.export(staff, parsed(shapes.Target, **chosen["fields"]))


@router.post("/erasures")
def erase(staff: SignedInCompliance, chosen: Chosen, reason: Typed = "", confirm: Typed = "") -> Response:
    receipt = erasure.erase(staff, parsed(shapes.Order, target=chosen["fields"], reason=reason, confirm=confirm))
    return rendering.redirect(f"/compliance/erasures/{receipt.id}")


@router.post("/purges")
def purge(staff: SignedInCompliance, what: Typed = "", reason: Typed = "") -> Response:
    receipt = erasure.purge(staff, parsed(shapes.Purge, item=what, reason=reason))
    return rendering.redirect(f"/compliance/erasures/{receipt.id}")


@router.get("/erasures/{number}")
def receipt(request: Request, staff: SignedInCompliance, number: erasure.Number) -> Response:
    return rendering.show(request, "receipt.html", receipt=erasure.receipt(staff, number), incomplete=shapes.INCOMPLETE)


@router.post("/holds")
def place(staff: SignedInCompliance, chosen: Chosen, reason: Typed = "") -> Response:
    placed = erasure.place(staff, parsed(shapes.NewHold, target=chosen["fields"], reason=reason))
    return rendering.redirect("/compliance", f"Hold {placed.id} is in force.")


@router.post("/holds/{number}/release")
def release(staff: SignedInCompliance, number: erasure.Number) -> Response:
    erasure.release(staff, number)
    return rendering.redirect("/compliance", f"Hold {number} is released.")


@router.post("/retention/{source}")
def retain(staff: SignedInCompliance, source: Name, days: Typed = "") -> Response:
    erasure.retain(staff, source, parsed(shapes.Retention, days=days.strip() or None))
    return rendering.redirect("/compliance", "The period is saved.")


def _overview(request: Request, staff: SignedInCompliance, chosen: dict[str, Any], problem: str = "") -> Response:
    listed = {
        "holds": legal_holds.listed(staff.db),
        "receipts": erasures.receipts(staff.db),
        "sources": sources.active(staff.db),
    }
    return rendering.show(
        request, "compliance.html", status=422 if problem else 200, chosen=chosen, problem=problem, **listed
    )
