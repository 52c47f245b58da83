"""Finds a model's quote in the text that it was shown, and widens it to whole sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from compiler.llm.prompt_parts import PromptLine
from schema.derived import Evidence
from text import sentences

# A shorter quote must be a whole line, or it could stand anywhere.
SHORTEST = 8
_PLAIN = str.maketrans("‘’“”–—‑", "''\"\"---")
# What the prompt puts before a line.
_MARKER = re.compile(r"^\s*(?:#+ .*|[-|] |\d+\. )|\(link preview\) ")
_GAP = re.compile(r"\n|\[?(?:\.\.\.|…)\]?")


@dataclass(frozen=True, kw_only=True)
class Quote:
    """`line.block.text[start:end]`."""

    line: PromptLine
    start: int
    end: int

    @property
    def evidence(self) -> Evidence:
        line = self.line
        return line.parsed_text.cite(line.offset + self.start, line.offset + self.end, line.block.page)


class Finder:
    """Case, spacing and the shape of quotation marks may differ. What is stored is always the source's own text."""

    def __init__(self, lines: Sequence[PromptLine]) -> None:
        self._lines = lines
        self._places: list[tuple[int, int]] = []  # for each character of `_text`, its line and place in the block
        characters = []
        for number, line in enumerate(lines):
            for at, character in _normal(line.text):
                characters.append(character)
                self._places.append((number, line.start + at))
        self._text = "".join(characters)
        self._whole = {_squeezed(line.text) for line in lines}
        self._last = 0

    def find(self, quote: str) -> list[Quote] | None:
        """One for each line that it touches. None if any of it is not there."""
        if found := self._find(quote):
            return found
        fragments = (piece for line in quote.splitlines() for piece in _GAP.split(_MARKER.sub("", line)))
        each = [self._find(piece) or self._find(self._unspoken(piece)) for piece in fragments if piece.strip()]
        return [one for some in each for one in some or ()] if each and all(each) else None

    def _unspoken(self, quote: str) -> str:
        speaker, _, said = quote.partition(": ")
        return said if any(line.parsed_text.source.author == speaker for line in self._lines) else ""

    def _find(self, quote: str) -> list[Quote] | None:
        wanted = _squeezed(quote)
        if not wanted or (len(wanted) < SHORTEST and wanted not in self._whole):
            return None
        # Claims come in the source's order, so of two equal sentences the next one is meant.
        start = self._text.find(wanted, self._last)
        start = start if start >= 0 else self._text.rfind(wanted)
        if start < 0:
            return None
        self._last = start + len(wanted)
        touched = groupby(self._places[start : start + len(wanted)], lambda place: place[0])
        return [_widened(self._lines[number], [at for _, at in places]) for number, places in touched]


def _widened(line: PromptLine, places: list[int]) -> Quote:
    """A fragment could hide the "not" or "unless" beside it, and "This ..." needs the sentence before."""
    if line.block.kind != "paragraph":
        return Quote(line=line, start=line.start, end=line.end)
    chat = line.parsed_text.source.kind == "message"
    spans = [(line.start + a, line.start + b) for a, b in sentences.sentences(line.text, chat=chat)]
    touched = [index for index, (start, end) in enumerate(spans) if start <= places[-1] and end > places[0]]
    first = touched[0] - bool(touched[0] and sentences.refers_back(line.block.text[spans[touched[0]][0] :]))
    return Quote(line=line, start=spans[first][0], end=spans[touched[-1]][1])


def _normal(text: str) -> Iterator[tuple[int, str]]:
    for at, character in enumerate(text):
        for each in unicodedata.normalize("NFKD", character).translate(_PLAIN).casefold():
            if not each.isspace() and unicodedata.category(each) != "Cf":
                yield at, each


def _squeezed(text: str) -> str:
    return "".join(character for _, character in _normal(text))
