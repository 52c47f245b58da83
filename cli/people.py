"""`team` and `token`."""

from enum import StrEnum
from typing import Annotated

import typer

from cli.options import Everyone, Readers
from cli.terminal import TERMINAL, home, say
from schema.errors import UsageError

team = typer.Typer(help="Set who belongs to a team.", no_args_is_help=True)
token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


class Role(StrEnum):
    employee = "employee"
    compliance = "compliance"
    admin = "admin"


@team.command("set")
def set_team(name: str, readers: Readers = None, everyone: Everyone = False) -> None:
    """Create a team or replace its members, who read every folder that has no readers of its own."""
    from cli import reports
    from jobs import build, registry
    from jobs.status import status
    from store.audit import shell_actor
    from store.intake import Changes

    name, members = registry.team_name(name), registry.principals(readers, everyone)
    if members is None:
        raise UsageError("Say who belongs to the team, with --readers EMAIL,... or --everyone.")
    with home() as store, store.building(TERMINAL) as db:
        registry.set_members(db, shell_actor(), name, members)
        reports.changes(build.Report(changes=Changes(), wikis=build.compile_all(store, db, TERMINAL)))
        say(f"Team {name}: {reports.people(members, status(store, db))}")


@token.command()
def create(
    email: str,
    role: Annotated[Role | None, typer.Option(help="Give the person this role. It grants no reading.")] = None,
) -> None:
    """Print a new token that reads as this person. It is shown only once."""
    from store import access, tokens
    from store.audit import shell_actor

    email = tokens.email_address(email)
    with home() as store, store.writing() as db:
        if access.reader(db, email).standing == "deactivated":
            TERMINAL.announce(f"Warning: {email} is deactivated in Slack, so this token will be refused.")
        created = tokens.create(db, shell_actor(), email, role and role.value)
    say(created)


@token.command("list")
def list_tokens() -> None:
    """Show each token's id, owner and state."""
    from store import tokens

    with home() as store, store.reading() as db:
        issued = tokens.issued(db)
    for each in issued:
        state = f"revoked {each.revoked_at:%Y-%m-%d}" if each.revoked_at else "active"
        say(f"{each.id:>4}  {each.email}  {each.role}  created {each.created_at:%Y-%m-%d}  {state}")
    if not issued:
        say("No tokens yet. Make one with `bible token create EMAIL`.")


@token.command()
def revoke(token_id: Annotated[int, typer.Argument(metavar="ID", help="From `bible token list`.")]) -> None:
    """End a token at once."""
    from store import tokens
    from store.audit import shell_actor

    with home() as store, store.writing() as db:
        tokens.revoke(db, shell_actor(), token_id)
    say(f"Revoked token {token_id}.")
