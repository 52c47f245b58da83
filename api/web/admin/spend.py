"""The screen that shows what models have cost, and how answers were rated."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.screens import show
from services.monitoring.status import status
from store.monitoring import admin_screens

router = APIRouter()


@router.get("/spend")
def spend(request: Request, admin: SignedInAdmin, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> Response:
    return show(
        request,
        "spend",
        days=days,
        model=status(admin.store, admin.db, admin.reader).model,
        tables={by: admin_screens.spend(admin.db, by, days) for by in get_args(admin_screens.SpendGrouping)},
        ratings=admin_screens.ratings(admin.db, days),
    )
