"""`team`, `person`, `token` and `login`."""

from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, Everyone, Readers
from cli.output.terminal import TERMINAL, agree, home, say
from schema.errors import UsageError

if TYPE_CHECKING:
    from store.people.tokens import Kind

LINK_LIFETIME = timedelta(minutes=15)
team = typer.Typer(help="List teams, and set who belongs to them.", no_args_is_help=True)
person = typer.Typer(help="Disable a person, or enable them again.", no_args_is_help=True)
token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


class Role(StrEnum):
    employee = "employee"
    compliance = "compliance"
    admin = "admin"


@team.command("set")
def set_team(
    name: str,
    readers: Readers = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A Slack user group as @handle, or a Google group.")
    ] = None,
    everyone: Everyone = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do it even if the team's repo loses something.")] = False,
) -> None:
    """Create a team or replace its members, who read every folder that has no readers of its own."""
    from cli.output import build_reports, source_reports
    from services.people import teams
    from store.audit.audit_log import shell_actor

    name, addresses = teams.team_name(name), [each for each in (readers or "").split(",") if each.strip()]
    with home() as store:
        with store.pool.connection() as db:
            members = teams.circle(db, addresses, group or [], everyone)
            if members is None:
                raise UsageError("Say who belongs to the team, with --readers EMAIL,..., --group NAME or --everyone.")
            change = teams.change_members(db, shell_actor(), None, name, members, confirmed=yes)
            source_reports.losses(change)
            if not change.applied:
                agree("Change the members?")
                teams.set_members(db, shell_actor(), name, members)
        build_reports.republish(store)
        say(f"Team {name}: {build_reports.people(members, build_reports.gather(store))}")


@team.command()
def owner(
    name: str, email: Annotated[str | None, typer.Argument(help="Left out, the team has no owner.")] = None
) -> None:
    """Name the person who gets a team's corrections. Without one, they go to the admins."""
    from services.people import teams
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        teams.set_owner(db, shell_actor(), name, email)
    say(f"Corrections to {name} now go to {email or 'the admins'}.")


