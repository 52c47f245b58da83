"""`bible rejects` lists what the checker rejected."""

import json

from cli.home import open_home, reader_service
from cli.options import As, AsJson
from cli.output.terminal import say


def rejects(reader: As = None, as_json: AsJson = False) -> None:
    """List the model's statements that the checker rejected, and why."""
    with open_home() as store:
        rejected = reader_service(store, reader).rejects()
    if as_json:
        say(json.dumps({"rejects": [reject.model_dump() for reject in rejected]}, indent=2))
        return
    for reject in rejected:
        say(f"{reject.team}, {reject.origin}: {reject.reason}\n  Proposed: {reject.text or '(the quotes, unchanged)'}")
        for quote in reject.quotes:
            say(f"  From: {quote}")
    if not rejected:
        say("The checker has rejected nothing from the sources that you can read.")
