"""`bible source` tests, previews, pauses, syncs, routes and removes sources."""

import os
import sys
from typing import Annotated

import typer

from cli.commands.admin.source_add import add
from cli.home import open_admin, open_home
from cli.options import AsJson
from cli.output.terminal import TERMINAL, say, say_json, warn
from schema.errors import UsageError, validated
from text.plurals import counted

source = typer.Typer(help="Connect and manage sources.", no_args_is_help=True)
source.add_typer(add, name="add")

Name = Annotated[str, typer.Argument(help="The source's name or path.")]


@source.command()
def manifest(
    bot: Annotated[bool, typer.Option(help="Include the bot that answers questions in Slack.")] = True,
) -> None:
    """Print the manifest for creating the Slack app."""
    import api.slack_bot.manifest
    import connectors.slack.live.manifest

    say((api.slack_bot.manifest.manifest() if bot else connectors.slack.live.manifest.manifest()).rstrip())


@source.command("list")
def list_sources(as_json: AsJson = False) -> None:
    """List the sources, with their readers and sync state."""
    from cli.output import status_reports

    with open_home() as store:
        status = status_reports.read_status(store)
    if as_json:
        say_json(status, only="sources")
    else:
        status_reports.show_sources(status, max_skips=0)


@source.command()
def test(name: Name, as_json: AsJson = False) -> None:
    """Check a source's connection.

    It names any scope or role that is missing. The exit code is 1 if the source cannot be read.
    """
    from cli.output import source_reports
    from schema.api.admin import Findings
    from services.sources import folders, live_sources

    with open_admin() as admin:
        findings = live_sources.test(admin.db, admin.settings, folders.find(admin.db, name), TERMINAL)
    if as_json:
        say_json(Findings(findings=findings))
    else:
        source_reports.show_findings(findings)
    if any(finding.level == "failure" for finding in findings):
        raise typer.Exit(1)


@source.command("preview")
def preview_source(
    name: Name,
    limit: Annotated[int, typer.Option(min=1, help="The largest number of items to read.")] = 1000,
    join: Annotated[
        bool, typer.Option("--join", help="Have the Slack bot join the channels that a sync would join.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what a source holds, without storing anything.

    It also lists the widely shared files that look sensitive.
    """
    from cli.output import source_reports
    from services.sources import folders
    from services.sources.preview import preview

    with open_admin() as admin:
        found = preview(admin.db, admin.settings, folders.find(admin.db, name), None, limit, TERMINAL, join=join)
    if as_json:
        say_json(found)
    else:
        source_reports.show_preview(found, limit)


@source.command()
def password(
    name: Name,
    variables: Annotated[
        list[str] | None,
        typer.Option("--env", metavar="VAR", help="An environment variable that holds a password. Repeatable."),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Remove the passwords. The text of files that they opened is kept.")
    ] = False,
) -> None:
    """Set the passwords for a source's protected files.

    They replace any earlier passwords. Without --env, it asks for one password.
    """
    from cli.output import build_reports
    from schema.api.admin import Passwords
    from services.admin import sources
    from services.sources import folders

    if forget == bool(variables) and (forget or not sys.stdin.isatty()):
        raise UsageError("Give either --env VAR or --forget.")
    if unset := [variable for variable in variables or () if not os.environ.get(variable)]:
        raise UsageError(f"The variable {unset[0]} is empty, or not exported.")
    given = [os.environ[variable] for variable in variables or ()]
    if not forget and not variables:
        given = [str(typer.prompt("Password", hide_input=True, err=True))]
    passwords = validated(Passwords, passwords=given).passwords
    with open_admin() as admin:
        sources.set_passwords(admin, folders.find(admin.db, name), passwords)
        if passwords:
            say("Whoever may read one of those files now gets its text without the password.")
        else:
            say("The passwords are removed.")
        build_reports.compile_and_show(admin.store)


@source.command()
def pause(name: Name) -> None:
    """Stop syncing a source, and keep what it holds."""
    from services.admin import sources
    from services.sources import folders
    from store.acl import expiry

    with open_admin() as admin:
        found = folders.find(admin.db, name)
        sources.pause(admin, found)
        permissions = expiry.of_source(admin.db, found.id)
    say(f"Paused {found.name}.")
    if permissions:
        say(permissions.warning)


@source.command()
def resume(name: Name) -> None:
    """Start syncing a paused source again."""
    from services.admin import sources
    from services.sources import folders

    with open_admin() as admin:
        found = folders.find(admin.db, name)
        sources.resume(admin, found)
    say(f"Resumed {found.name}.")


@source.command()
def sync(name: Name) -> None:
    """Read one source in full now, and make it searchable.

    Its pages are written at the next compile.
    """
    from cli.output import build_reports, status_reports
    from services.admin import sources
    from services.sources import folders

    with open_admin() as admin:
        found = folders.find(admin.db, name)
        changes = sources.sync_now(admin, found, TERMINAL)
        status = status_reports.read_status(admin.store)
    status.sources = [synced for synced in status.sources if synced.id == found.id]
    status_reports.show_sources(status, max_skips=10)
    build_reports.show_changes(changes)
    if not status.scheduled:
        say("Run `bible build` to write its pages.")
    if any(synced.state in ("incomplete", "failed") for synced in status.sources):
        raise typer.Exit(1)


@source.command()
def route(
    name: Name,
    place: Annotated[str, typer.Argument(help="A channel or Drive folder: its name, path or id, or a pattern with *.")],
    team: Annotated[str | None, typer.Option(metavar="NAME", help="The team whose wiki it should feed.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Remove the route.")] = False,
) -> None:
    """Send a channel or Drive folder to a team's wiki.

    A route does not change who can read the content.
    """
    from cli.output import build_reports
    from services.admin import routing
    from services.sources import folders

    if undo == (team is not None):
        raise UsageError("Give either --team NAME or --undo.")
    with open_admin() as admin:
        found = folders.find(admin.db, name)
        items = routing.remove(admin, found, place) if team is None else routing.add(admin, found, place, team)
        say(f"{'Removed the route for' if undo else 'Routed'} {place}, which holds {counted(items, 'item')} now.")
        if not items and not undo:
            warn("Warning: nothing stored matches. Check the name against `bible source preview`.")
        build_reports.compile_and_show(admin.store)


@source.command()
def retain(
    name: Name,
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="How many days to keep them.")] = None,
    forever: Annotated[bool, typer.Option("--forever", help="Keep everything, which is the default.")] = False,
) -> None:
    """Set how long a source's messages and deleted files are kept.

    Older ones are erased every night, and by every build.
    """
    from services.erasure import erasures
    from services.sources import folders

    if forever == (days is not None):
        raise UsageError("Give either --days N or --forever.")
    with open_admin() as admin:
        erasures.set_retention(admin.db, admin.actor, folders.find(admin.db, name), days)
    if days:
        say(f"Messages and deleted files older than {counted(days, 'day')} are now erased nightly, and by each build.")
    else:
        say("Everything is kept.")


@source.command()
def remove(name: Name) -> None:
    """Remove a source, and delete its credentials.

    Its content leaves pages, search, answers and git history. The raw store keeps it until you erase it.
    """
    from cli.output import build_reports
    from services.admin import sources
    from services.sources import folders

    with open_admin() as admin:
        if moved := folders.moved_from(admin.db, name):
            say(f"{name} was moved to {moved.location}, and is now the source {moved.name}. Nothing was removed.")
            return
        found = folders.find(admin.db, name)
        build_reports.commit_and_show(admin.store, sources.remove(admin, found))
    say(f"Removed {found.name}. The raw store keeps its history until `bible erase --source` erases it.")
