"""Times and logs each request, by its route's template. A real path or query may hold a name, a search or a token."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import Sequence
from http import HTTPMethod

from fastapi import HTTPException, Request
from fastapi.routing import iter_route_contexts
from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.routing import BaseRoute, compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api import errors
from schema.logs import Public, log_context
from services.monitoring.health import STOPPING

SECONDS = Histogram(
    "bible_request_duration_seconds",
    "From a request's arrival to the end of its reply.",
    ["method", "route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120),
)
# A proxy's id is kept only in a form that can hold no words.
_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
log = logging.getLogger(__name__)


class RequestLog:
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        # Matched here, because the guard refuses a request before the router has seen it.
        self._routes = [
            (compile_path(route.path if route.methods else f"{route.path}/{{file:path}}")[0], route.path, route.methods)
            for route in iter_route_contexts(routes)
            if route.path
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in errors.PROBES:
            await self._app(scope, receive, send)
            return
        given = Headers(scope=scope).get("x-request-id", "")
        identifier = Public(given if _ID.fullmatch(given) else uuid.uuid4().hex)
        method = Public(scope["method"] if scope["method"] in HTTPMethod.__members__ else "other")
        route, began, status = self._template(method, scope["path"]), time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                # Only on failures, so that the 404 for something hidden is identical to that for something absent.
                if status >= 500:
                    MutableHeaders(scope=message)["X-Request-ID"] = identifier
            await send(message)

        with log_context(request=identifier):
            try:
                await self._app(scope, receive, sending)
            except asyncio.CancelledError:
                if not status:  # the server would answer 500
                    await errors.handle(Request(scope), HTTPException(503, STOPPING))(scope, receive, sending)
                raise
            finally:
                seconds, status = time.perf_counter() - began, status or 500
                SECONDS.labels(method, route, status).observe(seconds)
                with log_context(method=method, route=route, status=status, ms=round(seconds * 1000)):
                    log.info("A request ended.")

    def _template(self, method: str, path: str) -> Public:
        matching = [(template, methods) for pattern, template, methods in self._routes if pattern.match(path)]
        allowing = [(template, methods) for template, methods in matching if method in (methods or ())]
        return Public((allowing or matching)[0][0] if matching else "unmatched")
