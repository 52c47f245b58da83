"""`bible purge` removes an item's earlier text from git history."""

from typing import Annotated

import typer

from cli.commands.compliance.erase import Reason
from cli.home import open_admin
from cli.options import Yes
from cli.output.erasure_reports import show_receipt
from cli.output.terminal import TERMINAL, confirm
from schema.errors import validated


def purge(
    item: Annotated[str, typer.Option(metavar="ID", help="The item's id or link.")], reason: Reason, yes: Yes = False
) -> None:
    """Remove an item's earlier text from git history now.

    This removes the text that was edited out of the item, or all of its text if the item was deleted.
    """
    from schema.api.erasure import Purge
    from services.admin import erasure

    order = validated(Purge, item=item, reason=reason)
    confirm("Remove its earlier text from git history? This cannot be undone.", yes=yes)
    with open_admin() as staff:
        show_receipt(erasure.purge(staff, order, TERMINAL))
