"""Splits a long document into parts of one page each."""

from collections.abc import Iterator
from dataclasses import replace

from schema.documents import Block
from schema.parsed_texts import ParsedText, Unit
from store.wiki.documents import DocumentPart
from text import anchors

# Characters, or about 20 printed pages. A part that has reached the first size ends at the next heading.
PART_SIZE, MAX_PART_SIZE = 60_000, 90_000
# What a block's line and each of its cells count for, so that a part of very short ones stays a usual page.
BLOCK_SIZE, CELL_SIZE = 20, 3


def split(unit: Unit) -> Iterator[DocumentPart]:
    """Yields nothing for chat, and for a document that fits one page."""
    if unit.is_chat or unit.is_correction:
        return
    blocks: list[Block] = []
    start = size = 0
    for offset, block, continues in _pieces(unit.parsed_texts[0]):
        after_heading = bool(blocks) and blocks[-1].kind in ("heading", "caption") and size < 2 * MAX_PART_SIZE
        is_full = size + _size(block) > MAX_PART_SIZE or (size >= PART_SIZE and block.kind == "heading")
        # The pieces of one block have no line break between them, so each needs a part of its own.
        if blocks and ((is_full and not after_heading) or continues):
            yield _part(start, blocks)
            blocks, start, size = [], offset, 0
        blocks.append(block)
        size += _size(block)
    if start:
        yield _part(start, blocks)


def anchor_keys(block: Block) -> set[str]:
    """The keys of the fragments that lead to a block."""
    stated = {anchors.key(name) for name in block.formatting.anchors} if block.formatting else set()
    return stated | anchors.keys(block.text) if block.kind == "heading" else stated


def _part(start: int, blocks: list[Block]) -> DocumentPart:
    keys = {key for block in blocks for key in anchor_keys(block)}
    return DocumentPart(start=start, blocks=tuple(blocks), anchors=tuple(sorted(keys)))


def _size(block: Block) -> int:
    return len(block.text) + BLOCK_SIZE + CELL_SIZE * len(block.cells)


def _pieces(parsed_text: ParsedText) -> Iterator[tuple[int, Block, bool]]:
    """Each block with its offset. One that outgrows a part comes in pieces, each with whether it is a later one."""
    for offset, block in parsed_text.blocks():
        if len(block.text) <= MAX_PART_SIZE:
            yield offset, block, False
            continue
        start, separator = 0, "\n" if block.kind == "code" else " "
        while start < len(block.text):
            end = start + MAX_PART_SIZE
            if end < len(block.text):
                end = block.text.rfind(separator, start + PART_SIZE, end) + 1 or end
            yield offset + start, _piece(block, start, end), start > 0
            start = end


def _piece(block: Block, start: int, end: int) -> Block:
    inside = (link for link in block.links if start <= link.start and link.end <= end)
    links = tuple(replace(link, start=link.start - start, end=link.end - start) for link in inside)
    piece = Block(kind="paragraph", text=block.text[start:end], page=block.page, links=links, mail=block.mail)
    return replace(piece, kind="code") if block.kind == "code" else piece
