"""The `bible` command. Commands import what they need when they run, which keeps `--help` quick."""

import io
import signal
import sys
from typing import Annotated

import typer

from cli.commands import ask, build, correction, demo, eval, export, mcp, page
from cli.commands.admin import item, people, source
from cli.commands.compliance import audit, erase, lint, review
from cli.commands.server import backup, doctor, serve
from cli.output.terminal import say, warn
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
    build.build,
    ask.ask,
    ask.search,
    page.page,
    serve.serve,
    serve.worker,
    mcp.mcp,
    people.login,
):
    app.command()(command)
for upkeep in (
    ask.save,
    page.unsave,
    build.status,
    lint.lint,
    lint.merge,
    page.rejects,
    serve.verify,
    backup.rebuild,
    backup.backup,
    backup.restore,
    backup.replay,
    backup.activate,
    backup.migrate,
    doctor.doctor,
    doctor.fetch,
    serve.stop,
):
    app.command()(upkeep)
app.command("eval")(eval.evaluate)
for compliance in (erase.erase, erase.purge, erase.erasures):
    app.command()(compliance)
app.add_typer(export.export, name="export")
app.add_typer(review.review, name="review")
app.add_typer(correction.correction, name="correction")
app.add_typer(audit.audit, name="audit")
app.add_typer(erase.hold, name="hold")
app.add_typer(source.source, name="source")
app.add_typer(item.item, name="item")
app.add_typer(page.schema, name="schema")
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
        from store.db import DatabaseUnavailableError

        if is_disk_full(error):
            warn(f"Error: {DISK_FULL} Nothing stored was lost.\n{error}")
        elif isinstance(error, BibleError):
            warn(f"Error: {error}")
        elif isinstance(error, OSError):
            warn(f"Error: {error}. Nothing stored was lost; fix the cause and run the command again.")
        elif isinstance(error, DatabaseUnavailableError):
            warn(f"Error: the database failed: {error}\nNothing stored was lost; run the command again.")
        else:
            raise
        sys.exit(2 if isinstance(error, UsageError) else 1)
