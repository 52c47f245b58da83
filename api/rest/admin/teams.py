"""Administration of teams."""

from fastapi import APIRouter
from pydantic import BaseModel

from api.auth.bearer import Admin
from schema.api import admin as shapes
from schema.api.responses import Name
from schema.errors import UsageError
from services.monitoring.status import TeamStatus, team_status
from services.people import teams
from store.db.queries import rows
from store.people.tokens import email_address
from store.sources import sources

router = APIRouter(prefix="/admin", tags=["admin"])


class AllTeams(BaseModel):
    teams: list[TeamStatus]


@router.get("/teams")
def list_teams(admin: Admin) -> AllTeams:
    """Every team, with its members."""
    every = sources.teams(admin.db).values()
    return AllTeams(teams=[team_status(admin.db, admin.store.settings, team) for team in every])


@router.put("/teams/{team}")
def set_team(admin: Admin, team: Name, body: shapes.Members) -> shapes.MemberChange:
    """Makes a team, or replaces its members. If its repo would lose anything, that takes `confirm`."""
    members = teams.circle(admin.db, body.readers, body.groups, body.everyone)
    if members is None and body.owner is None:
        raise UsageError("Say who belongs to the team, with `readers`, `groups` or `everyone`.")
    owner = body.owner and email_address(body.owner)
    change = shapes.MemberChange(team=teams.team_name(team), applied=True, loses=[])
    if members is not None:
        change = teams.change_members(admin.db, admin.actor, admin.reader, team, members, confirmed=body.confirm)
    if change.applied:
        if owner is not None:
            teams.set_owner(admin.db, admin.actor, team, owner)
        admin.recompile()
    return change


@router.get("/groups")
def groups(admin: Admin) -> shapes.Groups:
    """The Slack user groups and Google groups that members and readers can come from."""
    return shapes.Groups(groups=[shapes.Group(**row) for row in rows(admin.db, "directory.groups")])
