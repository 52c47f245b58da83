"""Lists, adds and removes routes, which send a channel or Drive folder to a team's wiki."""

import re
from dataclasses import dataclass

from schema.errors import NotFoundError
from services.admin.context import AdminContext
from services.admin.visible_places import VisiblePlaces
from services.people import teams
from services.visible_names import RESTRICTED
from store.monitoring import admin_screens
from store.sources import sources
from store.sources.sources import Source

MAX_SUGGESTIONS = 500
# Slack's and Drive's ids can be routed too, but are of no use as suggestions.
_PLACE_ID = re.compile(r"[CG][A-Z0-9]{8,}|[01][\w-]{18,}")


@dataclass(frozen=True, order=True)
class VisibleRoute:
    place: str  # RESTRICTED if the admin may not see the name
    team: str
    source: str
    handle: str


@dataclass(frozen=True, kw_only=True)
class RoutingTable:
    """The routes of one source."""

    id: int
    name: str
    kind: str
    team: str  # which gets everything that has no route
    routes: list[VisibleRoute]
    suggested: list[str]


def tables(admin: AdminContext) -> list[RoutingTable]:
    return [_table(admin, source) for source in sources.active(admin.db) if source.kind not in ("folder", "uploads")]


def add(admin: AdminContext, source: Source, place: str, team: str) -> int:
    """Returns how many items the place holds, counting only those that the admin can read."""
    items = teams.route(admin.db, admin.actor, source, place, team, admin.reader)
    admin.queue_compile()
    return items


def remove(admin: AdminContext, source: Source, place: str) -> int:
    """Sends the place back to its source's team. Returns the same count as `add`."""
    items = teams.route(admin.db, admin.actor, source, place, None, admin.reader)
    admin.queue_compile()
    return items


def remove_by_handle(admin: AdminContext, source: Source, handle: str) -> None:
    """Removes a route even if the admin may not see its place."""
    places = {route.handle: route.place for route in admin_screens.routes(admin.db, source.id)}
    if handle not in places:
        raise NotFoundError("Someone has changed or removed that route in the meantime.")
    remove(admin, source, places[handle])


def _table(admin: AdminContext, source: Source) -> RoutingTable:
    places = VisiblePlaces(admin, source)
    routes = sorted(
        VisibleRoute(route.place if places.shows(route.place) else RESTRICTED, route.team, source.name, route.handle)
        for route in admin_screens.routes(admin.db, source.id)
    )
    names = [place for place in places.readable if not _PLACE_ID.fullmatch(place)][:MAX_SUGGESTIONS]
    return RoutingTable(
        id=source.id, name=source.name, kind=source.kind, team=source.team, routes=routes, suggested=names
    )
