"""Checks the token, rate and size of every request before its route is chosen, and sets the security headers."""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from api import errors
from api.auth import bearer
from api.rate_limits import RateLimits
from schema.api.admin import MAX_UPLOAD_BYTES
from services.monitoring.health import OUTDATED

MAX_BYTES = 64 * 1024
# Base64 takes a third more.
MAX_BYTES_BY_PATH = {
    "/v1/documents": MAX_UPLOAD_BYTES * 4 // 3 + MAX_BYTES,
    "/slack/": 2**20,
    "/mcp": 2**20,
    "/admin/": 2**20,
}
TOKEN_PATHS, QUESTION_PATHS = ("/v1", "/mcp", "/metrics"), ("/v1/ask", "/v1/search")
# A response is for one reader and may hold source text, so no cache may keep it and nothing in it may run.
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
}


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        # A probe waits for none of the threads that requests share.
        if request.scope["path"] not in errors.PROBES:
            await run_in_threadpool(_check, request)
        response = await proceed(request)
    except Exception as error:
        response = errors.handle(request, error)
    response.headers.update({name: value for name, value in HEADERS.items() if name not in response.headers})
    if request.scope["path"].startswith("/static/"):
        response.headers["Cache-Control"] = "no-cache"
    return response


def _check(request: Request) -> None:
    path = request.scope["path"]
    limits: RateLimits = request.app.state.limits
    if request.app.state.health.is_outdated:
        raise HTTPException(503, OUTDATED)
    if path.startswith(TOKEN_PATHS):
        if not (caller := bearer.identify(request)):
            limits.spend("request", client_address(request))
            raise HTTPException(401, bearer.why_refused(request), {"WWW-Authenticate": "Bearer"})
        request.state.caller = caller
        limits.spend("question" if path.startswith(QUESTION_PATHS) else "request", str(caller.reader.email))
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "Send the body with a Content-Length.")
    max_bytes = next((size for start, size in MAX_BYTES_BY_PATH.items() if path.startswith(start)), MAX_BYTES)
    if not length.isdecimal() or int(length) > max_bytes:
        raise HTTPException(413, f"The body may be {max_bytes:,} bytes at most.")


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""
