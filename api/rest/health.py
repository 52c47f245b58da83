"""Probes and metrics."""

import asyncio

from fastapi import APIRouter, HTTPException, Request, Response

from api.auth.bearer import Admin
from services.monitoring.metrics import MEDIA_TYPE

router = APIRouter(tags=["service"])


@router.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    """200 when the models are loaded, and the database answers and is of this version. Needs no token."""
    return _verdict(await asyncio.to_thread(request.app.state.health.why_unready))


@router.get("/livez")
async def life(request: Request) -> dict[str, str]:
    """200 unless the process needs a restart. Needs no token, and no database."""
    return _verdict(request.app.state.health.why_dead())


@router.get("/metrics", response_class=Response)
def metrics(request: Request, _: Admin) -> Response:
    """In Prometheus's text format, for an admin."""
    return Response(request.app.state.metrics.scrape(), media_type=MEDIA_TYPE)


def _verdict(fault: str | None) -> dict[str, str]:
    if fault:
        raise HTTPException(503, fault)
    return {"status": "ok"}
