"""`bible erase` erases items permanently."""

from pathlib import Path
from typing import Annotated

import typer

from cli.erasure_options import Author, Items, Mentions, Source, parse_target
from cli.home import open_admin
from cli.options import AsJson, Yes
from cli.output.erasure_reports import describe_preview, show_receipt
from cli.output.files import refuse_shared
from cli.output.terminal import TERMINAL, confirm, say, say_json, warn
from schema.errors import UsageError, validated

Reason = Annotated[
    str, typer.Option(metavar="TEXT", help="Why. The audit log keeps this permanently, so leave the erased words out.")
]


def erase(
    item: Items = None,
    source: Source = None,
    author: Author = None,
    mention: Mentions = None,
    reason: Reason = "",
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all matching items to this new file, as JSON Lines.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase items permanently, and print a receipt.

    Without --reason, it only shows what would be erased.
    """
    from schema.api.erasure import Order
    from services.admin import erasure

    target = parse_target(item, source, author, mention)
    if yes and not reason.strip():
        raise UsageError("An erasure needs a --reason.")
    with open_admin() as staff:
        if export:
            refuse_shared(staff.store, export)
            lines = erasure.export_matches(staff, target)
            with export.open("x", encoding="utf-8") as file:
                export.chmod(0o600)
                file.writelines(lines)
        preview = erasure.preview(staff, target, audited=not export)
        if not reason.strip():
            if as_json:
                say_json(preview)
            else:
                say(describe_preview(preview))
            return
        warn(describe_preview(preview))
        order = validated(Order, target=target, reason=reason, confirm=preview.confirm)
        # There is no point in asking about an erasure that will be refused.
        will_be_refused = bool(preview.held) or not (preview.total or preview.written or mention)
        confirm("Erase them? This cannot be undone.", yes=yes or will_be_refused)
        receipt = erasure.erase(staff, order, TERMINAL)
    if as_json:
        say_json(receipt)
    else:
        show_receipt(receipt)
