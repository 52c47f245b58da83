"""Items that are in no wiki: those that were skipped, and those that an admin hid."""

import re

from fastapi import APIRouter, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import REFUSALS, PageNumber, page_of, show
from schema.api.responses import Name
from schema.errors import UsageError
from services.sources import hide_items
from services.sources.source_status import source_status
from store.sources import sources
from text.plurals import counted

router = APIRouter()


def item_id(text: str) -> str:
    if match := re.fullmatch(r"(?:\S*/(?:source|items)/)?([0-9a-f]{32})(?:[/?#]\S*)?", text.strip().lower()):
        return match[1]
    raise UsageError("That is not an item's id or link. Open a citation, and copy the address that has /source/ in it.")


@router.get("/skipped")
def skipped(request: Request, admin: SignedInAdmin, source: Name = "", page: PageNumber = 1) -> Response:
    active = sources.active(admin.db)
    statuses = [source_status(admin.db, each, admin.reader) for each in active if source in ("", str(each.id))]
    skips = sorted(((each, skip) for each in statuses for skip in each.skipped), key=lambda pair: not pair[1].missed)
    choices = [(str(each.id), each.name) for each in active]
    return show(request, "skipped", page=page_of(skips, page), choices=choices, typed=Fields({"source": source}))


@router.get("/hidden")
def hidden(request: Request, admin: SignedInAdmin, page: PageNumber = 1) -> Response:
    return _hidden(request, admin, page, Fields())


@router.post("/hidden")
def hide(request: Request, admin: SignedInAdmin, sent: Sent) -> Response:
    back = f"/admin/sources/{sent['source']}" if re.fullmatch(r"[0-9]+", sent["source"]) else "/admin/hidden"
    try:
        items = {item_id(each) for each in sent.every("item")}
    except REFUSALS as error:
        return _hidden(request, admin, 1, sent, error)
    for item in items:
        hide_items.hide(admin.db, admin.actor, item)
    admin.recompile()
    return rendering.redirect(back, f"{counted(len(items), 'item')} hidden." if items else "Nothing was ticked.")


@router.post("/hidden/{item}/restore")
def restore(request: Request, admin: SignedInAdmin, item: Name) -> Response:
    try:
        hide_items.hide(admin.db, admin.actor, item, hidden=False)
    except REFUSALS as error:
        return _hidden(request, admin, 1, Fields(), error)
    admin.recompile()
    return rendering.redirect("/admin/hidden", "Its readers get it back once it is indexed again.")


def _hidden(
    request: Request, admin: AdminContext, page: int, typed: Fields, error: Exception | None = None
) -> Response:
    newest_first = hide_items.listed(admin.db, admin.reader)[::-1]
    return show(request, "hidden", page=page_of(newest_first, page), typed=typed, error=error)
