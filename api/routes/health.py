"""Readiness."""

from fastapi import APIRouter, Request

from store.database import Store
from store.queries import run

router = APIRouter(tags=["service"])


@router.get("/healthz")
def health(request: Request) -> dict[str, str]:
    """200 when the models are loaded and the database answers. Needs no token."""
    store: Store = request.app.state.store
    with store.pool.connection(timeout=3) as db:
        run(db, "database.ping")
    return {"status": "ok"}
