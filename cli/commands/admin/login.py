"""`bible login` prints a sign-in link."""

from datetime import timedelta
from typing import Annotated

import typer

from cli.home import open_admin
from cli.options import Email, NewRole
from cli.output.terminal import TERMINAL, say

LINK_LIFETIME = timedelta(minutes=15)


def login(
    email: Email,
    role: NewRole = None,
    url: Annotated[
        str | None, typer.Option(help="The web app's address. By default BIBLE_PUBLIC_URL, or http://127.0.0.1:8000.")
    ] = None,
) -> None:
    """Print a link that signs a person in to the web app.

    The link works once, within 15 minutes.
    """
    from services.admin import people
    from store.people.tokens import email_address

    email = email_address(email)
    with open_admin() as admin:
        token = people.issue_token(admin, email, role.value if role else None, "link", LINK_LIFETIME, TERMINAL)
    say(sign_in_link(url or admin.settings.public_url or "http://127.0.0.1:8000", token))


def sign_in_link(address: str, token: str) -> str:
    return f"{address.rstrip('/')}/login/link/{token}"
