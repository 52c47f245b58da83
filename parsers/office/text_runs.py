"""The text of a Word or PowerPoint paragraph, which is stored as runs."""

import re
from collections.abc import Iterable
from itertools import groupby

from parsers.line_builder import LineBuilder
from parsers.tables.rows import Value
from schema.documents import Block, Hyperlink

Run = tuple[str, str | None]  # text, and the address it links to
_SYMBOLS = {
    "wingdings": dict(zip(b"\x6f\x71\xa8\x78\xfd\xfe\xfb\xfc\xdf\xe0\xe8", "☐☐☐☒☒☑✗✓←→→", strict=True)),
    "wingdings 2": dict(zip(b"\x4f\x50\x51\x52\x53\x54\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "symbol": dict(zip(b"\x2d\x44\x57\x61\x62\x6d\xa3\xae\xb0\xb1\xb3\xb4\xb9\xbb", "−ΔΩαβμ≤→°±≥×≠≈", strict=True)),
}


def could_be_heading(text: str) -> bool:
    """Whether a line set all in bold is a heading, and not a stressed sentence or a fact like "Fee: $40"."""
    return len(text) <= 80 and not text.endswith((".", ",", "!")) and ":" not in text


def join_runs(runs: Iterable[Run]) -> tuple[str, tuple[Hyperlink, ...]]:
    """One trimmed line, and the links in it."""
    text = ""
    links = []
    for url, group in groupby(runs, key=lambda run: run[1]):
        piece = re.sub(r"\s+", " ", "".join(part for part, _ in group))
        if not text or text.endswith(" "):
            piece = piece.lstrip()
        if url and (label := piece.strip()):
            start = len(text) + piece.index(label)
            links.append(Hyperlink(start=start, end=start + len(label), url=url))
        text += piece
    return text.rstrip(), tuple(links)


def join_blocks(blocks: Iterable[Block], *, mark: str = ",") -> Value:
    """A cell's or a note's paragraphs as one line."""
    line = LineBuilder()
    for block in blocks:
        # A paragraph that begins in lower case only wraps the one before.
        if mark and (block.kind != "paragraph" or not block.text[:1].islower()):
            line.separate(mark)
        line.add(" ")
        position = 0
        for link in block.links:
            line.add(block.text[position : link.start])
            line.add(block.text[link.start : link.end], url=link.url)
            position = link.end
        line.add(block.text[position:])
    return line.value()


def symbol(font: str, code: int) -> str:
    """What a character of a picture font means. Those that only decorate give a space."""
    if known := _SYMBOLS.get(font.lower()):
        return known.get(code & 0xFF, " ")
    return " " if code >= 0xF000 or "dings" in font.lower() else chr(code)
