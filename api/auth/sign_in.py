"""The sign-in page, one-time links, and signing out."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedIn, cookie_name, is_secure, sign_in
from api.middleware import client_address
from api.web import rendering
from schema.errors import ForbiddenError
from store.db.database import Store
from store.people import tokens

router = APIRouter()
_LINK_USED = "That link has been used, or is too old. Ask for a new one."


@router.get("/login")
def login(request: Request, then: str = "/") -> Response:
    return login_page(request, then)


@router.get("/login/link/{token}")
def offer_link(request: Request, token: str) -> Response:
    """Shows a button that uses the link, because chat and mail programs fetch links to preview them."""
    request.app.state.limits.spend("sign-in", client_address(request))
    with request.app.state.store.reading() as db:
        reader = tokens.authenticate(db, token, "link")
    return rendering.show(request, "link.html", email=reader.email) if reader else login_page(request, "/", _LINK_USED)


@router.post("/login/link/{token}")
def use_link(request: Request, token: str) -> Response:
    request.app.state.limits.spend("sign-in", client_address(request))
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        raise ForbiddenError("Another site tried to sign you in. If the link is yours, open it and press its button.")
    store: Store = request.app.state.store
    with store.writing() as db:
        email = tokens.revoke_by_value(db, token, "link")
    return sign_in(request, email, "link") if email else login_page(request, "/", _LINK_USED)


@router.post("/logout")
def logout(request: Request, user: SignedIn) -> Response:
    with user.reader_service.store.writing() as db:
        tokens.revoke_by_value(db, request.cookies[cookie_name(request)], "session")
    response = rendering.redirect("/login", "You are signed out.")
    response.delete_cookie(cookie_name(request), secure=is_secure(request), httponly=True)
    return response


def login_page(request: Request, then: str, problem: str = "", status: int = 403) -> Response:
    has_provider = bool(request.app.state.store.settings.oidc_issuer)
    status = status if problem else 200
    return rendering.show(request, "login.html", status=status, then=then, has_provider=has_provider, problem=problem)
