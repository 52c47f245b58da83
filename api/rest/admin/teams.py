"""The routes that manage teams."""

from fastapi import APIRouter
from pydantic import BaseModel

from api.auth.bearer import Admin
from schema.api.admin import Groups, MemberChange, Members
from schema.api.responses import Name
from schema.errors import UsageError
from services.admin import teams
from services.monitoring.status import TeamStatus
from services.people.teams import selected_principals
from store.people import directory

router = APIRouter(prefix="/admin", tags=["admin"])


class AllTeams(BaseModel):
    teams: list[TeamStatus]


@router.get("/teams")
def list_teams(admin: Admin) -> AllTeams:
    """Lists every team, with its members."""
    return AllTeams(teams=teams.statuses(admin))


@router.put("/teams/{team}")
def set_team(admin: Admin, team: Name, body: Members) -> MemberChange:
    """Creates a team or replaces its members or owner, which needs `confirm` if its repo would lose content."""
    members = selected_principals(admin.db, body.readers, body.groups, body.everyone)
    if members is None and body.owner is None:
        raise UsageError("Say who belongs to the team, with `readers`, `groups` or `everyone`.")
    return teams.update(admin, team, members, owner=body.owner, confirmed=body.confirm)


@router.get("/groups")
def groups(admin: Admin) -> Groups:
    """Lists the Slack user groups and Google groups that can be team members or readers."""
    return Groups(groups=directory.groups(admin.db))
