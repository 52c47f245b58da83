"""`bible person` disables and enables people."""

from typing import Annotated

import typer

from cli.home import open_admin
from cli.options import Email
from cli.output.terminal import say
from text.plurals import counted

person = typer.Typer(help="Disable a person, or enable them again.", no_args_is_help=True)


@person.command()
def disable(
    email: Email,
    unknown: Annotated[
        bool, typer.Option("--unknown", help="Block the address even if no source, team or token names it yet.")
    ] = False,
) -> None:
    """Take away all of a person's access.

    This ends the sign-ins, tokens and sign-in links under all of their addresses, and blocks new ones.
    """
    from services.admin import people
    from store.people.tokens import email_address

    email = email_address(email)
    with open_admin() as admin:
        ended = people.disable(admin, email, unknown_too=unknown)
    say(f"Disabled {email}, and ended {counted(ended, 'credential')}. They can no longer sign in or get answers.")


@person.command()
def enable(email: Email) -> None:
    """Let a disabled person sign in again.

    Their old sign-ins, tokens and sign-in links do not come back.
    """
    from services.people import disable_people
    from store.people.tokens import email_address

    email = email_address(email)
    with open_admin() as admin:
        disable_people.enable(admin.db, admin.actor, email)
    say(f"Enabled {email}. They need a new sign-in or token.")
