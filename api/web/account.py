"""The visitor's own tokens and sign-ins."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Path, Request, Response

from answers import feedback, turns
from api.web import pages
from api.web.visitor import SignedIn, Visitor
from store import tokens

router = APIRouter()


@router.get("/account")
def account(request: Request, visitor: SignedIn) -> Response:
    return _page(request, visitor, None)


@router.post("/account/tokens")
def create(
    request: Request, visitor: SignedIn, days: Annotated[int, Form(ge=1, le=tokens.DAYS)] = tokens.DAYS
) -> Response:
    with visitor.desk.store.writing() as db:
        token = tokens.create(db, visitor.email, visitor.email, lifetime=timedelta(days=days), self_made=True)
    return _page(request, visitor, token)


@router.post("/account/tokens/{token}/revoke")
def revoke(visitor: SignedIn, token: Annotated[int, Path(ge=0, lt=2**63)]) -> Response:
    with visitor.desk.store.writing() as db:
        tokens.revoke(db, visitor.email, token, of=visitor.email)
    return pages.redirect("/account", "Revoked.")


def _page(request: Request, visitor: Visitor, created: str | None) -> Response:
    store = visitor.desk.store
    with store.reading() as db:
        valid = [each for each in tokens.issued(db, visitor.email) if each.is_valid]
    return pages.show(
        request,
        "account.html",
        tokens=valid,
        created=created,
        address=(store.settings.public_url or str(request.base_url)).rstrip("/"),
        kept={"answers": turns.DAYS, "gaps": feedback.GAP_DAYS, "audit": store.settings.audit_text_days},
        hosts=sorted({each.host for each in store.settings.endpoints}),
    )
