"""The lines of a page and their positions. Text layers and OCR both produce these, so they share the layout code.

Distances are in points from the top left, and follow the text's direction: a rotated page, or one that runs from
right to left, reads like any other.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

GAP = 0.8  # in font sizes: wider than a space, and narrower than what parts cells or columns
# Chinese and Japanese. Korean has spaces.
UNSPACED = "\u3000-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff00-\uff9f"
_UNSPACED_PAIR = re.compile(f"[{UNSPACED}]{{2}}")
_WIDE = re.compile(f"[{UNSPACED}\uac00-\ud7af]")


class Word(NamedTuple):
    text: str
    left: float
    right: float


@dataclass(kw_only=True, slots=True, eq=False)
class Line:
    """Words on one baseline. As first read, it ends at any gap that may part cells or columns."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    order: int = 0  # when it was drawn
    edges: Sequence[float] = ()  # each word's left and right, where known
    links: tuple[tuple[str, str], ...] = ()  # words and their address
    column_right: float = math.inf  # the right edge of its column, on a page that has several
    is_field: bool = False  # a form's field, which no other line continues
    struck: int = 0  # how many struck-out characters are left out of the text; the line still covers their place
    is_void: bool = False  # wholly struck out: it keeps its text and place for the layout, and is never output

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    @property
    def length(self) -> int:
        """The length in Latin letters. An ideograph counts as two."""
        return len(self.text) + self.struck + (0 if self.text.isascii() else len(_WIDE.findall(self.text)))

    def words(self) -> list[Word]:
        texts = self.text.split(" ")
        if len(self.edges) != 2 * len(texts):
            return [Word(self.text, self.left, self.right)]
        return list(map(Word, texts, self.edges[::2], self.edges[1::2]))

    def part(self, words: Sequence[Word]) -> "Line":
        text = " ".join(word.text for word in words)
        edges = [edge for word in words for edge in word[1:]]
        links = tuple(link for link in self.links if link[0] in text)
        return replace(self, text=text, left=words[0].left, right=words[-1].right, edges=edges, links=links)


class Rule(NamedTuple):
    """A ruled line, horizontal or vertical. `at` is its distance from the top or from the left."""

    at: float
    start: float
    end: float


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left < x < self.right and self.top < y < self.bottom


@dataclass(frozen=True, kw_only=True)
class PageContent:
    number: int
    height: float
    lines: Sequence[Line] = ()
    across: Sequence[Rule] = ()
    down: Sequence[Rule] = ()
    sideways: Sequence["PageContent"] = ()  # text at another angle, such as a turned table


def rows_of(lines: Iterable[Line]) -> list[list[Line]]:
    """Groups lines that share a baseline into rows, from the top down and each from the left."""
    rows: list[list[Line]] = []
    top, reach = -math.inf, 0.0
    for line in sorted(lines, key=attrgetter("baseline")):
        if (step := line.baseline - top) < reach and step < 0.45 * line.size:
            rows[-1].append(line)
        else:
            rows.append([line])
            top, reach = line.baseline, 0.45 * line.size
    for row in rows:
        if len(row) > 1:
            row.sort(key=attrgetter("left"))
    return rows


def joined(lines: Sequence[Line]) -> Line:
    """Joins neighbours in a row into one line, in the style of the longest."""
    if len(lines) == 1:
        return lines[0]
    if any(line.is_void for line in lines) and not all(line.is_void for line in lines):
        return _joined_around_void(lines)
    texts, edges = [lines[0].text], list(lines[0].edges)
    for first, second in pairwise(lines):
        if touches(first.text, second.text, (second.left - first.right) / first.size):
            texts.append(second.text)
            edges[-1:] = second.edges[1:]
        else:
            texts += [" ", second.text]
            edges += second.edges
    return replace(
        max(lines, key=lambda line: len(line.text)),
        text="".join(texts),
        left=min(line.left for line in lines),
        right=max(line.right for line in lines),
        bold=all(line.bold for line in lines),
        order=min(line.order for line in lines),
        edges=edges,
        links=tuple(link for line in lines for link in line.links),
        struck=sum(line.struck for line in lines),
    )


def _joined_around_void(lines: Sequence[Line]) -> Line:
    """Joins what is in force, as if the struck lines took up no room."""
    kept: list[Line] = []
    gap = 0.0
    for before, line in zip([lines[0], *lines], lines, strict=False):
        gap = max(gap, line.left - before.right)
        if not line.is_void:
            kept.append(replace(line, left=kept[-1].right + gap) if kept else line)
            gap = 0
    whole = joined(kept)
    struck = whole.struck + sum(line.length for line in lines if line.is_void)
    return replace(whole, left=lines[0].left, right=max(line.right for line in lines), struck=struck)


def touches(first: str, second: str, gap: float) -> bool:
    """Whether no space belongs between two texts that are `gap` font sizes apart."""
    return -0.5 < gap < 0.12 or (-0.5 < gap < 0.45 and is_unspaced(first, second))


def is_unspaced(first: str, second: str) -> bool:
    return bool(_UNSPACED_PAIR.match(first[-1:] + second[:1]))
