"""The account screen, with the user's own tokens and sign-ins."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from answers import conversations
from answers.feedback import answered_questions, ratings
from api.auth.sessions import SignedIn, SignedInUser
from api.parameters import RowId
from api.web import rendering
from store.people import tokens

router = APIRouter()


@router.get("/account")
def account(request: Request, user: SignedIn) -> Response:
    return _page(request, user, None)


@router.post("/account/tokens")
def create(
    request: Request, user: SignedIn, days: Annotated[int, Form(ge=1, le=tokens.DEFAULT_DAYS)] = tokens.DEFAULT_DAYS
) -> Response:
    with user.reader_service.store.writing() as db:
        token = tokens.create(db, user.email, user.email, lifetime=timedelta(days=days), self_made=True)
    return _page(request, user, token)


@router.post("/account/tokens/{token}/revoke")
def revoke(user: SignedIn, token: RowId) -> Response:
    with user.reader_service.store.writing() as db:
        tokens.revoke(db, user.email, token, of=user.email)
    return rendering.redirect("/account", "Revoked.")


def _page(request: Request, user: SignedInUser, created: str | None) -> Response:
    store = user.reader_service.store
    with store.reading() as db:
        valid = [token for token in tokens.issued(db, user.email) if token.is_valid]
    return rendering.show(
        request,
        "account.html",
        tokens=valid,
        created=created,
        address=(store.settings.public_url or str(request.base_url)).rstrip("/"),
        kept={"answers": conversations.DAYS, "gaps": ratings.GAP_DAYS, "audit": store.settings.audit_text_days},
        proposed={"people": answered_questions.MIN_PEOPLE, "days": answered_questions.days(store.settings)},
        hosts=sorted({endpoint.host for endpoint in store.settings.endpoints}),
    )
