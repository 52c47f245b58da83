"""`bible hold` places, lists and releases legal holds."""

from typing import Annotated

import typer

from cli.erasure_options import Author, Items, Mentions, Source, parse_target
from cli.home import open_admin
from cli.options import AsJson
from cli.output.terminal import say, say_json
from schema.errors import validated
from text.plurals import counted

hold = typer.Typer(help="Place, list and release legal holds, which block erasure.", no_args_is_help=True)


@hold.command()
def place(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The legal matter that the hold is for.")],
    item: Items = None,
    source: Source = None,
    author: Author = None,
    mention: Mentions = None,
) -> None:
    """Place a legal hold.

    Items that match, now or later, cannot be erased or purged, and retention does not remove them.
    """
    from schema.api.erasure import NewHold
    from services.erasure import legal_holds, targets

    new = validated(NewHold, target=parse_target(item, source, author, mention), reason=reason)
    with open_admin() as staff:
        placed = legal_holds.place(staff.db, staff.actor, new)
        covered = len(targets.find(staff.db, placed.target))
    say(f"Placed hold {placed.id}, which covers {counted(covered, 'item')} now.")


@hold.command("list")
def list_holds(as_json: AsJson = False) -> None:
    """List the legal holds that are in force."""
    from schema.api.erasure import Holds
    from services.erasure import legal_holds

    with open_admin() as staff:
        holds = legal_holds.in_force(staff.db)
    if as_json:
        say_json(Holds(holds=holds))
        return
    for placed in holds:
        say(f"{placed.id:>4}  {placed.placed_at:%Y-%m-%d}  {placed.placed_by}  {placed.target}: {placed.reason}")
    if not holds:
        say("No hold is in force.")


@hold.command()
def release(
    identifier: Annotated[int, typer.Argument(metavar="ID", help="The hold's id, from `bible hold list`.")],
) -> None:
    """Release a legal hold."""
    from services.erasure import legal_holds

    with open_admin() as staff:
        legal_holds.release(staff.db, staff.actor, identifier)
    say(f"Released hold {identifier}.")