@team.command()
def remote(
    name: str,
    url: Annotated[str | None, typer.Argument(help="An empty repo, over https or ssh, or a path.")] = None,
    token_env: Annotated[
        str | None, typer.Option(metavar="VAR", help="For https: the variable with a token, or with USER:TOKEN.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite what its main branch holds.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Stop pushing. The remote keeps what it has.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Push a team's repo to a git remote, now and after each commit."""
    from cli.commands.admin.source_add import secret
    from cli.output import build_reports
    from compiler.git.transport import checked
    from services.build import push_repos
    from services.people import teams
    from store.audit.audit_log import shell_actor
    from store.backup import restored_copy
    from store.git import remotes

    if remove == (url is not None):
        raise UsageError("Give either the remote's URL or --remove.")
    url, token = url and checked(url), secret("token", token_env) if token_env else None
    with home() as store, store.pool.connection() as db:
        chosen = teams.existing(db, name)
        if url is None:
            push_repos.disconnect(db, shell_actor(), chosen)
            say(f"The wiki of {chosen.name} is no longer pushed. The remote keeps what it has.")
            return
        say(f"Whoever can read {url} will see the wiki of {chosen.name}, with its history.")
        say(f"Its members are: {build_reports.people(chosen.members, build_reports.gather(store))}")
        agree("Push there?", already=yes)
        push_repos.connect(db, store.settings, shell_actor(), chosen, url, token, replace=replace)
        restored_copy.resume_remote(db, url)
        push_repos.push_now(db, store.settings, TERMINAL)
        state = remotes.standing(db, chosen.id).remote
    if state and state.error:
        raise typer.Exit(1)
    say("Pushed." if state and state.pushed_at else "It will be pushed after the next compile.")


@team.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """Show each team's members and wiki."""
    from cli.output import build_reports

    with home() as store:
        state = build_reports.gather(store)
    if as_json:
        say(state.model_dump_json(indent=2, ensure_ascii=True, include={"teams"}))
    else:
        build_reports.teams(state)


@team.command()
def groups() -> None:
    """Show the Slack user groups and Google groups that a team's members can come from."""
    from store.db.queries import rows
    from text.plurals import counted

    with home() as store, store.reading() as db:
        known = rows(db, "directory.groups")
    for row in known:
        say(f"{row['name']}  {counted(row['members'], 'member')}")
    if not known:
        say("No groups yet. They come with the first sync of Slack or Drive.")


@person.command()
def disable(
    email: str,
    unknown: Annotated[bool, typer.Option("--unknown", help="Block an address that nothing here names yet.")] = False,
) -> None:
    """End a person's sign-ins, tokens and links under all of their addresses, and block new ones."""
    from services.people import disable_people
    from store.audit.audit_log import shell_actor
    from store.people.tokens import email_address
    from text.plurals import counted

    email = email_address(email)
    with home() as store, store.pool.connection() as db:
        ended = disable_people.disable(db, shell_actor(), email, keep_an_admin=False, unknown_too=unknown)
    say(f"Disabled {email}, and ended {counted(ended, 'credential')}. They can no longer sign in or get answers.")


@person.command()
def enable(email: str) -> None:
    """Let a disabled person sign in again. Their old sign-ins, tokens and links stay ended."""
    from services.people import disable_people
    from store.audit.audit_log import shell_actor
    from store.people.tokens import email_address

    email = email_address(email)
    with home() as store, store.pool.connection() as db:
        disable_people.enable(db, shell_actor(), email)
    say(f"Enabled {email}. They need a new sign-in or token.")


@token.command()
def create(
    email: str,
    role: Annotated[Role | None, typer.Option(help="Give the person this role. It grants no reading.")] = None,
    days: Annotated[int, typer.Option(min=1, max=3650, help="How long it lasts.")] = 90,
) -> None:
    """Print a new token that reads as this person. It is shown only once."""
    say(_issue(email, role, "api", timedelta(days=days)))


def login(
    email: str,
    role: Annotated[Role | None, typer.Option(help="Give the person this role. It grants no reading.")] = None,
    url: Annotated[str | None, typer.Option(help="Where `serve` listens, unless BIBLE_PUBLIC_URL says.")] = None,
) -> None:
    """Print a link that signs this person in to the web app. It works once, within 15 minutes."""
    from schema.settings import load

    say(sign_in_link(url or load().public_url or "http://127.0.0.1:8000", _issue(email, role, "link", LINK_LIFETIME)))


def sign_in_link(address: str, token: str) -> str:
    return f"{address.rstrip('/')}/login/link/{token}"


def _issue(email: str, role: Role | None, kind: "Kind", lifetime: timedelta) -> str:
    from store.acl import access
    from store.audit.audit_log import shell_actor
    from store.people import tokens

    email = tokens.email_address(email)
    with home() as store, store.writing() as db:
        made = tokens.create(db, shell_actor(), email, role.value if role else None, kind=kind, lifetime=lifetime)
        if access.reader(db, email).standing == "deactivated":
            TERMINAL.announce(f"Warning: {email} is deactivated, so this token will be refused.")
        return made


@token.command("list")
def list_tokens() -> None:
    """Show each token's id, owner and state."""
    from store.people import tokens

    with home() as store, store.reading() as db:
        issued = tokens.issued(db)
    for each in issued:
        ends = f"{'active until' if each.is_valid else 'expired'} {each.expires_at:%Y-%m-%d}"
        if each.is_valid and each.is_paused:
            ends = f"paused until its owner signs in, expires {each.expires_at:%Y-%m-%d}"
        state = f"revoked {each.revoked_at:%Y-%m-%d}" if each.revoked_at else ends
        say(f"{each.id:>4}  {each.email}  {each.role}  {each.kind}, created {each.created_at:%Y-%m-%d}  {state}")
    if not issued:
        say("No tokens yet. Make one with `bible token create EMAIL`.")


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID", help="From `bible token list`.")]) -> None:
    """End a token at once."""
    from store.audit.audit_log import shell_actor
    from store.people import tokens

    with home() as store, store.writing() as db:
        tokens.revoke(db, shell_actor(), token_id)
    say(f"Revoked token {token_id}.")
