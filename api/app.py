"""Assembles the application."""

import asyncio
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.routing import Route

from answers.rankers import Models
from api import problems
from api.agents.endpoint import Endpoint
from api.bearer import MOST_CONSOLES
from api.bot.bots import Bots
from api.guard import guard
from api.limits import Limits
from api.observer import Observer
from api.routes import activation, answers, documents, exports, health, people, reference, slack, sources, teams, wiki
from api.routes import audit as audit_routes
from api.routes import corrections as correction_routes
from api.routes import erasure as erasure_routes
from api.routes import lint as lint_routes
from api.routes import review as review_routes
from api.web import (
    account,
    admin,
    asking,
    audit,
    browsing,
    corrections,
    erasure,
    evidence,
    lint,
    oidc,
    review,
    signing_in,
)
from jobs.health import Health
from jobs.metrics import Metrics
from store.database import Store

DATA = (
    answers,
    wiki,
    documents,
    exports,
    correction_routes,
    sources,
    teams,
    people,
    activation,
    review_routes,
    lint_routes,
    erasure_routes,
    audit_routes,
)
SCREENS = (signing_in, oidc, asking, browsing, evidence, corrections, account, admin, review, lint, erasure, audit)


def create_app(store: Store, models: Models, metrics: Metrics | None = None) -> FastAPI:
    app = FastAPI(
        title="Company Bible",
        version=version("company-bible"),
        description="Cited answers and wiki pages, under the sources' own permissions. "
        "What a reader may not see is a 404, the same as what does not exist.",
        # The stock pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Given an exporter, it would send out every search.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store, app.state.models, app.state.limits = store, models, Limits(store.settings)
    app.state.bots = Bots(store, lambda: models, app.state.limits)
    app.state.consoles = asyncio.Semaphore(MOST_CONSOLES)
    app.state.metrics = metrics or Metrics(Health(store))
    app.state.health = app.state.metrics.health
    problems.install(app)
    for router in (health.router, reference.router, slack.router):
        app.include_router(router)
    for module in DATA:
        app.include_router(module.router, prefix="/v1", responses=problems.DOCUMENTED)
    for module in SCREENS:
        app.include_router(module.router, include_in_schema=False)
    app.router.routes.append(Route("/mcp", Endpoint(app.state.limits), methods=["POST"], include_in_schema=False))
    app.mount("/static", StaticFiles(packages=[("api.web", "static")]))
    app.middleware("http")(guard)
    app.add_middleware(Observer, routes=app.routes)
    return app
