"""The text of a Word or PowerPoint paragraph, which is stored as runs."""

import re
from collections.abc import Iterable
from itertools import groupby

from parsers.line_builder import LineBuilder
from parsers.tables.rows import Value
from schema.documents import Block, Hyperlink

Run = tuple[str, str | None]  # text, and the address it links to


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
        line.add(" " if block.number is None else f" {block.number}. ")
        position = 0
        for link in block.links:
            line.add(block.text[position : link.start])
            line.add(block.text[link.start : link.end], url=link.url)
            position = link.end
        line.add(block.text[position:])
    return line.value()
