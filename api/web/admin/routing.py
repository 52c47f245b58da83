"""The screen that sends channels and Drive folders to teams' wikis."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import FORM_ERRORS, show
from api.web.admin.sources import ChosenSource
from api.web.forms import FormFields, SubmittedForm
from schema.api.admin import Route
from services.admin import routing
from services.admin.context import AdminContext
from store.sources import sources

router = APIRouter()


@router.get("/routing")
def list_routes(request: Request, admin: SignedInAdmin) -> Response:
    return _routing_screen(request, admin)


@router.post("/sources/{source}/routes")
def route(request: Request, admin: SignedInAdmin, chosen: ChosenSource, form: SubmittedForm) -> Response:
    try:
        new = Route(place=form["place"], team=form["team"])
        items = routing.add(admin, chosen, new.place, new.team)
    except FORM_ERRORS as error:
        return _routing_screen(request, admin, {chosen.id: form}, error)
    advice = "" if items else " It matches nothing that you can read, so check its spelling."
    return rendering.redirect("/admin/routing", f"The route is saved.{advice}")


@router.post("/sources/{source}/routes/remove")
def unroute(admin: SignedInAdmin, chosen: ChosenSource, form: SubmittedForm) -> Response:
    routing.remove_by_handle(admin, chosen, form["route"])
    return rendering.redirect("/admin/routing", "The route is removed.")


def _routing_screen(
    request: Request, admin: AdminContext, refused: dict[int, FormFields] | None = None, error: Exception | None = None
) -> Response:
    """`refused` holds what was typed into a source's form, by the source's id, so that it is shown again."""
    teams = list(sources.teams(admin.db))
    return show(request, "routing", tables=routing.tables(admin), teams=teams, refused=refused or {}, error=error)
