"""The first run's steps, what needs attention, and how syncs are going."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.screens import show
from api.web.admin.sources import progress
from services.monitoring.status import status
from store.db.queries import rows

router = APIRouter()
# A call that would pass the budget is not made, so the budget itself is seldom reached.
NEAR = 0.9


@router.get("")
def overview(request: Request, admin: SignedInAdmin) -> Response:
    found = status(admin.store, admin.db, admin.reader)
    syncs = progress(admin, found.sources)
    model, spent = found.model, found.model.today
    budgets = ((spent.cost or 0, model.daily_budget), (spent.sent + spent.received, model.daily_tokens))
    return show(
        request,
        "overview",
        found=found,
        queued=syncs["queued"],
        busy=syncs["busy"] or any(found.backlog.model_dump().values()),
        appointed=sum(
            row["role"] != "employee" for row in rows(admin.db, "admin_screens.people", part="", limit=2, offset=0)
        ),
        near_budget=any(most is not None and used >= NEAR * most for used, most in budgets),
        has_provider=bool(admin.store.settings.oidc_issuer),
    )
