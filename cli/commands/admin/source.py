"""`source`: testing, previewing, pausing, syncing, routing and removing."""

import os
import sys
from typing import Annotated

import typer

from cli.commands.admin.source_add import add
from cli.options import AsJson
from cli.output.terminal import TERMINAL, home, say, say_json, warn
from schema.errors import UsageError, parsed

source = typer.Typer(help="Connect sources, and look after them.", no_args_is_help=True)
source.add_typer(add, name="add")

Name = Annotated[str, typer.Argument(help="The source's name or path.")]


@source.command()
def manifest(bot: Annotated[bool, typer.Option(help="Let the app answer questions, as well as read.")] = True) -> None:
    """Print the manifest from which to create the Slack app."""
    from api.slack_bot.manifest import manifest as answering
    from connectors.slack.live.manifest import manifest as reading

    say((answering() if bot else reading()).rstrip())


@source.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """Show each source, who can read it, and how its syncs are going."""
    from cli.output import build_reports

    with home() as store:
        state = build_reports.gather(store)
    if as_json:
        say(state.model_dump_json(indent=2, ensure_ascii=True, include={"sources"}))
    else:
        build_reports.sources(state, max_skips=0)


@source.command()
def test(name: Name, as_json: AsJson = False) -> None:
    """Check a source's connection, and name any missing scope or role. Exits 1 if it cannot be read."""
    from cli.output import source_reports
    from schema.api.admin import Findings
    from services.sources import folders, live_sources

    with home() as store, store.pool.connection() as db:
        found = live_sources.test(db, store.settings, folders.find(db, name), TERMINAL)
    if as_json:
        say_json(Findings(findings=found))
    else:
        source_reports.findings(found)
    if any(each.level == "failure" for each in found):
        raise typer.Exit(1)


@source.command()
def preview(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, help="The most items to read.")] = 1000,
    join: Annotated[bool, typer.Option("--join", help="Have Slack's bot join the channels that a sync would.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what a source holds, and widely shared files that look sensitive. Nothing is stored."""
    from cli.output import source_reports
    from services.sources import folders
    from services.sources.preview import preview as look

    with home() as store, store.pool.connection() as db:
        seen = look(db, store.settings, folders.find(db, name), None, limit, TERMINAL, join=join)
    if as_json:
        say_json(seen)
    else:
        source_reports.preview(seen, limit)


@source.command()
def password(
    name: Name,
    variables: Annotated[
        list[str] | None, typer.Option("--env", metavar="VAR", help="Holds a password. Repeat it for several.")
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove them. What they opened stays read.")] = False,
) -> None:
    """Set the passwords of a source's protected files, in place of any before. Without --env, it asks for one."""
    from cli.output import build_reports
    from schema.api.admin import Passwords
    from services.sources import folders
    from store.audit.audit_log import shell_actor
    from store.sources import file_passwords

    if forget == bool(variables) and (forget or not sys.stdin.isatty()):
        raise UsageError("Give either --env VAR or --forget.")
    if unset := [each for each in variables or () if not os.environ.get(each)]:
        raise UsageError(f"The variable {unset[0]} is empty, or not exported.")
    given = [os.environ[each] for each in variables or ()] if forget or variables else [_asked()]
    with home() as store:
        with store.pool.connection() as db:
            chosen = parsed(Passwords, passwords=given).passwords
            file_passwords.save(db, store.settings, shell_actor(), folders.find(db, name).id, chosen)
        say(
            "Whoever may read one of those files now gets its text without the password."
            if given
            else "They are forgotten."
        )
        build_reports.recompile(store)


def _asked() -> str:
    return str(typer.prompt("Password", hide_input=True, err=True))


@source.command()
def pause(name: Name) -> None:
    """Stop reading a source. What it holds stays."""
    _pause(name, paused=True)


@source.command()
def resume(name: Name) -> None:
    """Read a paused source again."""
    _pause(name, paused=False)


@source.command()
def sync(name: Name) -> None:
    """Read one source in full now, and make it searchable. Its pages follow at the next compile."""
    from cli.output import build_reports
    from compiler.pipeline import derive
    from services.build.full_build import Report
    from services.sources import folders, live_sources
    from services.sync.sync_source import sync as read

    with home() as store, store.pool.connection() as db:
        found = folders.find(db, name)
        live_sources.check_syncable(found)
        changes = read(db, store.settings, found, "full", TERMINAL, wait=True)
        derive(db, store.settings, TERMINAL)
        state = build_reports.gather(store)
    state.sources = [each for each in state.sources if each.id == found.id]
    build_reports.sources(state, max_skips=10)
    build_reports.changes(Report(changes=changes, wikis=[]))
    if not state.scheduled:
        say("`bible build` writes its pages.")
    if any(each.state in ("incomplete", "failed") for each in state.sources):
        raise typer.Exit(1)


@source.command()
def route(
    name: Name,
    place: Annotated[str, typer.Argument(help="A channel or Drive folder: its name or path, id, or a pattern with *.")],
    team: Annotated[str | None, typer.Option(metavar="NAME", help="The wiki that it feeds.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the route.")] = False,
) -> None:
    """Send a channel or folder to a team's wiki. Who can read it does not change."""
    from cli.output import build_reports
    from services.people import teams
    from services.sources import folders
    from store.audit.audit_log import shell_actor
    from text.plurals import counted

    if undo == (team is not None):
        raise UsageError("Give either --team NAME or --undo.")
    with home() as store:
        with store.pool.connection() as db:
            items = teams.route(db, shell_actor(), folders.find(db, name), place, team)
        say(f"{'Removed the route for' if undo else 'Routed'} {place}, which holds {counted(items, 'item')} now.")
        if not items and not undo:
            warn("Warning: nothing stored matches. Check the name against `bible source preview`.")
        build_reports.recompile(store)


@source.command()
def retain(
    name: Name,
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="How long to keep them.")] = None,
    forever: Annotated[bool, typer.Option("--forever", help="Keep everything, as at first.")] = False,
) -> None:
    """Erase a source's messages, and its deleted files, once they are older than so many days."""
    from services.erasure import erasures
    from services.sources import folders
    from store.audit.audit_log import shell_actor

    if forever == (days is not None):
        raise UsageError("Give either --days N or --forever.")
    with home() as store, store.pool.connection() as db:
        erasures.retain(db, shell_actor(), folders.find(db, name), days)
    say(f"Each build, and each night, now erases what is over {days:,} days old." if days else "All of it is kept.")


@source.command()
def remove(name: Name) -> None:
    """Take a source out of pages, search, answers and git history, and forget its credentials."""
    from cli.output import build_reports
    from services.sources import folders
    from store.audit.audit_log import shell_actor

    with home() as store:
        with store.pool.connection() as db:
            if moved := folders.moved_from(db, name):
                say(f"{name} was moved to {moved.location}, and is now the source {moved.name}. Nothing was removed.")
                return
            found = folders.find(db, name)
            changes = folders.remove(db, shell_actor(), found)
        build_reports.republish(store, changes)
    say(f"Removed {found.name}. The raw store keeps its history until `bible erase --source` erases it.")


def _pause(name: str, *, paused: bool) -> None:
    from services.sources import folders, live_sources
    from store.acl import expiry
    from store.audit.audit_log import shell_actor

    with home() as store, store.pool.connection() as db:
        found = folders.find(db, name)
        live_sources.pause(db, shell_actor(), found.id, paused=paused)
        trusted = expiry.of_source(db, found.id)
    say(f"{'Paused' if paused else 'Resumed'} {found.name}.")
    if paused and trusted:
        say(trusted.warning)
