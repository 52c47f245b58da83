"""The screens for people, their roles, and their tokens and sign-ins."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import FORM_ERRORS, PAGE_SIZE, ListPage, PageNumber, paginate, show
from api.web.forms import FormFields, SubmittedForm
from schema.api.responses import Name
from services.admin import people
from services.admin.context import AdminContext
from services.people import disable_people
from store.acl import access
from store.people import tokens

router = APIRouter()


class _RoleForm(BaseModel):
    role: tokens.Role


@router.get("/people")
def list_people(request: Request, admin: SignedInAdmin, find: Name = "", page: PageNumber = 1) -> Response:
    return _people_screen(request, admin, find, page)


@router.get("/person")
def person(request: Request, admin: SignedInAdmin, email: Name = "") -> Response:
    profile = people.profile(admin, email or admin.actor)
    return show(request, "person", person=profile, form=FormFields({"role": profile.role}))


@router.post("/people/role")
def set_role(request: Request, admin: SignedInAdmin, form: SubmittedForm) -> Response:
    try:
        email, role = tokens.email_address(form["email"]), _RoleForm.model_validate({"role": form["role"]}).role
        people.set_role(admin, email, role)
    except FORM_ERRORS as error:
        return _people_screen(request, admin, "", 1, form=form, error=error)
    is_still_admin = admin.reader and access.is_admin(admin.db, admin.reader)
    return rendering.redirect(_person_path(email) if is_still_admin else "/", f"{email} now has the role {role}.")


@router.post("/people/disable")
def disable(admin: SignedInAdmin, form: SubmittedForm) -> Response:
    email = tokens.email_address(form["email"])
    people.disable(admin, email)
    return rendering.redirect(_person_path(email), f"{email} is disabled.")


@router.post("/people/enable")
def enable(admin: SignedInAdmin, form: SubmittedForm) -> Response:
    email = tokens.email_address(form["email"])
    disable_people.enable(admin.db, admin.actor, email)
    return rendering.redirect(_person_path(email), f"{email} can sign in again.")


@router.get("/tokens")
def list_tokens(request: Request, admin: SignedInAdmin, page: PageNumber = 1) -> Response:
    valid = [token for token in reversed(tokens.issued(admin.db)) if token.is_valid]
    return show(request, "tokens", page=paginate(valid, page))


@router.post("/tokens/revoke")
def revoke(admin: SignedInAdmin, token: Annotated[int, Form(ge=0, lt=2**63)], form: SubmittedForm) -> Response:
    tokens.revoke(admin.db, admin.actor, token)
    return rendering.redirect(_person_path(form["email"]) if form["email"] else "/admin/tokens", "Revoked.")


def _person_path(email: str) -> str:
    return f"/admin/person?{urlencode({'email': email})}"


def _people_screen(request: Request, admin: AdminContext, find: str, number: int, **values: Any) -> Response:
    matches, total = people.search(admin, find, PAGE_SIZE, (number - 1) * PAGE_SIZE)
    return show(request, "people", page=ListPage(entries=matches, number=number, total=total), find=find, **values)
