"""Single sign-on. A sign-in under way lives only in the browser's cookie, so that any process can finish it."""

import hashlib
import hmac
import secrets
from urllib.parse import quote, unquote

from fastapi import APIRouter, HTTPException, Request, Response

from api.auth import oidc_client
from api.auth.sessions import cookie_name, is_secure, sign_in
from api.auth.sign_in import login_page
from api.middleware import client_address
from api.web import rendering
from schema.errors import ForbiddenError, SourceError, UsageError
from schema.settings import Settings

router = APIRouter()
SIGN_IN_SECONDS = 600
# Browsers drop a cookie of over 4 KB.
MAX_PATH_LENGTH = 3000


@router.get("/login/start")
def start(request: Request, then: str = "/") -> Response:
    settings, seed = _check_request(request), secrets.token_urlsafe(32)
    try:
        response = rendering.redirect(oidc_client.authorization_url(settings, _login_secrets(seed)))
    except (UsageError, SourceError) as error:
        return _failure_page(request, then, error)
    path = quote(then, safe="")
    kept = f"{seed}.{path if len(path) <= MAX_PATH_LENGTH else ''}"
    # Lax, because the browser comes back by a navigation from the provider's site.
    response.set_cookie(
        _cookie(request), kept, SIGN_IN_SECONDS, secure=is_secure(request), httponly=True, samesite="lax"
    )
    return response


@router.get("/login/callback")
def callback(request: Request, state: str = "", code: str = "", error: str = "") -> Response:
    settings = _check_request(request)
    seed, _, path = request.cookies.get(_cookie(request), "").partition(".")
    login, then = _login_secrets(seed), unquote(path) or "/"
    if not seed or not hmac.compare_digest(state.encode(), login.state.encode()):
        # The cookie stays: a stray link must not end a sign-in that is under way.
        problem = "This sign-in took too long, or began in another tab or browser. Start again, with cookies allowed."
        return login_page(request, then, problem)
    try:
        if error == "access_denied":
            raise ForbiddenError("The sign-in was cancelled or denied. An admin may have to assign you to this app.")
        if error or not code:
            raise ForbiddenError(f"The provider ended the sign-in with {oidc_client.error_code(error)}. Try again.")
        response = sign_in(request, oidc_client.verified_address(settings, login, code), "oidc", then)
    except (UsageError, SourceError) as failure:
        response = _failure_page(request, then, failure)
    response.delete_cookie(_cookie(request), secure=is_secure(request), httponly=True)
    return response


def _check_request(request: Request) -> Settings:
    settings: Settings = request.app.state.store.settings
    if not settings.oidc_issuer:
        raise HTTPException(404)
    request.app.state.limits.spend("sign-in", client_address(request))
    return settings


def _cookie(request: Request) -> str:
    return f"{cookie_name(request)}_oidc"


def _login_secrets(seed: str) -> oidc_client.LoginSecrets:
    """The state and the nonce appear in URLs, so they must reveal neither the seed nor the verifier."""

    def derived(purpose: bytes) -> str:
        return hmac.new(seed.encode(), purpose, hashlib.sha256).hexdigest()

    return oidc_client.LoginSecrets(state=derived(b"state"), nonce=derived(b"nonce"), verifier=derived(b"verifier"))


def _failure_page(request: Request, then: str, error: Exception) -> Response:
    return login_page(request, then, str(error), 502 if isinstance(error, SourceError) else 403)
