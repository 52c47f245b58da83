"""Browser sessions. A screen reaches content only through the signed-in user's `ReaderService`."""

import hashlib
import hmac
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from answers.reader_service import ReaderService
from api.auth.bearer import AdminSlot, admin_context, compliance_context, reader_service_of
from api.middleware import client_address
from api.web import rendering
from schema.errors import ForbiddenError
from schema.settings import Settings
from services.admin.context import AdminContext
from store.acl import access
from store.answers import proposals
from store.db.database import Store
from store.people import tokens


@dataclass(frozen=True, kw_only=True)
class SignedInUser:
    reader_service: ReaderService
    email: str
    is_admin: bool
    is_compliance: bool
    manages_team: bool  # as its owner, or as an admin who is a member
    teams: list[str]
    csrf: str  # what each form must send back


def is_secure(request: Request) -> bool:
    settings: Settings = request.app.state.store.settings
    return (settings.public_url or str(request.url)).startswith("https:")


def cookie_name(request: Request) -> str:
    # With the prefix, no other host of the domain can plant one.
    return "__Host-bible" if is_secure(request) else "bible"


def sign_in(request: Request, email: str, method: str, then: str = "/") -> Response:
    """Starts a session for a verified address. `then` comes from the browser, so it may only lead within this site."""
    store: Store = request.app.state.store
    lifetime = timedelta(hours=store.settings.sign_in_hours)
    with store.writing() as db:
        if access.reader(db, tokens.email_address(email)).status == "deactivated":
            raise ForbiddenError("This account is deactivated. Ask an admin, if that is a mistake.")
        # First, so that rows are locked in the same order as when a person is disabled.
        tokens.person_id(db, tokens.email_address(email))
        tokens.revoke_by_value(db, request.cookies.get(cookie_name(request), ""), "session")
        period = max(timedelta(days=store.settings.oidc_token_days), lifetime)
        tokens.record_sign_in(db, email, period, at_provider=method == "oidc")
        token = tokens.create(db, f"sign-in:{method}", email, kind="session", lifetime=lifetime)
    response = rendering.redirect(then if re.fullmatch(r"/(?![/\\])[!-~]*", then) else "/")
    seconds = int(lifetime.total_seconds())
    response.set_cookie(cookie_name(request), token, seconds, secure=is_secure(request), httponly=True, samesite="lax")
    return response


def _identify(request: Request) -> SignedInUser:
    store: Store = request.app.state.store
    token = request.cookies.get(cookie_name(request), "")
    with store.reading() as db:
        reader = tokens.authenticate(db, token, "session") if token else None
        if reader is None:
            request.app.state.limits.spend("request", client_address(request))
            requested = f"{request.url.path}?{request.url.query}" if request.url.query else request.url.path
            back = f"?{urlencode({'then': requested})}" if request.method == "GET" and requested != "/" else ""
            raise HTTPException(303, "Sign in first.", {"Location": f"/login{back}"})
        admin, compliance = access.is_admin(db, reader), access.is_compliance(db, reader)
        manages_team = bool(proposals.managed_teams(db, reader, is_admin=admin))
    reader_service = reader_service_of(request, reader)
    request.state.user = user = SignedInUser(
        reader_service=reader_service,
        email=str(reader.email),
        is_admin=admin,
        is_compliance=compliance,
        manages_team=manages_team,
        teams=[team.name for team in reader_service.teams().teams],
        csrf=hmac.new(token.encode(), b"csrf", hashlib.sha256).hexdigest(),
    )
    request.app.state.limits.spend("request", user.email)
    return user


async def _signed_in_user(request: Request) -> SignedInUser:
    user = await run_in_threadpool(_identify, request)
    if request.method not in ("GET", "HEAD"):
        sent = str((await request.form()).get("csrf", ""))
        if not hmac.compare_digest(sent.encode(errors="replace"), user.csrf.encode()):
            raise ForbiddenError("This form is out of date, or came from another site. Reload the page and try again.")
    return user


SignedIn = Annotated[SignedInUser, Depends(_signed_in_user)]


def _admin(user: SignedIn, slot: AdminSlot) -> Iterator[AdminContext]:
    yield from admin_context(user.reader_service, slot)


SignedInAdmin = Annotated[AdminContext, Depends(_admin)]


def _compliance(user: SignedIn, slot: AdminSlot) -> Iterator[AdminContext]:
    yield from compliance_context(user.reader_service, slot)


SignedInCompliance = Annotated[AdminContext, Depends(_compliance)]
