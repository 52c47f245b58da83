"""`bible erasures` lists receipts."""

from cli.home import open_admin
from cli.options import AsJson
from cli.output.erasure_reports import show_receipt
from cli.output.terminal import say, say_json


def erasures(as_json: AsJson = False) -> None:
    """Show the receipts of the latest erasures and purges."""
    from schema.api.erasure import Receipts
    from services.admin import erasure

    with open_admin() as staff:
        receipts = erasure.receipts(staff)
    if as_json:
        say_json(Receipts(erasures=receipts))
        return
    for receipt in receipts:
        show_receipt(receipt)
    if not receipts:
        say("Nothing has been erased.")
