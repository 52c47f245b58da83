"""The `bible` command. Commands import what they need when they run, which keeps `--help` quick."""

import io
import signal
import sys
from typing import Annotated

import typer

from cli import (
    agents,
    asking,
    auditing,
    building,
    correcting,
    demo,
    erasing,
    evaluating,
    exporting,
    installing,
    items,
    keeping,
    linting,
    people,
    reviewing,
    service,
    sources,
    wiki,
)
from cli.terminal import say, warn
from schema.errors import DISK_FULL, BibleError, UsageError, is_disk_full

app = typer.Typer(
    name="bible",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Its tracebacks would print local variables, which hold source text.
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    building.build,
    asking.ask,
    asking.search,
    wiki.page,
    service.serve,
    service.worker,
    agents.mcp,
    people.login,
):
    app.command()(command)
for upkeep in (
    asking.save,
    wiki.unsave,
    building.status,
    linting.lint,
    linting.merge,
    wiki.rejects,
    service.verify,
    keeping.rebuild,
    keeping.backup,
    keeping.restore,
    keeping.replay,
    keeping.activate,
    keeping.migrate,
    installing.doctor,
    installing.fetch,
    service.stop,
):
    app.command()(upkeep)
app.command("eval")(evaluating.evaluate)
for compliance in (erasing.erase, erasing.purge, erasing.erasures):
    app.command()(compliance)
app.add_typer(exporting.export, name="export")
app.add_typer(reviewing.review, name="review")
app.add_typer(correcting.correction, name="correction")
app.add_typer(auditing.audit, name="audit")
app.add_typer(erasing.hold, name="hold")
app.add_typer(sources.source, name="source")
app.add_typer(items.item, name="item")
app.add_typer(wiki.schema, name="schema")
app.add_typer(people.team, name="team")
app.add_typer(people.person, name="person")
app.add_typer(people.token, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(version("company-bible"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Compile Slack and documents into cited, access-controlled wikis. Try `bible demo` first."""


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Leave through `finally`, so that no half-written archive or export stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except Exception as error:
        import psycopg

        if is_disk_full(error):
            warn(f"Error: {DISK_FULL} Nothing stored was lost.\n{error}")
        elif isinstance(error, BibleError):
            warn(f"Error: {error}")
        elif isinstance(error, OSError):
            warn(f"Error: {error}. Nothing stored was lost; fix the cause and run the command again.")
        elif isinstance(error, psycopg.OperationalError):
            warn(f"Error: the database failed: {error}\nNothing stored was lost; run the command again.")
        else:
            raise
        sys.exit(2 if isinstance(error, UsageError) else 1)
