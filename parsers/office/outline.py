"""The title, headings and notes of a word processor's text, whichever program wrote it."""

from collections.abc import Container
from dataclasses import replace

from parsers.tables.rows import Value
from schema.documents import Block


def title_and_blocks(blocks: list[Block], bold: Container[Block], title: str | None) -> tuple[str | None, list[Block]]:
    """The title and the other blocks. `bold` holds the short paragraphs that are all in bold."""
    if any(block.kind == "heading" for block in blocks):
        # A bold line right above a table names it.
        named = {at - 1 for at, block in enumerate(blocks) if at and block.cells and blocks[at - 1] in bold}
        blocks = [replace(block, kind="caption") if at in named else block for at, block in enumerate(blocks)]
    ranks = [block.level for block in blocks if block.kind == "heading"]
    if not ranks:
        # Many authors never use heading styles, and make a short line bold instead.
        return title, [replace(block, kind="heading", level=1) if block in bold else block for block in blocks]
    if title is None and blocks[0].kind == "heading" and min(ranks[1:], default=10) > ranks[0]:
        return blocks[0].text, blocks[1:]
    return title, blocks


def note(number: int, value: Value, level: int) -> Block:
    """Builds the block of a footnote. It goes after the text that refers to it, so that both are found together."""
    mark = f"[{number}] "
    links = tuple(replace(link, start=link.start + len(mark), end=link.end + len(mark)) for link in value.links)
    return Block(kind="paragraph", text=mark + value.text, level=level, links=links)
