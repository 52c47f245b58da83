"""Reads a long text or Markdown file a slice at a time. Read whole, it would take 40 times its size in memory."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from parsers.decoding import decode
from schema.documents import Document, pack

# A shorter file is read whole, so that a link may be defined far from where it is used.
MAX_WHOLE_BYTES, SLICE_CHARACTERS = 2**20, 2**18
# Best first: before a paragraph, before any unindented line that is no table row, and before any line.
_CUTS = (
    re.compile(r"\n\n(?=[^\s\d*+|>-])"),
    re.compile(r"\n(?=[^\s|][^\n|\t]*+\n)"),
    re.compile(r"\n(?=[^|])"),
)
_FENCE = re.compile(r"^(?:```|~~~)", re.MULTILINE)
# Put before a later slice, so that its first lines are not taken for a title or for front matter.
_FILLER = "continued:\n\n"


def parse(data: bytes, read: Callable[[bytes], Document]) -> Document:
    if len(data) <= MAX_WHOLE_BYTES:
        return read(data)
    slices = _slices(decode(data))
    first = read(next(slices).encode("utf-8-sig"))
    later = (block for text in slices for block in read((_FILLER + text).encode("utf-8-sig")).blocks[1:])
    return replace(first, blocks=pack(chain(first.blocks, later)))


def _slices(text: str) -> Iterator[str]:
    start = 0
    while end := next(_cuts(text, start), None):
        yield text[start:end]
        start = end
    yield text[start:]


def _cuts(text: str, start: int) -> Iterator[int]:
    """Where the slice that begins here may end, which is not inside fenced code."""
    for cut in _CUTS:
        fences, counted = 0, start
        limit = len(text) if cut is _CUTS[-1] else start + 2 * SLICE_CHARACTERS
        for match in cut.finditer(text, start + SLICE_CHARACTERS, limit):
            fences, counted = fences + len(_FENCE.findall(text, counted, match.end())), match.end()
            if fences % 2 == 0 or match.end() > start + 4 * SLICE_CHARACTERS:  # a fence may never be closed
                yield match.end()
