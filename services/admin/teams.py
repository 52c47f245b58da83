"""Creates teams, changes their members and owners, and connects their git remotes."""

from schema.api.admin import MemberChange
from schema.errors import UsageError
from schema.progress import Progress
from services.admin.context import AdminContext
from services.build import push_repos
from services.monitoring.status import RemoteStatus, TeamStatus, team_status
from services.people import teams
from store.backup import restored_copy
from store.people.tokens import email_address
from store.sources import sources
from store.sources.sources import Team


def statuses(admin: AdminContext) -> list[TeamStatus]:
    return [team_status(admin.db, admin.settings, team) for team in sources.teams(admin.db).values()]


def create(admin: AdminContext, name: str, members: frozenset[str], owner: str) -> str:
    """Creates a team that does not exist yet, and returns its name as stored."""
    name = teams.team_name(name)
    if name in sources.teams(admin.db):
        raise UsageError(f"There is a team called {name} already.")
    update(admin, name, members, owner=owner)
    return name


def update(
    admin: AdminContext, name: str, members: frozenset[str] | None, *, owner: str | None = None, confirmed: bool = False
) -> MemberChange:
    """Sets a team's members, its owner or both, and creates the team if needed. An empty `owner` removes the owner.

    If the new members would take anything out of the team's repo, nothing changes unless it is `confirmed`.
    """
    owner = owner and email_address(owner)
    change = MemberChange(team=teams.team_name(name), applied=True, loses=[])
    if members is not None:
        change = teams.change_members(admin.db, admin.actor, admin.reader, name, members, confirmed=confirmed)
    if change.applied:
        if owner is not None:
            teams.set_owner(admin.db, admin.actor, name, owner)
        admin.queue_compile()
    return change


def connect_remote(
    admin: AdminContext, team: Team, url: str, token: str | None, progress: Progress, *, replace: bool
) -> RemoteStatus | None:
    """Saves the team's git remote, pushes to it, and returns how that went."""
    push_repos.connect(admin.db, admin.settings, admin.actor, team, url, token, replace=replace)
    restored_copy.resume_remote(admin.db, url)
    push_repos.push_now(admin.db, admin.settings, progress)
    return team_status(admin.db, admin.settings, team).remote
