"""Options that several commands share."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Everyone = Annotated[bool, typer.Option("--everyone", help="Let all employees read.")]
Readers = Annotated[str | None, typer.Option(metavar="EMAIL,...", help="Let only these people read.")]
