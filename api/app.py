"""Assembles the application."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version

import psycopg
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from answers.rankers import Models
from api import bearer, problems
from api.routes import answers, documents, health, reference, slack, sources, teams, wiki
from schema.admin import MOST_UPLOAD_BYTES
from store.database import Store

PREFIX, MOST_BYTES = "/v1", 64 * 1024
# Base64 takes a third more.
LARGER = {f"{PREFIX}/documents": MOST_UPLOAD_BYTES * 4 // 3 + MOST_BYTES, "/slack/": 2**20}
# Replies are one reader's, and some hold source text: no cache may keep them and no browser may run them.
HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}


def create_app(store: Store, models: Models) -> FastAPI:
    app = FastAPI(
        title="Company Bible",
        version=version("company-bible"),
        description="Cited answers and wiki pages, under the sources' own permissions. "
        "What a reader may not see is a 404, the same as what does not exist.",
        # The stock pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.store, app.state.models = store, models
    problems.install(app)
    app.include_router(health.router)
    app.include_router(reference.router)
    app.include_router(slack.router)
    for router in (answers.router, wiki.router, documents.router, sources.router, teams.router):
        app.include_router(router, prefix=PREFIX, responses=problems.DOCUMENTED)
    app.middleware("http")(_guard)
    return app


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        response = await run_in_threadpool(_refusal, request) or await proceed(request)
    except psycopg.OperationalError:
        response = problems.problem(503, problems.UNAVAILABLE)
    response.headers.update(HEADERS)
    return response


def _refusal(request: Request) -> Response | None:
    if request.scope["path"].startswith(PREFIX):
        if not (caller := bearer.identify(request)):
            detail = "Send `Authorization: Bearer TOKEN`, with a current token from `bible token create EMAIL`."
            return problems.problem(401, detail, {"WWW-Authenticate": "Bearer"})
        request.state.caller = caller
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers:
        return problems.problem(411, "Send the body with a Content-Length.")
    most = next((size for path, size in LARGER.items() if request.scope["path"].startswith(path)), MOST_BYTES)
    if not length.isdecimal() or int(length) > most:
        return problems.problem(413, f"The body may be {most:,} bytes at most.")
    return None
