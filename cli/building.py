"""`build`, `status` and `source`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import AsJson, Everyone, Readers
from cli.terminal import TERMINAL, home, say, warn
from schema.errors import UsageError

if TYPE_CHECKING:
    from jobs.status import Status
    from store.database import Store

source = typer.Typer(help="List and remove sources.", no_args_is_help=True)


def build(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="[PATH]...", help="Files, folders or Slack exports to add.")
    ] = None,
    team: Annotated[str | None, typer.Option(metavar="NAME", help="The wiki that they feed; company at first.")] = None,
    readers: Readers = None,
    everyone: Everyone = False,
    never_send: Annotated[
        bool | None, typer.Option("--never-send/--allow-send", help="Keep them from every model, or no longer.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate tokens and cost; change nothing.")] = False,
) -> None:
    """Add each PATH, then sync and compile every source. Safe to repeat."""
    from cli import reports
    from jobs import build as job
    from jobs import registry
    from schema.settings import load
    from store.audit import shell_actor

    granted = registry.principals(readers, everyone)
    if not paths and (team is not None or granted or never_send is not None):
        raise UsageError(
            "--team, --readers, --everyone and --never-send apply to a PATH; name it. "
            "For members, see `bible team set`."
        )
    # Refuse a bad PATH before any download or database start.
    kinds = {registry.inspect(path, load().home)[1] for path in paths or []}
    if team is not None:
        registry.team_name(team)
    if readers and "slack-export" in kinds:
        warn("Note: a Slack export is read under its channels' own permissions. --readers does not narrow them.")
    with home() as store:
        before = _state(store)
        if not paths and not before.sources:
            raise UsageError("There are no sources yet. Add one with `bible build PATH`, or try `bible demo`.")
        options: dict[str, Any] = {"team": team, "readers": granted, "never_send": never_send, "progress": TERMINAL}
        if dry_run:
            reports.rehearsal(*job.rehearse(store, paths or [], **options), store.settings)
            return
        report = job.build(store, shell_actor(), paths or [], **options)
        state = _state(store)
    reports.build(report, state)
    reports.undo(before, state)
    if any(each.error for each in state.sources):
        raise typer.Exit(1)


def status(as_json: AsJson = False) -> None:
    """Show sources, skipped items with their reasons, teams, the backlog and what models have cost."""
    from cli import reports

    with home() as store:
        state = _state(store)
    if as_json:
        say(state.model_dump_json(indent=2, ensure_ascii=True))
    else:
        reports.status(state)


@source.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """Show each source and who can read it."""
    from cli import reports

    with home() as store:
        state = _state(store)
    if as_json:
        say(state.model_dump_json(indent=2, ensure_ascii=True, include={"sources"}))
    else:
        reports.sources(state, most_skips=0)


@source.command()
def remove(name: Annotated[str, typer.Argument(help="The source's name or path.")]) -> None:
    """Take a source out of pages, search and answers. Its raw history and old commits stay."""
    from cli import reports
    from jobs import build as job
    from jobs import registry
    from store import sources
    from store.audit import shell_actor

    with home() as store, store.building(TERMINAL) as db:
        found = registry.find(db, name)
        changes = registry.remove(db, store.settings.home, shell_actor(), found)
        report = job.Report(changes=changes, wikis=job.compile_all(store, db, TERMINAL))
        outer = [each for each in sources.active(db) if found.kind == "folder" and job.nested(each, [found])]
    reports.changes(report)
    say(f"Removed {found.name}. Its raw history and earlier commits remain.")
    for each in outer:
        warn(f"Warning: it lies in {each.name}, whose readers get it at the next build unless a .bibleignore names it.")


def _state(store: "Store") -> "Status":
    from jobs.status import status as gather

    with store.reading() as db:
        return gather(store, db)
