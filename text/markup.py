"""Escapes source text for Markdown, so that GitHub and Obsidian show it as plain text."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import quote

from schema.documents import Hyperlink
from text.words import URL

_SPECIAL = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|=(?==)|%(?=%)|\{(?=[{%])|\^(?=\w+$)")
# Most text has none of these, and they are far quicker to look for.
_SUSPECT = re.compile(r"[\\`*\[\]<|~_&=%{^$]")
_SPACE = re.compile(r"\s+")
_WEB = re.compile(r"(https?://|mailto:)", re.IGNORECASE)


def escape(text: str) -> str:
    spaced = text if text.isprintable() and "  " not in text else _SPACE.sub(" ", text)
    if not _SUSPECT.search(spaced):
        return spaced
    escaped = _SPECIAL.sub(r"\\\g<0>", spaced)
    # Between two dollar signs, both viewers would see a formula.
    return escaped.replace("$", r"\$") if text.count("$") > 1 else escaped


def line_start(markdown: str) -> str:
    """Keeps text from reading as a heading, quote, list or rule."""
    markdown = re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", markdown.lstrip())
    return re.sub(r"^(?=[#>+=-])", "\\\\", markdown)


def is_web(url: str) -> bool:
    return bool(_WEB.match(url))


def link(label: str, url: str) -> str:
    return f"[{label}]({_quoted(url)})"


@lru_cache(maxsize=256)
def _quoted(url: str) -> str:
    return quote(url, safe="/:?#@!$&+,;=%~")


def inline(text: str, links: Iterable[Hyperlink] = (), page_of: Callable[[str], str | None] = lambda _: None) -> str:
    """`page_of` gives the file that an address key leads to. Other links stay only if they go to the web."""
    addresses = URL.finditer(text) if "://" in text or "www." in text else ()
    bare = [Hyperlink(start=match.start(), end=match.end(), url=match[0]) for match in addresses]
    parts, position = [], 0
    for hyperlink in sorted([*links, *bare], key=lambda hyperlink: hyperlink.start):
        target = hyperlink.url if _WEB.match(hyperlink.url) else page_of(hyperlink.url)
        if target and position <= hyperlink.start < hyperlink.end:
            # A mark before the link would make it an image.
            parts.append(re.sub(r"!$", r"\\!", escape(text[position : hyperlink.start])))
            parts.append(link(escape(text[hyperlink.start : hyperlink.end]), target))
            position = hyperlink.end
    return "".join([*parts, escape(text[position:])])


def fenced(code: str) -> list[str]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return [fence, *code.splitlines(), fence]
