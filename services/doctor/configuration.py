"""Finds settings that are valid but probably not what was meant."""

import os
from difflib import get_close_matches
from ipaddress import ip_address
from urllib.parse import urlsplit

from schema.settings import Settings, variable
from services.doctor.findings import FindingStream, warning

MCP_TOKEN = "BIBLE_TOKEN"


def variables() -> FindingStream:
    # Without the prefix that they share, which would make any two look alike.
    known = {variable(name).removeprefix("BIBLE_"): variable(name) for name in Settings.model_fields}
    for name in sorted(os.environ):
        if name.upper().startswith("BIBLE_") and name.upper() not in (*known.values(), MCP_TOKEN):
            near = get_close_matches(name.upper().removeprefix("BIBLE_"), known, n=1, cutoff=0.7)
            remedy = (
                f"Did you mean {known[near[0]]}?"
                if near
                else "Unset it, or see docs/reference/settings.md for the names."
            )
            yield warning(f"{name} is not a setting, so it has no effect.", remedy)


def address(settings: Settings) -> FindingStream:
    url = settings.public_url or ""
    if url.startswith("http://") and not _is_local(url):
        yield warning(
            "BIBLE_PUBLIC_URL has no TLS, so tokens, cookies and answers cross the network in the clear.",
            "Put a proxy with TLS in front, and set it to the https address.",
        )


def _is_local(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
