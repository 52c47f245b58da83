"""`bible search` finds pages and passages."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, Author, Channel, OnlyPath, OnlySource, OnlyTeam, Since, Undated, Until, checked_text
from cli.output.answers import result_label, show_pages
from cli.output.terminal import say, say_json
from schema.errors import validated


def search(
    query: Annotated[str, typer.Argument(help="The words or question to search for, in quotes.")],
    reader: As = None,
    team: OnlyTeam = None,
    limit: Annotated[int, typer.Option(min=1, max=50, help="How many results to show.")] = 10,
    since: Since = None,
    until: Until = None,
    undated: Undated = False,
    author: Author = None,
    source: OnlySource = None,
    path: OnlyPath = None,
    channel: Channel = None,
    as_json: AsJson = False,
) -> None:
    """Find the pages and passages that best match a query.

    Without --as, it searches only what all employees can read.
    """
    from schema.api.responses import Filters

    filters = validated(
        Filters, since=since, until=until, undated=undated, author=author, source=source, path=path, channel=channel
    )
    query = checked_text(query, "query")
    with open_home() as store:
        found = reader_service(store, reader).search(query, team and team.lower(), limit, filters)
    if as_json:
        say_json(found)
        return
    if found.mended:
        say(f"Results for: {found.mended}\n")
    if found.pages:
        show_pages(found.pages)
        say()
    for rank, result in enumerate(found.results, 1):
        lines = [*result.text.split("\n"), *(f"{change.label}: {change.text}" for change in result.changes)]
        say("\n   ".join([f"{rank}. {result_label(result)}", *lines]) + "\n")
    if not (found.results or found.pages):
        say("Nothing was found.")
    for notice in found.notices:
        say(notice.text)
