"""The admin's start screen: the setup steps, what needs attention, and the state of the syncs."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web.admin.screens import show
from services.admin import people, sources
from services.monitoring.status import status

router = APIRouter()
# A call that would exceed the budget is not made, so the budget itself is seldom reached.
BUDGET_WARNING_SHARE = 0.9


@router.get("")
def overview(request: Request, admin: SignedInAdmin) -> Response:
    found = status(admin.store, admin.db, admin.reader)
    syncs = sources.sync_activity(admin, found.sources)
    model, spent = found.model, found.model.today
    budgets = ((spent.cost or 0, model.daily_budget), (spent.sent + spent.received, model.daily_tokens))
    return show(
        request,
        "overview",
        found=found,
        syncs=syncs,
        busy=syncs.busy or any(found.backlog.model_dump().values()),
        roles_are_shared=people.are_roles_shared(admin),
        near_budget=any(limit is not None and used >= BUDGET_WARNING_SHARE * limit for used, limit in budgets),
        has_provider=bool(admin.settings.oidc_issuer),
    )
