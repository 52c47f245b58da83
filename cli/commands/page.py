"""`page`, `unsave`, `rejects` and `schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cli.commands.ask import place, reader_service_of
from cli.options import As, AsJson, AsOf, day
from cli.output.terminal import TERMINAL, agree, home, say, say_json
from schema.errors import BibleError, UsageError

schema = typer.Typer(help="Edit AGENTS.md and the page templates.", no_args_is_help=True)
InTeam = Annotated[str, typer.Option(metavar="NAME", help="The page's team.")]
ForTeam = Annotated[str | None, typer.Option(metavar="NAME", help="What this team adds to the conventions.")]


def page(
    slug: str,
    team: InTeam = "company",
    reader: As = None,
    as_of: AsOf = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="List what changed after this day.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a page as one reader gets it, today or on an earlier day."""
    if as_of and since:
        raise UsageError("Give either --as-of or --since, not both.")
    then, start = day(as_of), day(since)
    with home() as store:
        desk = reader_service_of(store, reader)
        if start is None:
            found = desk.page(team.lower(), slug, then)
            if as_json:
                say_json(found)
            else:
                say(found.markdown.rstrip())
            return
        changes = desk.changes(team.lower(), slug, start)
    if as_json:
        say_json(changes)
        return
    for each in changes.changes:
        say(f"{each.change.capitalize()}: {each.text}\n  {place(each.citations[0].source)}")
    if not changes.changes:
        say(f"Nothing has changed since {start}.")


def unsave(slug: str, team: InTeam = "company", reader: As = None) -> None:
    """Remove a saved answer."""
    with home() as store:
        reader_service_of(store, reader).unsave(team.lower(), slug)
    say(f"Removed {slug}. It leaves git at the next build.")


def rejects(reader: As = None, as_json: AsJson = False) -> None:
    """List what a model proposed and the gate kept out, with the reasons."""
    with home() as store:
        found = reader_service_of(store, reader).rejects()
    if as_json:
        say(json.dumps({"rejects": [each.model_dump() for each in found]}, indent=2))
        return
    for each in found:
        say(f"{each.team}, {each.origin}: {each.reason}\n  Proposed: {each.text or '(the quotes as they stand)'}")
        for quote in each.quotes:
            say(f"  From: {quote}")
    if not found:
        say("The gate has rejected nothing from the sources that you can read.")


@schema.command()
def export(folder: Path, team: ForTeam = None) -> None:
    """Write the schema's files into a new FOLDER, to edit there."""
    from services import wiki_schema

    with home() as store, store.reading() as db:
        names = wiki_schema.export(db, folder, wiki_schema.team_id(db, team))
    say(f"Wrote {', '.join(names)} to {folder}. After editing, use `bible schema apply`.")


@schema.command()
def apply(
    folder: Path,
    team: ForTeam = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Show what recompiling under FOLDER's schema would cost, and on a yes adopt it and recompile."""
    from cli.output import build_reports, model_reports
    from services import wiki_schema
    from services.build import full_build
    from store.audit.audit_log import shell_actor
    from store.raw.current_revisions import Changes
    from store.wiki import conventions

    with home() as store, store.pool.connection() as db:
        chosen = wiki_schema.team_id(db, team)
        files = wiki_schema.read(db, folder, chosen)
        if not (names := wiki_schema.changed(db, files, chosen)):
            say("This is the schema in use. Nothing changes.")
            return
        say(f"Changed: {', '.join(names)}.")
        model_reports.estimate(wiki_schema.preview(store, db, files, chosen, TERMINAL), store.settings)
        try:
            agree("Adopt it and recompile?", already=yes)
        except BibleError as refusal:  # no failure, since this is also how to see the cost alone
            say(str(refusal))
            return
        conventions.save(db, shell_actor(), files, chosen)
        build_reports.changes(full_build.Report(changes=Changes(), wikis=full_build.compile_now(store, TERMINAL)))
