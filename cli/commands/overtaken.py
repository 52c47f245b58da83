"""`bible overtaken` lists the passages of documents that chat has overtaken."""

from typing import Annotated

import typer

from cli.home import open_home, reader_service
from cli.options import As, AsJson, OnlyTeam
from cli.output.answers import source_label
from cli.output.terminal import say, say_json
from schema.errors import validated


def overtaken(
    reader: As = None,
    unowned: Annotated[bool, typer.Option("--unowned", help="List the documents that have no known owner.")] = False,
    team: OnlyTeam = None,
    limit: Annotated[int, typer.Option(help="How many passages to list, up to 200.")] = 100,
    offset: Annotated[int, typer.Option(help="How many passages to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List the documents that chat has overtaken, with suggested wordings.

    With --as, it lists that person's own documents. Without it, it lists everyone's that all employees can read.
    """
    from schema.api.overtaken import OvertakenQuery
    from services.overtaken import listing

    query = validated(OvertakenQuery, unowned=unowned, team=team and team.lower(), limit=limit, offset=offset)
    with open_home() as store:
        found = listing.listed(reader_service(store, reader), query)
    if as_json:
        say_json(found)
        return
    for entry in found.passages:
        statement = entry.statement
        say(f"{source_label(entry.document)}: {entry.label}")
        say(f"  The document says: {entry.passage.quote!r}")
        say(f"  {statement.author or 'Someone'} in {statement.channel}, {statement.day}: {statement.text!r}")
        say(f"  Suggested wording: {entry.suggestion!r}")
        if entry.decision:
            say(f"  {entry.decision.state.capitalize()} by {entry.decision.by} on {entry.decision.day}.")
    if not found.passages:
        say("No overtaken document was found.")
    elif (listed := offset + len(found.passages)) < found.total:
        say(f"There are {found.total} in all. For more, add --offset {listed}.")
