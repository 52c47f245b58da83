"""The `bible` command. Commands import what they need when they run, which keeps `--help` quick."""

import io
import signal
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from cli.commands import (
    ask,
    build,
    changes,
    correction,
    demo,
    eval,
    export,
    mcp,
    overtaken,
    page,
    rejects,
    save,
    search,
    status,
    unsave,
)
from cli.commands.admin import item, login, person, proposal, schema, source, team, token
from cli.commands.compliance import audit, erase, erasures, hold, lint, merge, purge, review
from cli.commands.server import (
    activate,
    backup,
    doctor,
    fetch,
    migrate,
    rebuild,
    replay,
    reread,
    restore,
    serve,
    stop,
    verify,
    worker,
)
from cli.output.terminal import say, warn
from schema.errors import DISK_FULL, BibleError, UsageError, is_disk_full

# The sections of `bible --help`. Each module defines a function or a command group of its own name.
SECTIONS = {
    "Getting started": (demo, build, status),
    "Sources, teams and people": (source, item, schema, team, proposal, person, token, login),
    "Asking and reading": (ask, search, page, changes, overtaken, save, unsave, correction, export, rejects, eval, mcp),
    "Review and compliance": (review, lint, merge, audit, erase, purge, erasures, hold),
    "Running a server": (serve, worker, stop, doctor, fetch, migrate, verify, rebuild, reread),
    "Backups": (backup, restore, replay, activate),
}
_NAMES = {module: module.__name__.rpartition(".")[2] for modules in SECTIONS.values() for module in modules}


class _SectionedGroup(TyperGroup):
    """Lists the commands by section. Typer does that only through rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, modules in SECTIONS.items():
            names = [_NAMES[module] for module in modules]
            with formatter.section(title):
                formatter.write_dl([(name, self.commands[name].get_short_help_str(120)) for name in names])


app = typer.Typer(
    name="bible",
    cls=_SectionedGroup,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Its tracebacks would print local variables, which hold source text.
    pretty_exceptions_enable=False,
)
for _module, _name in _NAMES.items():
    _command: typer.Typer | Callable[..., None] = getattr(_module, _name)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_name)
    else:
        app.command(_name)(_command)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        say(version("company-bible"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Compile Slack and documents into cited, access-controlled wikis. Try `bible demo` first."""


def run() -> None:
    """Runs the command line. An expected error becomes a message, with exit code 2 for wrong usage and 1 otherwise."""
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
