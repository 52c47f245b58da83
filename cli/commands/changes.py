"""`bible changes` lists what changed in the wiki between two days."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, OnlyTeam, parse_date
from cli.output.terminal import say, say_json
from schema.errors import validated


def changes(
    since: Annotated[str, typer.Option(metavar="DATE", help="The first day, in UTC.")],
    until: Annotated[str | None, typer.Option(metavar="DATE", help="The last day. By default, today.")] = None,
    reader: As = None,
    team: OnlyTeam = None,
    limit: Annotated[int, typer.Option(help="How many pages to list, up to 200.")] = 100,
    cursor: Annotated[str | None, typer.Option(help="Go on where an earlier list ended.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the pages that were added, changed or gone, with old and new values.

    Without --as, it lists only what all employees can read.
    """
    from answers.history import period_changes
    from cli.output.changes import lines
    from schema.api.changes import ChangesQuery

    days = {"since": parse_date(since), "until": parse_date(until)}
    query = validated(ChangesQuery, **days, team=team and team.lower(), limit=limit, cursor=cursor)
    with open_home() as store:
        found = period_changes.listed(reader_service(store, reader), query)
    if as_json:
        say_json(found)
    else:
        say("\n".join(lines(found)))
