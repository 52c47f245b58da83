"""The routes for erasure, retention and legal holds."""

from fastapi import APIRouter, Response

from api import downloads
from api.auth.bearer import Compliance
from api.parameters import RowId
from schema.api.erasure import ErasurePreview, Hold, Holds, NewHold, Order, Purge, Receipt, Receipts, Retention, Target
from schema.api.responses import Name
from services.admin import erasure
from services.erasure import erasures, legal_holds
from services.sources import folders

router = APIRouter(prefix="/compliance", tags=["compliance"])


@router.post("/matches")
def preview(staff: Compliance, body: Target) -> ErasurePreview:
    """Shows what an erasure would remove; without the audit grant, a search covers only what you can read."""
    return erasure.preview(staff, body)


@router.post("/matches/export", response_class=Response)
def export(staff: Compliance, body: Target) -> Response:
    """Downloads all matching items, as JSON Lines."""
    return downloads.json_lines("matches.jsonl", erasure.export_matches(staff, body))


@router.post("/erasures", status_code=202)
def erase(staff: Compliance, body: Order) -> Receipt:
    """Erases what a preview showed, which readers lose at once while a worker rewrites the pages and repos.

    `complete` is false after a search by author or mentions without the audit grant.
    """
    return erasure.erase(staff, body)


@router.post("/purges", status_code=202)
def purge(staff: Compliance, body: Purge) -> Receipt:
    """Removes from git history the text that was edited out of an item, or all the text of a deleted item."""
    return erasure.purge(staff, body)


@router.get("/erasures")
def receipts(staff: Compliance) -> Receipts:
    """Lists the receipts of the latest 200 erasures and purges."""
    return Receipts(erasures=erasure.receipts(staff))


@router.get("/erasures/{number}")
def receipt(staff: Compliance, number: RowId) -> Receipt:
    """Returns the receipt of one erasure or purge."""
    return erasure.receipts(staff, number)[0]


@router.get("/holds")
def list_holds(staff: Compliance) -> Holds:
    """Lists the legal holds that are in force."""
    return Holds(holds=legal_holds.in_force(staff.db))


@router.post("/holds", status_code=201)
def place(staff: Compliance, body: NewHold) -> Hold:
    """Places a legal hold, which protects the items that match, now or later, from erasure, retention and purging."""
    return legal_holds.place(staff.db, staff.actor, body)


@router.delete("/holds/{number}", status_code=204)
def release(staff: Compliance, number: RowId) -> None:
    """Releases a legal hold."""
    legal_holds.release(staff.db, staff.actor, number)


@router.put("/retention/{source}", status_code=204)
def retain(staff: Compliance, source: Name, body: Retention) -> None:
    """Sets how many days a source's messages and deleted files are kept, starting with the next nightly run."""
    erasures.set_retention(staff.db, staff.actor, folders.find(staff.db, source), body.days)
