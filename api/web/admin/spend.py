"""The screen that shows what models have cost, and how answers were rated."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import show
from schema.progress import SILENT
from services.build import large_bills
from services.build.dry_run import estimate
from services.monitoring.status import status
from store.monitoring import admin_screens

router = APIRouter()


@router.get("/spend")
def spend(request: Request, admin: SignedInAdmin, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> Response:
    model = status(admin.store, admin.db, admin.reader).model
    return show(
        request,
        "spend",
        days=days,
        model=model,
        estimate=estimate(admin.store, admin.db, SILENT) if model.needs_approval else None,
        tables={by: admin_screens.spend(admin.db, by, days) for by in get_args(admin_screens.SpendGrouping)},
        ratings=admin_screens.ratings(admin.db, days),
    )


@router.post("/spend/approve")
def approve(admin: SignedInAdmin) -> Response:
    large_bills.approve(admin.db, admin.actor)
    admin.queue_compile()
    return rendering.redirect("/admin/spend", "The model goes ahead.")
