"""`bible reread` applies the present parser and prompts to the items that an upgrade left alone."""

from typing import Annotated

import typer

from cli.home import open_home
from cli.output.terminal import TERMINAL, confirm, say
from text.plurals import counted


def reread(
    items: Annotated[
        list[str] | None, typer.Argument(help="Ids or paths from `bible status`. Without any, all that it lists.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would cost.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Read again the reviewed or model-read items that an upgrade left alone.

    It first says what the model would cost, and how many approvals would lapse.
    """
    import services.build.reread
    from cli.output import build_reports, model_reports
    from store.audit.audit_log import shell_actor

    with open_home() as store:
        if not (chosen := services.build.reread.choose(store, items or [], TERMINAL)):
            say("Nothing waits to be read again.")
            return
        cost = services.build.reread.cost(store, chosen, TERMINAL)
        say(f"To read again: {counted(len(chosen), 'item')}. Approvals that would lapse: {cost.lapsing:,}.")
        model_reports.show_estimate(cost.estimate, store.settings)
        if dry_run:
            return
        confirm("Read them again?", yes=yes)
        wikis = services.build.reread.reread(store, shell_actor(), chosen, TERMINAL)
    build_reports.show_wikis(wikis)
