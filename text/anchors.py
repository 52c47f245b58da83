"""Names the headings of a page, and finds the one that a link's fragment means."""

import re
from collections import Counter
from urllib.parse import unquote

from text.words import slugify

_DROPPED = re.compile(r"[^\w\- ]")


class HeadingAnchors:
    """Gives each heading of one page the anchor that GitHub gives it."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def add(self, heading: str) -> str:
        anchor = plain(heading)
        self._seen[anchor] += 1
        return f"{anchor}-{self._seen[anchor] - 1}" if self._seen[anchor] > 1 else anchor


def plain(heading: str) -> str:
    return _DROPPED.sub("", " ".join(heading.lower().split())).replace(" ", "-")


def key(fragment: str) -> str:
    """Equal for the spellings of one anchor, since each site generator has its own rules for punctuation."""
    return "".join(filter(str.isalnum, unquote(fragment).casefold()))[:100]


def keys(heading: str) -> set[str]:
    return {key(heading), key(slugify(heading))} - {""}


def safe(fragment: str) -> str:
    """The fragment as it can stand in a link to another page."""
    name = unquote(fragment)
    return name if re.fullmatch(r"[\w.:-]{1,200}", name) else plain(name)[:200]
