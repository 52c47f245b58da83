"""Turns every error into an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from schema.errors import ForbiddenError, NotFoundError, SourceError, UsageError
from schema.replies import Problem

MEDIA_TYPE = "application/problem+json"
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": description, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, description in {
        401: "The token is missing, unknown or revoked.",
        403: "The reader may see it, but not do this to it.",
        404: "It does not exist, or the reader may not see it.",
        422: "A parameter is wrong; the detail says which.",
    }.items()
}
UNAVAILABLE = "The database is not available. Try again shortly."
FAILED = "Something failed. The server's log has the cause."


def document(status: int, detail: str) -> Problem:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse(document(status, detail).model_dump(), status, headers, media_type=MEDIA_TYPE)


def install(app: FastAPI) -> None:
    for kind in (HTTPException, RequestValidationError, UsageError, SourceError, Exception):
        app.add_exception_handler(kind, _handle)


def _handle(_: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return problem(422, "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()))
        case NotFoundError():
            return problem(404, str(error))
        case UsageError():
            return problem(403 if isinstance(error, ForbiddenError) else 422, str(error))
        case SourceError():
            return problem(502, str(error))
        case _:
            return problem(500, FAILED)
