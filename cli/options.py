"""Options that several commands share, and the checks of their values."""

import os
from datetime import date
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from schema.errors import UsageError


class Role(StrEnum):
    employee = "employee"
    compliance = "compliance"
    admin = "admin"


AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]
Email = Annotated[str, typer.Argument(help="The person's email address.")]
NewRole = Annotated[
    Role | None, typer.Option(help="Also give the person this role. A role allows actions, and gives no read access.")
]

Everyone = Annotated[bool, typer.Option("--everyone", help="Let all employees read it.")]
Readers = Annotated[str | None, typer.Option(metavar="EMAIL,...", help="Let only these people read it.")]
TargetTeam = Annotated[
    str | None, typer.Option(metavar="NAME", help="The team whose wiki it feeds. A new source feeds the company wiki.")
]
NeverSend = Annotated[
    bool | None, typer.Option("--never-send/--allow-send", help="Never send its text to a model, or allow that again.")
]

As = Annotated[
    str | None, typer.Option("--as", metavar="EMAIL", help="Read with this person's access. The audit log records it.")
]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="Use only what had been stated by this day.")]
OnlyTeam = Annotated[str | None, typer.Option(metavar="NAME", help="Limit it to this team's wiki and sources.")]
Slug = Annotated[str, typer.Argument(help="The page's slug, which is its file name without .md.")]
PageTeam = Annotated[str, typer.Option(metavar="NAME", help="The team whose wiki has the page.")]

_filter = partial(typer.Option, rich_help_panel="Filters")
Since = Annotated[str | None, _filter(metavar="DATE", help="Use only what is dated this day or later.")]
Until = Annotated[str | None, _filter(metavar="DATE", help="Use only what is dated this day or earlier.")]
Undated = Annotated[bool, _filter("--undated", help="With --since or --until, also use files that have no date.")]
Author = Annotated[str | None, _filter(metavar="NAME", help="Use only what this person wrote or owns.")]
OnlySource = Annotated[
    str | None, _filter(metavar="NAME", help="Use only this source, or one kind: slack, drive, folder or uploads.")
]
OnlyPath = Annotated[str | None, _filter("--path", metavar="PATH", help="Use only this file or folder of a source.")]
Channel = Annotated[str | None, _filter(metavar="NAME", help="Use only this Slack channel.")]

Host = Annotated[str, typer.Option(help="The address to listen on.")]
MetricsPort = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Serve /metrics, /healthz and /livez on this port, with no token.")
]


def parse_date(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is not a date. Write it like 2026-03-31.") from None


def checked_text(text: str, what: str) -> str:
    """Applies the API's limits on a question to text from the command line. `what` names it in the error."""
    from pydantic import TypeAdapter, ValidationError

    from schema.api.responses import Query

    try:
        return TypeAdapter(Query).validate_python(text)
    except ValidationError as error:
        raise UsageError(f"Cannot use this {what}. {error.errors()[0]['msg']}.") from None


def secret_from_env(name: str, variable: str) -> str:
    """The secret in the environment variable that the option --NAME-env names."""
    if secret := os.environ.get(variable, "").strip():
        return secret
    # What was given may be the secret itself, so it is repeated only if it looks like a variable's name.
    shown = variable if variable.isidentifier() and variable.isupper() else "that variable"
    raise UsageError(
        f"--{name.replace('_', '-')}-env takes the name of an environment variable, and {shown} is not set."
    )
