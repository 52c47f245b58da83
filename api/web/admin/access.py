"""Why a person can, or cannot, read an item."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.forms import Fields
from api.web.admin.items import item_id
from api.web.admin.screens import REFUSALS, show
from store.acl.explanation import explain
from store.db import session
from store.people.tokens import email_address

router = APIRouter()
Typed = Annotated[str, Query(max_length=2000)]


@router.get("/access")
def why(request: Request, admin: SignedInAdmin, item: Typed = "", email: Typed = "") -> Response:
    typed = Fields({"item": item, "email": email})
    if not (typed["item"] and typed["email"]):
        return show(request, "access", typed=typed, found=None)
    try:
        item, email = item_id(item), email_address(email)
        # One snapshot, so that the verdict and its reasons agree even during a sync.
        with admin.db.transaction():
            session.read_snapshot(admin.db)
            found = explain(admin.db, admin.reader, item, email)
    except REFUSALS as error:
        return show(request, "access", typed=typed, found=None, error=error)
    return show(request, "access", typed=typed, found=found, item=item, email=email)
