"""Assembles the application."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version

from fastapi import FastAPI, Request, Response

from answers.search import Models
from api import problems
from api.routes import answers, health, reference, wiki
from store.database import Store

MOST_BYTES = 64 * 1024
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
    for router in (answers.router, wiki.router):
        app.include_router(router, prefix="/v1", responses=problems.DOCUMENTED)
    app.middleware("http")(_guard)
    return app


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    # A body is read before its sender is known, so its size is checked first.
    length = request.headers.get("content-length", "0")
    if "transfer-encoding" in request.headers:
        response: Response = problems.problem(411, "Send the body with a Content-Length.")
    elif not length.isdecimal() or int(length) > MOST_BYTES:
        response = problems.problem(413, f"The body may be {MOST_BYTES:,} bytes at most.")
    else:
        response = await proceed(request)
    response.headers.update(HEADERS)
    return response
