"""Which team's wiki each channel and Drive folder feeds."""

import re
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import REFUSALS, show
from api.web.admin.sources import Chosen
from api.web.admin.visible_names import Places
from schema.api.admin import Route
from schema.errors import NotFoundError
from services.people import teams
from services.visible_names import RESTRICTED
from store.db.queries import rows
from store.sources import sources

router = APIRouter()
MAX_SUGGESTED = 500
# Slack's and Drive's ids are places too, but of no use as suggestions.
_ID = r"[CG][A-Z0-9]{8,}|[01][\w-]{18,}"


@dataclass(frozen=True, order=True)
class RouteRow:
    place: str
    team: str
    source: str
    handle: str


@dataclass(frozen=True, kw_only=True)
class Table:
    id: int
    name: str
    kind: str
    team: str
    routes: list[RouteRow]
    suggested: list[str]


def tables(admin: AdminContext) -> list[Table]:
    found = []
    for source in (each for each in sources.active(admin.db) if each.kind not in ("folder", "uploads")):
        places = Places(admin, source)
        routes = (
            RouteRow(
                row["place"] if places.shows(row["place"]) else RESTRICTED, row["team"], source.name, row["handle"]
            )
            for row in rows(admin.db, "admin_screens.routes", source=source.id)
        )
        names = [each for each in places.open if not re.fullmatch(_ID, each)]
        found.append(
            Table(
                id=source.id,
                name=source.name,
                kind=source.kind,
                team=source.team,
                routes=sorted(routes),
                suggested=names[:MAX_SUGGESTED],
            )
        )
    return found


@router.get("/routing")
def listed(request: Request, admin: SignedInAdmin) -> Response:
    return _screen(request, admin)


@router.post("/sources/{source}/routes")
def route(request: Request, admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    try:
        wanted = Route(place=sent["place"], team=sent["team"])
        items = teams.route(admin.db, admin.actor, chosen, wanted.place, wanted.team, admin.reader)
    except REFUSALS as error:
        return _screen(request, admin, chosen.id, sent, error)
    admin.recompile()
    news = "The route is saved." + " Nothing that you can read lies there, so check its spelling." * (not items)
    return rendering.redirect("/admin/routing", news)


@router.post("/sources/{source}/routes/remove")
def unroute(admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    places = {row["handle"]: row["place"] for row in rows(admin.db, "admin_screens.routes", source=chosen.id)}
    if sent["route"] not in places:
        raise NotFoundError("That route has been changed or removed meanwhile.")
    teams.route(admin.db, admin.actor, chosen, places[sent["route"]], None)
    admin.recompile()
    return rendering.redirect("/admin/routing", "The route is removed.")


def _screen(
    request: Request, admin: AdminContext, failed: int = 0, sent: Fields | None = None, error: Exception | None = None
) -> Response:
    names = list(sources.teams(admin.db))
    return show(request, "routing", tables=tables(admin), teams=names, failed=failed, sent=sent, error=error)
