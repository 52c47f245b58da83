"""The screens for items that are in no wiki, because they were skipped or hidden."""

import re

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import FORM_ERRORS, PageNumber, paginate, show
from api.web.forms import FormFields, SubmittedForm
from schema.api.responses import Name
from schema.errors import UsageError
from services.admin import items
from services.admin.context import AdminContext
from services.sources import hide_items
from services.sources.source_status import source_status
from store.sources import sources
from text.plurals import counted

router = APIRouter()


def item_id(text: str) -> str:
    """The item's id in what an admin pasted, which may be the id itself or a citation's link."""
    if match := re.fullmatch(r"(?:\S*/(?:source|items)/)?([0-9a-f]{32})(?:[/?#]\S*)?", text.strip().lower()):
        return match[1]
    raise UsageError("That is not an item's id or link. Open a citation, and copy the address that has /source/ in it.")


@router.get("/skipped")
def skipped(request: Request, admin: SignedInAdmin, source: Name = "", page: PageNumber = 1) -> Response:
    active = {str(known.id): known for known in sources.active(admin.db)}
    statuses = [source_status(admin.db, active[key], admin.reader) for key in active if source in ("", key)]
    skips = sorted(
        ((status, skip) for status in statuses for skip in status.skipped), key=lambda row: not row[1].missed
    )
    choices = [(key, known.name) for key, known in active.items()]
    return show(request, "skipped", page=paginate(skips, page), choices=choices, form=FormFields({"source": source}))


@router.get("/hidden")
def hidden(request: Request, admin: SignedInAdmin, page: PageNumber = 1) -> Response:
    return _hidden_screen(request, admin, page, FormFields())


@router.post("/hidden")
def hide(request: Request, admin: SignedInAdmin, form: SubmittedForm) -> Response:
    back = f"/admin/sources/{form['source']}" if re.fullmatch(r"[0-9]+", form["source"]) else "/admin/hidden"
    try:
        ids = {item_id(text) for text in form.every("item")}
    except FORM_ERRORS as error:
        return _hidden_screen(request, admin, 1, form, error)
    items.hide(admin, *ids)
    return rendering.redirect(back, f"{counted(len(ids), 'item')} hidden." if ids else "Nothing was selected.")


@router.post("/hidden/{item}/restore")
def restore(request: Request, admin: SignedInAdmin, item: Name) -> Response:
    try:
        items.unhide(admin, item)
    except FORM_ERRORS as error:
        return _hidden_screen(request, admin, 1, FormFields(), error)
    return rendering.redirect("/admin/hidden", "Its readers get it back once it is indexed again.")


def _hidden_screen(
    request: Request, admin: AdminContext, page: int, form: FormFields, error: Exception | None = None
) -> Response:
    newest_first = hide_items.hidden_and_held_back(admin.db, admin.reader)[::-1]
    return show(request, "hidden", page=paginate(newest_first, page), form=form, error=error)
