"""Assembles the FastAPI application from the REST routes, the screens and MCP."""

import asyncio
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.routing import Route

from answers.retrieve.rankers import SearchModels
from api import errors
from api.auth import sign_in, sso
from api.auth.bearer import MAX_ADMIN_REQUESTS
from api.mcp.http import McpEndpoint
from api.middleware import guard
from api.rate_limits import RateLimits
from api.request_log import RequestLog
from api.rest import api_docs, health, slack_events, v1
from api.slack_bot.bots import Bots
from api.web import account, admin, ask, changes, corrections, overtaken, proposals, source_view, wiki_pages
from api.web.compliance import audit, erasure, lint, review
from services.monitoring.health import Health
from services.monitoring.metrics import Metrics
from store.db.database import Store

SCREENS = (
    sign_in,
    sso,
    ask,
    wiki_pages,
    changes,
    source_view,
    corrections,
    proposals,
    overtaken,
    account,
    admin,
    review,
    lint,
    erasure,
    audit,
)


def create_app(store: Store, models: SearchModels, metrics: Metrics | None = None) -> FastAPI:
    app = FastAPI(
        title="Company Bible",
        version=version("company-bible"),
        description="Cited answers and wiki pages, under the sources' own permissions. "
        "Something that you may not read gives a 404, exactly like something that does not exist.",
        # The stock pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # If an exporter were configured, FastAPI's telemetry would send out every search.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store, app.state.models, app.state.limits = store, models, RateLimits(store.settings)
    app.state.bots = Bots(store, lambda: models, app.state.limits)
    app.state.admin_slots = asyncio.Semaphore(MAX_ADMIN_REQUESTS)
    app.state.metrics = metrics or Metrics(Health(store))
    app.state.health = app.state.metrics.health
    errors.install(app)
    for router in (health.router, api_docs.router, slack_events.router):
        app.include_router(router)
    for module in v1.MODULES:
        app.include_router(module.router, prefix="/v1", responses=errors.DOCUMENTED)
    for module in SCREENS:
        app.include_router(module.router, include_in_schema=False)
    app.router.routes.append(Route("/mcp", McpEndpoint(app.state.limits), methods=["POST"], include_in_schema=False))
    app.mount("/static", StaticFiles(packages=[("api.web", "static")]))
    app.middleware("http")(guard)
    app.add_middleware(RequestLog, routes=app.routes)
    return app
