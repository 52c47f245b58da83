"""The visitor's own tokens and sign-ins."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Path, Request, Response

from answers import conversations
from answers.feedback import ratings
from api.auth.sessions import SignedIn, SignedInUser
from api.web import rendering
from store.people import tokens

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
    return rendering.redirect("/account", "Revoked.")


def _page(request: Request, visitor: SignedInUser, created: str | None) -> Response:
    store = visitor.desk.store
    with store.reading() as db:
        valid = [each for each in tokens.issued(db, visitor.email) if each.is_valid]
    return rendering.show(
        request,
        "account.html",
        tokens=valid,
        created=created,
        address=(store.settings.public_url or str(request.base_url)).rstrip("/"),
        kept={"answers": conversations.DAYS, "gaps": ratings.GAP_DAYS, "audit": store.settings.audit_text_days},
        hosts=sorted({each.host for each in store.settings.endpoints}),
    )
