"""Turns every error into an RFC 9457 problem document, or for a browser into a page."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from api.web import rendering
from schema.api.responses import Problem
from schema.errors import (
    DISK_FULL,
    ForbiddenError,
    NotFoundError,
    RateLimitedError,
    SourceError,
    StorageError,
    UsageError,
    is_disk_full,
)
from schema.logs import Public
from services.monitoring.health import UNAVAILABLE
from store.db import DatabaseUnavailableError

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in {
        401: "The token is missing, unknown or revoked.",
        403: "You may see it, but you may not do this to it.",
        404: "It does not exist, or you may not see it.",
        422: "A parameter is wrong. `detail` says which one.",
        429: "There were too many calls. Retry-After says when to try again.",
    }.items()
}
PROBES, RETRY = ("/healthz", "/livez"), {"Retry-After": "2"}
FOR_PROGRAMS = ("/v1", "/mcp", "/slack", "/metrics", *PROBES)
_STATUSES = {RateLimitedError: 429, NotFoundError: 404, ForbiddenError: 403, UsageError: 422, SourceError: 502}
FAILED = "Something failed. The server's log has the cause."
log = logging.getLogger(__name__)


def _problem(status: int, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, UsageError, SourceError):
        app.add_exception_handler(kind, handle)


def handle(request: Request, error: Exception) -> Response:
    problem = problem_for(error)
    headers = error.headers if isinstance(error, HTTPException) else None
    headers = {"Retry-After": str(error.seconds)} if isinstance(error, RateLimitedError) else headers
    headers = RETRY if problem.status == 503 else headers
    if request.scope["path"].startswith(FOR_PROGRAMS) or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse(problem.model_dump(), problem.status, headers, media_type=MEDIA_TYPE)
    return HTMLResponse(rendering.fragment(request, "error.html", problem=problem), problem.status, headers)


def problem_for(error: Exception) -> Problem:
    """What the caller is told about an error. An unexpected one is logged, and its text is withheld."""
    match error:
        case HTTPException():
            return _problem(error.status_code, error.detail)
        case RequestValidationError():
            details = (f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in error.errors())
            return _problem(422, "; ".join(details))
        case _ if is_disk_full(error):
            log.error("A request failed.", extra={"error": error})
            return _problem(503, DISK_FULL)
        case DatabaseUnavailableError():
            log.warning("The database failed a request.", extra={"error": error})
            return _problem(503, UNAVAILABLE)
        case StorageError():
            log.error("The volume of originals failed a request.", extra={"error": error})
            return _problem(503, "Originals cannot be read or stored now. The server's log has the cause.")
        case _:
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None)
            if status is None:
                # Not as `exc_info`: another handler would print the message, which may quote a question or a source.
                log.error("A request failed with %s.", Public(type(error).__name__), extra={"error": error})
            return _problem(status, str(error)) if status else _problem(500, FAILED)
