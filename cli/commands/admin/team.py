"""`bible team` sets a team's members, owner and git remote."""

from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_admin, open_home
from cli.options import AsJson, Yes, secret_from_env
from cli.output.terminal import TERMINAL, confirm, say, say_json
from schema.errors import UsageError
from text.plurals import counted

if TYPE_CHECKING:
    from schema.api.admin import MemberChange

MAX_LOSSES_LISTED = 20
team = typer.Typer(help="Create teams, and set their members, owners and git remotes.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="The team's name.")]


@team.command("set")
def set_team(
    name: Name,
    readers: Annotated[str | None, typer.Option(metavar="EMAIL,...", help="Make these people members.")] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Make a Slack user group (@handle) or a Google group members. Repeatable."),
    ] = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="Make all employees members.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead even if the team's repo loses content.")] = False,
) -> None:
    """Create a team, or replace its members.

    The members can read each of the team's folders that has no readers of its own.
    """
    from cli.output import build_reports, status_reports
    from services.admin.teams import update
    from services.people import teams

    name, addresses = teams.team_name(name), [address for address in (readers or "").split(",") if address.strip()]
    with open_admin() as admin:
        members = teams.selected_principals(admin.db, addresses, group or [], everyone)
        if members is None:
            raise UsageError("Say who belongs to the team, with --readers EMAIL,..., --group NAME or --everyone.")
        change = update(admin, name, members, confirmed=yes)
        _show_losses(change)
        if not change.applied:
            confirm("Change the members?")
            update(admin, name, members, confirmed=True)
        build_reports.commit_and_show(admin.store)
        say(f"Team {name}: {status_reports.describe_people(members, status_reports.read_status(admin.store))}")


@team.command()
def owner(
    name: Name,
    email: Annotated[str | None, typer.Argument(help="The owner's address. Leave it out to remove the owner.")] = None,
) -> None:
    """Name the person who receives a team's corrections.

    If a team has no owner, its corrections go to the admins.
    """
    from services.people import teams

    with open_admin() as admin:
        teams.set_owner(admin.db, admin.actor, name, email)
    say(f"Corrections to {name} now go to {email or 'the admins'}.")


@team.command()
def remote(
    name: Name,
    url: Annotated[str | None, typer.Argument(help="The https or ssh address, or the path, of an empty repo.")] = None,
    token_env: Annotated[
        str | None,
        typer.Option(metavar="VAR", help="For https, the environment variable that holds a token or USER:TOKEN."),
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite what the remote's main branch holds.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Stop pushing. The remote keeps what it has.")] = False,
    yes: Yes = False,
) -> None:
    """Push a team's wiki to a git remote, now and after each commit."""
    from cli.output import status_reports
    from compiler.git.transport import checked
    from services.admin.teams import connect_remote
    from services.build import push_repos
    from services.people import teams

    if remove == (url is not None):
        raise UsageError("Give either the remote's URL or --remove.")
    url, token = url and checked(url), secret_from_env("token", token_env) if token_env else None
    with open_admin() as admin:
        chosen = teams.existing(admin.db, name)
        if url is None:
            push_repos.disconnect(admin.db, admin.actor, chosen)
            say(f"The wiki of {chosen.name} is no longer pushed. The remote keeps what it has.")
            return
        members = status_reports.describe_people(chosen.members, status_reports.read_status(admin.store))
        say(f"Whoever can read {url} will see the wiki of {chosen.name}, with its history.")
        say(f"The team's members are: {members}")
        confirm("Push there?", yes=yes)
        pushed = connect_remote(admin, chosen, url, token, TERMINAL, replace=replace)
    if pushed and pushed.error:
        raise typer.Exit(1)
    say("Pushed." if pushed and pushed.pushed_at else "The wiki will be pushed after the next compile.")


@team.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """List the teams, with their members and wikis."""
    from cli.output import status_reports

    with open_home() as store:
        status = status_reports.read_status(store)
    if as_json:
        say_json(status, only="teams")
    else:
        status_reports.show_teams(status)


@team.command()
def groups() -> None:
    """List the Slack and Google groups that can be team members."""
    from store.people import directory

    with open_admin() as admin:
        known = directory.groups(admin.db)
    for group in known:
        say(f"{group.name}  {counted(group.members, 'member')}")
    if not known:
        say("No groups are known yet. They arrive with the first sync of Slack or Drive.")


def _show_losses(change: "MemberChange") -> None:
    if not change.loses:
        return
    total = counted(sum(loss.items for loss in change.loses), "item")
    say(f"The repo {'loses' if change.applied else 'would lose'} {total} that a new member cannot read:")
    for loss in change.loses[:MAX_LOSSES_LISTED]:
        say(f"  {loss.path}" + (f" ({loss.items:,})" if loss.items > 1 else ""))
    if len(change.loses) > MAX_LOSSES_LISTED:
        say(f"  and {len(change.loses) - MAX_LOSSES_LISTED:,} more")
    say("These items also leave the repo's history, permanently. Their readers still get them through the API.")
