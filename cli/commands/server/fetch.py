"""`bible fetch` downloads the models and programs in advance."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from cli.output.terminal import TERMINAL, say
from schema.errors import UsageError
from text.plurals import counted


def fetch(
    postgres: Annotated[
        bool | None, typer.Option(help="Include Postgres. By default it is included unless BIBLE_DATABASE_URL is set.")
    ] = None,
    tesseract: Annotated[
        bool | None, typer.Option(help="Include Tesseract. By default it is included unless it is on the PATH.")
    ] = None,
    pandoc: Annotated[
        bool | None, typer.Option(help="Include Pandoc, which reads epub and rst files. By default it is included.")
    ] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save the downloads in this new folder, for another machine.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Install offline from a folder that --to wrote.")
    ] = None,
) -> None:
    """Download the models and programs now, instead of at first use."""
    from inference.local.inventory import named, needed
    from schema.settings import load
    from services import downloads
    from store.db.binaries import PANDOC, POSTGRES, TESSERACT

    if to and source:
        raise UsageError("Give --to on the machine with a network, and --from on the other; not both at once.")
    settings = load()
    defaults = {POSTGRES: not settings.database_url, TESSERACT: bool(to) or not shutil.which("tesseract"), PANDOC: True}
    if source:
        defaults = {program: (source / program.folder).is_dir() for program in defaults}
    choices = {POSTGRES: postgres, TESSERACT: tesseract, PANDOC: pandoc}
    programs = [program for program, choice in choices.items() if (defaults[program] if choice is None else choice)]
    if to:
        downloads.pack(settings, programs, to.absolute(), TERMINAL)
    elif source:
        downloads.unpack(settings, programs, source.absolute(), TERMINAL)
    else:
        downloads.fetch(settings, programs, TERMINAL)
    models = len({model.release for model in needed(settings)}) + len(named(settings))
    what = ", ".join([counted(models, "model"), *(program.name for program in programs)])
    say(f"Saved in {to}: {what}. `bible fetch --from` installs them." if to else f"Ready without a network: {what}.")
