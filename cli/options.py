"""Options that several commands share."""

from datetime import date
from typing import Annotated

import typer

from schema.errors import UsageError

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Everyone = Annotated[bool, typer.Option("--everyone", help="Let all employees read.")]
Readers = Annotated[str | None, typer.Option(metavar="EMAIL,...", help="Let only these people read.")]
Team = Annotated[str | None, typer.Option(metavar="NAME", help="The wiki that it feeds; company at first.")]
NeverSend = Annotated[bool | None, typer.Option("--never-send/--allow-send", help="Keep it from every model, or not.")]
As = Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Read as this person. This is audited.")]
AsOf = Annotated[str | None, typer.Option(metavar="DATE", help="Use only what had been stated by this day.")]


def day(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is not a date. Write it like 2026-03-31.") from None
