"""`bible token` creates, lists and revokes API tokens."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from cli.home import open_admin
from cli.options import Email, NewRole
from cli.output.terminal import TERMINAL, say

if TYPE_CHECKING:
    from store.people.tokens import Token

token = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


@token.command()
def create(
    email: Email,
    role: NewRole = None,
    days: Annotated[int, typer.Option(min=1, max=3650, help="How many days the token lasts.")] = 90,
) -> None:
    """Print a new API token that has this person's access.

    The token is shown only once.
    """
    from services.admin import people
    from store.people.tokens import email_address

    email = email_address(email)
    with open_admin() as admin:
        say(people.issue_token(admin, email, role.value if role else None, "api", timedelta(days=days), TERMINAL))


@token.command("list")
def list_tokens() -> None:
    """List the tokens, with their ids, owners and states."""
    from store.people import tokens

    with open_admin() as admin:
        issued = tokens.issued(admin.db)
    for entry in issued:
        created = f"created {entry.created_at:%Y-%m-%d}"
        say(f"{entry.id:>4}  {entry.email}  {entry.role}  {entry.kind}, {created}  {_describe_state(entry)}")
    if not issued:
        say("There are no tokens yet. Create one with `bible token create EMAIL`.")


@token.command()
def revoke(
    token_id: Annotated[int, typer.Argument(metavar="ID", help="The token's id, from `bible token list`.")],
) -> None:
    """Revoke a token, so that it stops working at once."""
    from store.people import tokens

    with open_admin() as admin:
        tokens.revoke(admin.db, admin.actor, token_id)
    say(f"Revoked token {token_id}.")


def _describe_state(entry: "Token") -> str:
    if entry.revoked_at:
        return f"revoked {entry.revoked_at:%Y-%m-%d}"
    if not entry.is_valid:
        return f"expired {entry.expires_at:%Y-%m-%d}"
    if entry.is_paused:
        return f"paused until its owner signs in, expires {entry.expires_at:%Y-%m-%d}"
    return f"active until {entry.expires_at:%Y-%m-%d}"
