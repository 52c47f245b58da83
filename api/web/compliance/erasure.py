"""The screens for erasure, retention and legal holds."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from api import downloads
from api.auth.sessions import SignedInCompliance
from api.parameters import RowId
from api.web import rendering
from api.web.forms import FormText
from schema.api.erasure import INCOMPLETE, NewHold, Order, Purge, Retention, Target
from schema.api.responses import Name
from schema.errors import UsageError, validated
from services.admin import erasure
from services.admin.context import AdminContext
from services.erasure import erasures, legal_holds
from services.sources import folders
from store.sources import sources

router = APIRouter(prefix="/compliance")


@dataclass(frozen=True)
class ItemSearch:
    """The two form fields that choose the items to erase or hold."""

    by: Annotated[Literal["items", "source", "author", "mentions"], Form()]
    what: FormText = ""

    @property
    def target(self) -> dict[str, str | list[str]]:
        """The fields of a `Target`."""
        lines = [line.strip() for line in self.what.splitlines() if line.strip()]
        return {self.by: lines if self.by in ("items", "mentions") else " ".join(lines)}


Search = Annotated[ItemSearch, Depends()]


@router.get("")
def overview(request: Request, staff: SignedInCompliance) -> Response:
    return _overview(request, staff, ItemSearch("items"))


@router.post("/matches")
def preview(request: Request, staff: SignedInCompliance, search: Search) -> Response:
    try:
        matches = erasure.preview(staff, validated(Target, **search.target))
    except UsageError as error:
        return _overview(request, staff, search, str(error))
    return rendering.show(request, "matches.html", preview=matches, search=search, incomplete=INCOMPLETE)


@router.post("/matches/export")
def export(staff: SignedInCompliance, search: Search) -> Response:
    return downloads.json_lines("matches.jsonl", erasure.export_matches(staff, validated(Target, **search.target)))


@router.post("/erasures")
def erase(staff: SignedInCompliance, search: Search, reason: FormText = "", confirm: FormText = "") -> Response:
    receipt = erasure.erase(staff, validated(Order, target=search.target, reason=reason, confirm=confirm))
    return rendering.redirect(f"/compliance/erasures/{receipt.id}")


@router.post("/purges")
def purge(staff: SignedInCompliance, what: FormText = "", reason: FormText = "") -> Response:
    receipt = erasure.purge(staff, validated(Purge, item=what, reason=reason))
    return rendering.redirect(f"/compliance/erasures/{receipt.id}")


@router.get("/erasures/{number}")
def receipt(request: Request, staff: SignedInCompliance, number: RowId) -> Response:
    return rendering.show(request, "receipt.html", receipt=erasure.receipts(staff, number)[0], incomplete=INCOMPLETE)


@router.post("/holds")
def place(staff: SignedInCompliance, search: Search, reason: FormText = "") -> Response:
    placed = legal_holds.place(staff.db, staff.actor, validated(NewHold, target=search.target, reason=reason))
    return rendering.redirect("/compliance", f"Hold {placed.id} is in force.")


@router.post("/holds/{number}/release")
def release(staff: SignedInCompliance, number: RowId) -> Response:
    legal_holds.release(staff.db, staff.actor, number)
    return rendering.redirect("/compliance", f"Hold {number} is released.")


@router.post("/retention/{source}")
def retain(staff: SignedInCompliance, source: Name, days: FormText = "") -> Response:
    retention = validated(Retention, days=days.strip() or None)
    erasures.set_retention(staff.db, staff.actor, folders.find(staff.db, source), retention.days)
    return rendering.redirect("/compliance", "The retention period is saved.")


def _overview(request: Request, staff: AdminContext, search: ItemSearch, problem: str = "") -> Response:
    return rendering.show(
        request,
        "compliance.html",
        status=422 if problem else 200,
        search=search,
        problem=problem,
        holds=legal_holds.in_force(staff.db),
        receipts=erasures.receipts(staff.db),
        sources=sources.active(staff.db),
    )
