"""`fetch` and `doctor`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from cli.options import AsJson
from cli.output.terminal import TERMINAL, say, say_json
from schema.errors import UsageError
from text.plurals import counted


def fetch(
    postgres: Annotated[bool | None, typer.Option(help="By default, unless BIBLE_DATABASE_URL is set.")] = None,
    tesseract: Annotated[bool | None, typer.Option(help="By default, unless it is on this machine's PATH.")] = None,
    to: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write a new folder for another machine.")] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Install what such a folder holds, offline.")
    ] = None,
) -> None:
    """Download the models and programs now, so that no later command has to."""
    from inference.local.inventory import needed
    from schema.settings import load
    from services import downloads
    from store.db.binaries import POSTGRES, TESSERACT

    if to and source:
        raise UsageError("Give --to on the machine with a network, and --from on the other; not both at once.")
    settings = load()
    usual = {POSTGRES: not settings.database_url, TESSERACT: bool(to) or not shutil.which("tesseract")}
    if source:
        usual = {program: (source / program.folder).is_dir() for program in usual}
    asked = {POSTGRES: postgres, TESSERACT: tesseract}
    programs = [program for program, wanted in asked.items() if (usual[program] if wanted is None else wanted)]
    if to:
        downloads.pack(settings, programs, to.absolute(), TERMINAL)
    elif source:
        downloads.unpack(settings, programs, source.absolute(), TERMINAL)
    else:
        downloads.fetch(settings, programs, TERMINAL)
    what = ", ".join([counted(len(needed(settings)), "model"), *(program.name for program in programs)])
    say(f"Saved in {to}: {what}. `bible fetch --from` installs them." if to else f"Ready without a network: {what}.")


def doctor(as_json: AsJson = False) -> None:
    """Check this installation, and say how to mend each fault. Changes nothing. Exits 1 on a failure."""
    from cli.output import source_reports
    from services.doctor.findings import Report
    from services.doctor.run_checks import examine

    found = []
    for finding in examine():
        found.append(finding)
        if not as_json:
            source_reports.findings([finding])
    failures, warnings = (sum(each.level == level for each in found) for level in ("failure", "warning"))
    if as_json:
        say_json(Report(findings=found))
    else:
        say(f"\n{counted(failures, 'failure')}, {counted(warnings, 'warning')}.")
    if failures:
        raise typer.Exit(1)
