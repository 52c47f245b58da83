"""Removes control characters and invisible marks from a parsed document."""

import re
from bisect import bisect_left
from dataclasses import replace

from schema.documents import Block, Document, pack

# Controls that are not spacing, surrogates, and invisible marks that split words or reorder text.
_DROPPED = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff"
    r"\xad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)
_SPACING = re.compile(r"[\t-\r\x1c-\x1f\x85\u2028\u2029]")
_SPACING_IN_CODE = re.compile(r"[\x0b-\r\x1c-\x1f\x85\u2028\u2029]")


def clean(document: Document) -> Document:
    """Returns the cleaned document. Code keeps its tabs and line breaks, and empty blocks are dropped."""
    blocks = (_block(block) for block in document.blocks)
    return replace(
        document,
        blocks=pack(block for block in blocks if block.text.strip()),
        title=_line(document.title or "") or None,
        description=_line(document.description),
        keywords=tuple(filter(None, map(_line, document.keywords))),
        addresses=tuple(filter(None, map(_line, document.addresses))),
        ancestors=tuple(filter(None, map(_line, document.ancestors))),
        redirect=_line(document.redirect or "") or None,
    )


def _line(text: str) -> str:
    return _SPACING.sub(" ", _DROPPED.sub("", text)).strip()


def _block(block: Block) -> Block:
    # Nearly every block is clean already, and a large table has millions of cells to copy.
    labels = [block.sheet or "", *(cell.header for cell in block.cells)]
    if not block.links and "".join([block.text, *labels]).isprintable() and labels == [*map(str.strip, labels)]:
        return block
    dropped = [match.start() for match in _DROPPED.finditer(block.text)]

    def moved(offset: int) -> int:
        return offset - bisect_left(dropped, offset)

    spacing = _SPACING_IN_CODE if block.kind == "code" else _SPACING
    links = (replace(link, start=moved(link.start), end=moved(link.end), url=_line(link.url)) for link in block.links)
    return replace(
        block,
        text=spacing.sub(" ", _DROPPED.sub("", block.text)),
        sheet=block.sheet and _line(block.sheet),
        links=tuple(link for link in links if link.url and link.start < link.end),
        formatting=block.formatting and block.formatting.moved(moved),
        cells=tuple(
            replace(cell, start=moved(cell.start), end=moved(cell.end), header=_line(cell.header))
            for cell in block.cells
        ),
    )
