"""People, their roles, and their tokens and sign-ins. Only the server's shell makes a token for someone else."""

from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import PAGE_SIZE, REFUSALS, Page, PageNumber, page_of, show
from schema.api.responses import Name
from services.people import disable_people
from store.acl import access, explanation
from store.db import Connection
from store.db.queries import column, rows, value
from store.people import disabled, identities, tokens

router = APIRouter()


class _Appointment(BaseModel):
    role: tokens.Role


@router.get("/people")
def listed(request: Request, admin: SignedInAdmin, find: Name = "", page: PageNumber = 1) -> Response:
    return _list(request, admin, find, page)


@router.get("/person")
def person(request: Request, admin: SignedInAdmin, email: Name = "") -> Response:
    email = tokens.email_address(email or admin.actor)
    reader = access.reader(admin.db, email)
    circles = [each for each in reader.principals if each.startswith(("team:", "group:"))]
    return show(
        request,
        "person",
        email=email,
        standing=explanation.standing(admin.db, email, reader),
        is_disabled=disabled.includes(admin.db, email),
        aliases=sorted(set(column(admin.db, "explanation.addresses", email=email)) - {email}),
        circles=sorted(explanation.named(admin.db, circles).values()),
        tokens=[each for each in tokens.issued(admin.db, email) if each.is_valid],
        typed=Fields({"role": value(admin.db, "admin_screens.role", email=email)}),
    )


@router.post("/people/role")
def set_role(request: Request, admin: SignedInAdmin, sent: Sent) -> Response:
    try:
        email, role = tokens.email_address(sent["email"]), _Appointment.model_validate({"role": sent["role"]}).role
        _appoint(admin.db, admin.actor, email, role)
    except REFUSALS as error:
        return _list(request, admin, "", 1, typed=sent, error=error)
    back = f"/admin/person?{urlencode({'email': email})}" if access.is_admin(admin.db, admin.reader) else "/"
    return rendering.redirect(back, f"{email} now has the role {role}.")


@router.post("/people/disable")
def disable(admin: SignedInAdmin, sent: Sent) -> Response:
    email = tokens.email_address(sent["email"])
    disable_people.disable(admin.db, admin.actor, email, keep_an_admin=True)
    return rendering.redirect(f"/admin/person?{urlencode({'email': email})}", f"{email} is disabled.")


@router.post("/people/enable")
def enable(admin: SignedInAdmin, sent: Sent) -> Response:
    email = tokens.email_address(sent["email"])
    disable_people.enable(admin.db, admin.actor, email)
    return rendering.redirect(f"/admin/person?{urlencode({'email': email})}", f"{email} can sign in again.")


@router.get("/tokens")
def issued(request: Request, admin: SignedInAdmin, page: PageNumber = 1) -> Response:
    valid = [each for each in reversed(tokens.issued(admin.db)) if each.is_valid]
    return show(request, "tokens", page=page_of(valid, page))


@router.post("/tokens/revoke")
def revoke(admin: SignedInAdmin, token: Annotated[int, Form(ge=0, lt=2**63)], sent: Sent) -> Response:
    tokens.revoke(admin.db, admin.actor, token)
    back = f"/admin/person?{urlencode({'email': sent['email']})}" if sent["email"] else "/admin/tokens"
    return rendering.redirect(back, "Revoked.")


def _appoint(db: Connection, actor: str, email: str, role: tokens.Role) -> None:
    with db.transaction():
        tokens.set_role(db, actor, email, role)
        disable_people.require_another_admin(db, email)


def _list(request: Request, admin: AdminContext, find: str, number: int, **values: Any) -> Response:
    found = rows(
        admin.db, "admin_screens.people", part=find.strip().lower(), limit=PAGE_SIZE, offset=(number - 1) * PAGE_SIZE
    )
    for row in found:
        is_disabled = disabled.includes(admin.db, row["email"])
        row["standing"] = "disabled" if is_disabled else identities.person(admin.db, row["email"]).standing
        row["role"] = value(admin.db, "admin_screens.role", email=row["email"])
    page = Page(entries=found, number=number, total=found[0]["total"] if found else 0)
    return show(request, "people", page=page, find=find, **values)
