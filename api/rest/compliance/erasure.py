"""Erasure, retention and legal holds, for compliance staff and admins."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from api.auth.bearer import Compliance
from schema.api import erasure
from schema.api.responses import Name
from services.audit import grant
from services.erasure import erasures, legal_holds, targets
from services.sources import folders

router = APIRouter(prefix="/compliance", tags=["compliance"])
Number = Annotated[int, Path(ge=0, lt=2**63)]


@router.post("/matches")
def preview(staff: Compliance, body: erasure.Target) -> erasure.ErasurePreview:
    """What an erasure would take. A search by author or mentions covers what you can read, or with the grant all."""
    return erasures.preview(staff.db, body, grant.viewer(staff.db, staff.reader, "erasure.preview"))


@router.post("/matches/export", response_class=Response)
def export(staff: Compliance, body: erasure.Target) -> Response:
    """All the matching items, as JSON Lines."""
    viewer = grant.viewer(staff.db, staff.reader, "erasure.export")
    matched = erasures.described(staff.db, body, targets.find(staff.db, body, viewer), viewer)
    headers = {"Content-Disposition": 'attachment; filename="matches.jsonl"'}
    return Response("".join(each.model_dump_json() + "\n" for each in matched), 200, headers, "application/jsonl")


@router.post("/erasures", status_code=202)
def erase(staff: Compliance, body: erasure.Order) -> erasure.Receipt:
    """Erases what a preview showed. Readers lose it at once; a worker then rewrites pages and repos.

    `complete` is false after a search by author or mentions without the audit grant.
    """
    viewer = grant.viewer(staff.db, staff.reader, "erasure")
    identifier = erasures.erase(staff.db, staff.actor, body, viewer)
    staff.recompile()
    return receipt(staff, identifier)


@router.post("/purges", status_code=202)
def purge(staff: Compliance, body: erasure.Purge) -> erasure.Receipt:
    """Takes the text that was edited out of an item, or a deleted item, out of git history now."""
    identifier = erasures.purge(staff.db, staff.actor, body)
    staff.recompile()
    return receipt(staff, identifier)


@router.get("/erasures")
def receipts(staff: Compliance) -> erasure.Receipts:
    """The latest 200 receipts."""
    return erasure.Receipts(
        erasures=erasures.receipts(staff.db, None, grant.viewer(staff.db, staff.reader, "erasure.receipts"))
    )


@router.get("/erasures/{number}")
def receipt(staff: Compliance, number: Number) -> erasure.Receipt:
    """One receipt."""
    return erasures.receipts(staff.db, number, grant.viewer(staff.db, staff.reader, "erasure.receipts"))[0]


@router.get("/holds")
def list_holds(staff: Compliance) -> erasure.Holds:
    """The legal holds in force."""
    return erasure.Holds(holds=legal_holds.listed(staff.db))


@router.post("/holds", status_code=201)
def place(staff: Compliance, body: erasure.NewHold) -> erasure.Hold:
    """Keeps what matches, now and later, from erasure, retention and purging."""
    return legal_holds.place(staff.db, staff.actor, body)


@router.delete("/holds/{number}", status_code=204)
def release(staff: Compliance, number: Number) -> None:
    """Ends a hold."""
    legal_holds.release(staff.db, staff.actor, number)


@router.put("/retention/{source}", status_code=204)
def retain(staff: Compliance, source: Name, body: erasure.Retention) -> None:
    """From the next night on, erases a source's messages, and its deleted files, after so many days."""
    erasures.retain(staff.db, staff.actor, folders.find(staff.db, source), body.days)
