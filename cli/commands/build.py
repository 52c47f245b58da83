"""`bible build` adds paths as sources, then syncs and compiles everything."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.home import open_home
from cli.options import Everyone, NeverSend, Readers, TargetTeam
from cli.output.terminal import TERMINAL
from schema.errors import UsageError

if TYPE_CHECKING:
    from services.monitoring.status import Status
    from store.db.database import Store


def build(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Files, folders or Slack exports to add.")
    ] = None,
    team: TargetTeam = None,
    readers: Readers = None,
    everyone: Everyone = False,
    never_send: NeverSend = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Estimate the tokens and the cost, and change nothing.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Let the model read a large backlog without asking first.")
    ] = False,
) -> None:
    """Add each PATH as a source, then sync and compile every source.

    It is safe to run again at any time. --team, --readers, --everyone and --never-send apply to the paths that you
    name. The exit code is 1 if a source cannot be read or a model cannot be used.
    """
    from cli.output import build_reports
    from cli.output.status_reports import read_status
    from schema.settings import load
    from services.build import full_build
    from services.people import teams
    from services.sources import folders
    from store.audit.audit_log import shell_actor

    granted = teams.principals(readers, everyone)
    if not paths and (team is not None or granted or never_send is not None):
        raise UsageError(
            "--team, --readers, --everyone and --never-send apply to a PATH, so name one. "
            "To change a team's members, use `bible team set`."
        )
    # Refuse a bad PATH before any download or database start.
    for path in paths or []:
        folders.inspect(path, load().home)
    if team is not None:
        teams.team_name(team)
    with open_home() as store:
        before = read_status(store)
        if not paths and not before.sources:
            raise UsageError(
                "There are no sources yet. Add one with `bible build PATH` or `bible source add`, or try `bible demo`."
            )
        options: dict[str, Any] = {"team": team, "readers": granted, "never_send": never_send, "progress": TERMINAL}
        if dry_run:
            changes, estimate, after = full_build.dry_run_build(store, paths or [], **options)
            build_reports.show_dry_run(changes, estimate, after, store.settings)
            raise typer.Exit(int(_has_failed_source(after)))
        report = full_build.build(
            store, shell_actor(), paths or [], approves=lambda: yes or _approves(store), **options
        )
        after = read_status(store)
    build_reports.show_build(report, after)
    build_reports.show_undo_commands(before, after)
    if report.model_failed or _has_failed_source(after):
        raise typer.Exit(1)


def _approves(store: "Store") -> bool:
    """Shows what a large backlog would cost, and asks if there is someone to ask."""
    from cli.output import model_reports
    from services.build.dry_run import estimate

    if not sys.stdin.isatty():
        return False
    with store.pool.connection() as db:
        model_reports.show_estimate(estimate(store, db, TERMINAL), store.settings)
    return typer.confirm("Let the model read all this?", err=True)


def _has_failed_source(status: "Status") -> bool:
    return any(source.error and source.state != "paused" for source in status.sources)
