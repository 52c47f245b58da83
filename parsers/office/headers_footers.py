"""Adds the text of a document's page headers and footers to its blocks."""

import re
from collections.abc import Iterable

from schema.documents import Block

# What a reader puts in place of a page number or count.
PAGE_NUMBER = "\uf8f0"
_NUMBERING = re.compile(
    rf"(?:\b(?:page|pg?\.|seite|p[aá]gina|sida|side|strona) ?:? ?)?(?:\w{{1,3}}-)?{PAGE_NUMBER}"
    rf"(?: ?(?:/|of|von|sur|de|di|van|av|z) ?(?:{PAGE_NUMBER}|\d+))?|_{{3,}}",
    re.IGNORECASE,
)


def with_headers_and_footers(blocks: list[Block], lines: Iterable[str], title: str | None) -> list[Block]:
    """Appends each header or footer line that the body lacks. An owner, a version or a date is often only there."""
    known = {text.casefold() for text in (title or "", *(block.text for block in blocks))}
    added = []
    for line in lines:
        text = " ".join(_NUMBERING.sub(" ", line).split()).strip(" |-–—·•,;")
        if re.search(r"[^\W\d]{2}", text) and text.casefold() not in known:
            known.add(text.casefold())
            added.append(Block(kind="paragraph", text=text))
    # Under a heading of their own, or they would be cited as part of the last section.
    heading = [Block(kind="heading", text="Page headers and footers", level=1)] if added and blocks else []
    return [*blocks, *heading, *added]
