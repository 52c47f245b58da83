"""The route for what changed in a period."""

from typing import Annotated

from fastapi import APIRouter, Query

from answers.history import period_changes
from api.auth.bearer import Caller
from schema.api.changes import ChangesQuery, PeriodChanges

router = APIRouter(tags=["wiki"])


@router.get("/changes")
def period(caller: Caller, query: Annotated[ChangesQuery, Query()]) -> PeriodChanges:
    """Lists the pages that were added, changed or gone between two days, with old and new values."""
    return period_changes.listed(caller, query)
