"""The routes for probes and metrics."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response

from api.auth.bearer import Admin
from services.monitoring.metrics import MEDIA_TYPE

router = APIRouter(tags=["service"])


@router.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    """Returns 200, without a token, when the models are loaded and the database answers and has this version."""
    return _ok_unless(await asyncio.to_thread(request.app.state.health.why_unready))


@router.get("/livez")
async def life(request: Request) -> dict[str, str]:
    """Returns 200, without a token or the database, unless the process needs a restart."""
    return _ok_unless(request.app.state.health.why_dead())


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Admin) -> Response:
    """Returns the metrics in Prometheus's text format, to an admin."""
    return Response(request.app.state.metrics.scrape(), media_type=MEDIA_TYPE)


def _ok_unless(failure: str | None) -> dict[str, str]:
    if failure:
        raise HTTPException(503, failure)
    return {"status": "ok"}
