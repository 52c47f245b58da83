"""The screen that lists what changed between two days."""

from datetime import UTC, date, datetime, timedelta

from fastapi import APIRouter, Request, Response

from answers.history import period_changes
from api.auth.sessions import SignedIn
from api.web import rendering
from schema.api.changes import ChangesQuery
from schema.api.responses import Name
from schema.errors import validated

DEFAULT_DAYS, PAGES_PER_SCREEN = 30, 25
router = APIRouter()


@router.get("/changes")
@router.get("/changes/{team}")
def changes(
    request: Request, user: SignedIn, team: Name = "", since: Name = "", until: Name = "", cursor: Name = ""
) -> Response:
    start: str | date = since or datetime.now(UTC).date() - timedelta(days=DEFAULT_DAYS)
    query = validated(ChangesQuery, since=start, until=until, team=team, cursor=cursor, limit=PAGES_PER_SCREEN)
    return rendering.show(request, "changes.html", team=team, found=period_changes.listed(user.reader_service, query))
