"""The screen that explains why a person can or cannot read an item."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.items import item_id
from api.web.admin.screens import FORM_ERRORS, show
from api.web.forms import FormFields
from services.admin.items import explain_access
from store.people.tokens import email_address

router = APIRouter()
QueryText = Annotated[str, Query(max_length=2000)]


@router.get("/access")
def explain(request: Request, admin: SignedInAdmin, item: QueryText = "", email: QueryText = "") -> Response:
    form = FormFields({"item": item, "email": email})
    if not (form["item"] and form["email"]):
        return show(request, "access", form=form, found=None)
    try:
        item, email = item_id(item), email_address(email)
        found = explain_access(admin, item, email)
    except FORM_ERRORS as error:
        return show(request, "access", form=form, found=None, error=error)
    return show(request, "access", form=form, found=found, item=item, email=email)
