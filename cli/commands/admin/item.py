"""`item`: hiding single files and messages."""

from typing import Annotated

import typer

from cli.output.terminal import home, say

item = typer.Typer(help="Hide single files and messages from everyone.", no_args_is_help=True)
Id = Annotated[str, typer.Argument(metavar="ID", help="From a citation's `source.id`, or from a preview.")]


@item.command()
def hide(identifier: Id) -> None:
    """Take an item out of pages, search, answers and git history at once. The raw store keeps it."""
    _set(identifier, hidden=True)


@item.command()
def unhide(identifier: Id) -> None:
    """Give a hidden item back to its readers, or release a file that was held back."""
    _set(identifier, hidden=False)


@item.command()
def hidden() -> None:
    """Show what is hidden or held back."""
    from services.sources import hide_items

    with home() as store, store.reading() as db:
        found = hide_items.listed(db, None)
    for each in found:
        why = f" (held back: {each.held_back})" if each.held_back else ""
        say(f"{each.id}  since {each.at:%Y-%m-%d}  {each.path or '(in no source now)'}{why}")
    if not found:
        say("Nothing is hidden.")


def _set(identifier: str, *, hidden: bool) -> None:
    from cli.output import build_reports
    from services.sources import hide_items
    from store.audit.audit_log import shell_actor

    with home() as store:
        with store.pool.connection() as db:
            stored = hide_items.hide(db, shell_actor(), identifier, hidden=hidden)
        if hidden and not stored:
            say("No stored item has that id. Should one arrive, it is hidden.")
            return
        say(f"Hidden. To undo: bible item unhide {identifier}" if hidden else "It is no longer hidden.")
        (build_reports.republish if hidden else build_reports.recompile)(store)
