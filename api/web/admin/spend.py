"""What models have cost, and how answers were rated."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.screens import show
from services.monitoring.status import status
from store.db.queries import first, rows

router = APIRouter()


@router.get("/spend")
def spend(request: Request, admin: SignedInAdmin, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> Response:
    return show(
        request,
        "spend",
        days=days,
        model=status(admin.store, admin.db, admin.reader).model,
        tables={by: rows(admin.db, f"admin_screens.spend_by_{by}", days=days) for by in ("step", "model", "day")},
        ratings=first(admin.db, "admin_screens.ratings", days=days),
    )
