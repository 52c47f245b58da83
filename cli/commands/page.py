"""`bible page` prints a wiki page, or its changes."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, AsOf, PageTeam, Slug, parse_date
from cli.output.answers import source_label
from cli.output.terminal import say, say_json
from schema.errors import UsageError


def page(
    slug: Slug,
    team: PageTeam = "company",
    reader: As = None,
    as_of: AsOf = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="List the statements that changed after this day instead.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a wiki page as one reader sees it."""
    if as_of and since:
        raise UsageError("Give either --as-of or --since, not both.")
    day, start = parse_date(as_of), parse_date(since)
    with open_home() as store:
        service = reader_service(store, reader)
        if start is None:
            found = service.page(team.lower(), slug, day)
            if as_json:
                say_json(found)
            else:
                say(found.markdown.rstrip())
            return
        changes = service.changes(team.lower(), slug, start)
    if as_json:
        say_json(changes)
        return
    for change in changes.changes:
        say(f"{change.change.capitalize()}: {change.text}\n  {source_label(change.citations[0].source)}")
    if not changes.changes:
        say(f"Nothing has changed since {start}.")
