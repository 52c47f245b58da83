"""`bible item` hides single files and messages, and gives them back."""

from typing import Annotated

import typer

from cli.home import open_admin
from cli.output.terminal import say

item = typer.Typer(help="Hide single files and messages from everyone.", no_args_is_help=True)
Id = Annotated[str, typer.Argument(metavar="ID", help="The item's id, from a citation's `source.id` or a preview.")]


@item.command()
def hide(identifier: Id) -> None:
    """Hide an item from everyone.

    It leaves pages, search, answers and git history at once. The raw store keeps it.
    """
    from cli.output import build_reports
    from services.admin import items

    with open_admin() as admin:
        if not items.hide(admin, identifier):
            say("No stored item has that id. If one arrives later, it will be hidden.")
            return
        say(f"The item is hidden. To undo: bible item unhide {identifier}")
        build_reports.commit_and_show(admin.store)


@item.command()
def unhide(identifier: Id) -> None:
    """Give a hidden or held-back item back to its readers."""
    from cli.output import build_reports
    from services.admin import items

    with open_admin() as admin:
        items.unhide(admin, identifier)
        say("The item is no longer hidden.")
        build_reports.compile_and_show(admin.store)


@item.command()
def hidden() -> None:
    """List the items that are hidden or held back."""
    from services.sources import hide_items

    with open_admin() as admin:
        entries = hide_items.hidden_and_held_back(admin.db, admin.reader)
    for entry in entries:
        reason = f" (held back: {entry.held_back})" if entry.held_back else ""
        say(f"{entry.id}  since {entry.at:%Y-%m-%d}  {entry.path or '(not in any source now)'}{reason}")
    if not entries:
        say("Nothing is hidden.")
