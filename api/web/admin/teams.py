"""The screens for teams, with their members and owners."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin import people_picker
from api.web.admin.screens import FORM_ERRORS, show
from api.web.forms import FormFields, SubmittedForm
from schema.api.responses import Name
from services.admin import routing, teams
from services.admin.context import AdminContext
from services.monitoring.status import team_status
from services.people.teams import existing, set_owner
from store.acl import explanation
from store.sources import sources
from store.sources.sources import Team

router = APIRouter(prefix="/teams")


@router.get("")
def list_teams(request: Request, admin: SignedInAdmin) -> Response:
    return _teams_screen(request, admin, FormFields({"who": "some"}))


@router.post("")
def create(request: Request, admin: SignedInAdmin, form: SubmittedForm) -> Response:
    try:
        name = teams.create(admin, form["name"], people_picker.chosen(admin, form), form["owner"])
    except FORM_ERRORS as error:
        return _teams_screen(request, admin, form, error)
    return rendering.redirect(f"/admin/teams/{name}", f"The team {name} is created. Now give it a source or a route.")


@router.get("/{team}")
def show_team(request: Request, admin: SignedInAdmin, team: Name) -> Response:
    return _team_screen(request, admin, existing(admin.db, team))


@router.post("/{team}/members")
def save_members(request: Request, admin: SignedInAdmin, team: Name, form: SubmittedForm) -> Response:
    found = existing(admin.db, team)
    try:
        members = people_picker.chosen(admin, form)
        change = teams.update(admin, found.name, members, confirmed=bool(form["confirm"]))
    except FORM_ERRORS as error:
        return _team_screen(request, admin, found, members_form=form, error=error)
    if not change.applied:
        names = sorted(explanation.describe_principals(admin.db, members).values())
        return show(request, "losses", change=change, form=form, members=names)
    return rendering.redirect(f"/admin/teams/{found.name}", "The members are saved.")


@router.post("/{team}/owner")
def save_owner(request: Request, admin: SignedInAdmin, team: Name, form: SubmittedForm) -> Response:
    found = existing(admin.db, team)
    try:
        set_owner(admin.db, admin.actor, found.name, form["owner"])
    except FORM_ERRORS as error:
        return _team_screen(request, admin, found, owner_form=form, error=error)
    return rendering.redirect(f"/admin/teams/{found.name}", "The owner is saved.")


def _teams_screen(request: Request, admin: AdminContext, form: FormFields, error: Exception | None = None) -> Response:
    statuses = teams.statuses(admin)
    names = explanation.describe_principals(admin.db, {member for team in statuses for member in team.members})
    groups = people_picker.groups(admin, form)
    return show(request, "teams", teams=statuses, names=names, groups=groups, form=form, error=error)


def _team_screen(
    request: Request,
    admin: AdminContext,
    team: Team,
    *,
    members_form: FormFields | None = None,
    owner_form: FormFields | None = None,
    error: Exception | None = None,
) -> Response:
    members_form = members_form or people_picker.prefilled(team.members)
    return show(
        request,
        "team",
        team=team_status(admin.db, admin.settings, team),
        form=members_form,
        owner=owner_form or FormFields({"owner": team.owner}),
        groups=people_picker.groups(admin, members_form),
        feeds=[(source.id, source.name) for source in sources.active(admin.db) if source.team == team.name],
        routes=[route for table in routing.tables(admin) for route in table.routes if route.team == team.name],
        error=error,
    )
