"""Assembles the application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from answers.rankers import Models
from api import problems
from api.guard import guard
from api.limits import Limits
from api.routes import answers, documents, health, reference, slack, sources, teams, wiki
from api.web import account, asking, browsing, corrections, evidence, signing_in
from store.database import Store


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
    app.state.store, app.state.models, app.state.limits = store, models, Limits(store.settings)
    problems.install(app)
    for router in (health.router, reference.router, slack.router):
        app.include_router(router)
    for router in (answers.router, wiki.router, documents.router, sources.router, teams.router):
        app.include_router(router, prefix="/v1", responses=problems.DOCUMENTED)
    for screens in (signing_in, asking, browsing, evidence, corrections, account):
        app.include_router(screens.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("api.web", "static")]))
    app.middleware("http")(guard)
    return app
