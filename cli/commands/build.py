"""`build` and `status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import AsJson, Everyone, NeverSend, Readers, Team
from cli.output.terminal import TERMINAL, home, say_json
from schema.errors import UsageError

if TYPE_CHECKING:
    from services.monitoring.status import Status


def build(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Files, folders or Slack exports to add.")
    ] = None,
    team: Team = None,
    readers: Readers = None,
    everyone: Everyone = False,
    never_send: NeverSend = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate tokens and cost; change nothing.")] = False,
) -> None:
    """Add each PATH, then sync and compile every source. Safe to repeat."""
    from cli.output import build_reports
    from schema.settings import load
    from services.build import full_build
    from services.people import teams
    from services.sources import folders
    from store.audit.audit_log import shell_actor

    granted = teams.principals(readers, everyone)
    if not paths and (team is not None or granted or never_send is not None):
        raise UsageError(
            "--team, --readers, --everyone and --never-send apply to a PATH; name it. "
            "For members, see `bible team set`."
        )
    # Refuse a bad PATH before any download or database start.
    for path in paths or []:
        folders.inspect(path, load().home)
    if team is not None:
        teams.team_name(team)
    with home() as store:
        before = build_reports.gather(store)
        if not paths and not before.sources:
            raise UsageError(
                "There are no sources yet. Add one with `bible build PATH` or `bible source add`, or try `bible demo`."
            )
        options: dict[str, Any] = {"team": team, "readers": granted, "never_send": never_send, "progress": TERMINAL}
        if dry_run:
            changes, estimate, state = full_build.dry_run_build(store, paths or [], **options)
            build_reports.rehearsal(changes, estimate, state, store.settings)
            raise typer.Exit(int(_has_failed_source(state)))
        report = full_build.build(store, shell_actor(), paths or [], **options)
        state = build_reports.gather(store)
    build_reports.build(report, state)
    build_reports.undo(before, state)
    if report.model_failed or _has_failed_source(state):
        raise typer.Exit(1)


def _has_failed_source(state: "Status") -> bool:
    return any(source.error and source.state != "paused" for source in state.sources)


def status(as_json: AsJson = False) -> None:
    """Show sources, skipped items with their reasons, teams, the backlog and what models have cost."""
    from cli.output import build_reports

    with home() as store:
        state = build_reports.gather(store)
    if as_json:
        say_json(state)
    else:
        build_reports.status(state)
