"""Teams, with their members and owners."""

from typing import Any

from fastapi import APIRouter, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin import people_picker, routing
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import REFUSALS, show
from schema.api.responses import Name
from schema.errors import UsageError
from services.monitoring.status import team_status
from services.people import teams
from store.acl import explanation
from store.people.tokens import email_address
from store.sources import sources
from store.sources.sources import Team

router = APIRouter(prefix="/teams")


@router.get("")
def listed(request: Request, admin: SignedInAdmin) -> Response:
    return _list(request, admin, Fields({"who": "some"}))


@router.post("")
def create(request: Request, admin: SignedInAdmin, sent: Sent) -> Response:
    try:
        name, owner = teams.team_name(sent["name"]), sent["owner"] and email_address(sent["owner"])
        if name in sources.teams(admin.db):
            raise UsageError(f"There is a team called {name} already.")
        teams.change_members(
            admin.db, admin.actor, admin.reader, name, people_picker.chosen(admin, sent), confirmed=False
        )
        teams.set_owner(admin.db, admin.actor, name, owner)
    except REFUSALS as error:
        return _list(request, admin, sent, error)
    admin.recompile()
    return rendering.redirect(f"/admin/teams/{name}", f"The team {name} is made. Now give it something to read.")


@router.get("/{team}")
def one(request: Request, admin: SignedInAdmin, team: Name) -> Response:
    return _team(request, admin, teams.existing(admin.db, team))


@router.post("/{team}/members")
def set_members(request: Request, admin: SignedInAdmin, team: Name, sent: Sent) -> Response:
    found = teams.existing(admin.db, team)
    try:
        members, confirmed = people_picker.chosen(admin, sent), bool(sent["confirm"])
        change = teams.change_members(admin.db, admin.actor, admin.reader, found.name, members, confirmed=confirmed)
    except REFUSALS as error:
        return _team(request, admin, found, typed=sent, error=error)
    if not change.applied:
        names = sorted(explanation.named(admin.db, members).values())
        return show(request, "losses", change=change, typed=sent, members=names)
    admin.recompile()
    return rendering.redirect(f"/admin/teams/{found.name}", "The members are saved.")


@router.post("/{team}/owner")
def set_owner(request: Request, admin: SignedInAdmin, team: Name, sent: Sent) -> Response:
    found = teams.existing(admin.db, team)
    try:
        teams.set_owner(admin.db, admin.actor, found.name, sent["owner"])
    except REFUSALS as error:
        return _team(request, admin, found, owner=sent, error=error)
    return rendering.redirect(f"/admin/teams/{found.name}", "The owner is saved.")


def _list(request: Request, admin: AdminContext, typed: Fields, error: Exception | None = None) -> Response:
    every = [team_status(admin.db, admin.store.settings, team) for team in sources.teams(admin.db).values()]
    names = explanation.named(admin.db, {each for team in every for each in team.members})
    return show(
        request, "teams", teams=every, names=names, groups=people_picker.groups(admin, typed), typed=typed, error=error
    )


def _team(request: Request, admin: AdminContext, team: Team, *, typed: Fields | None = None, **values: Any) -> Response:
    typed = typed or people_picker.fields(team.members)
    values.setdefault("owner", Fields({"owner": team.owner}))
    return show(
        request,
        "team",
        team=team_status(admin.db, admin.store.settings, team),
        typed=typed,
        groups=people_picker.groups(admin, typed),
        feeds=[(each.id, each.name) for each in sources.active(admin.db) if each.team == team.name],
        routes=[route for each in routing.tables(admin) for route in each.routes if route.team == team.name],
        **values,
    )
