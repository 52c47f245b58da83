"""A table found on a page, and what the searches for tables share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from parsers.pdf.page import UNSPACED, Box, Line

CONTINUED = re.compile(
    r"(?i)(?:.{,150}[(\[,:–—-] ?)?(?:continued|cont['’]?d\.?|cont\.|fortsetzung|suite|continuación)"
    r"(?: (?:on|from|over)[\w ]{,25})?[)\].]?(?: \(.{,80}\))?"
)
FIGURE = re.compile(r"[-−–+(<>~]?[$€£¥]? ?\d[\d.,/: ]*[%$€£¥)]?")
_YEAR = re.compile(r"(19|20)\d\d")

LEADER = re.compile(r" ?(?:\. ?){5,}")
_FORMULA = re.compile(r"(?<!\S)=(?!\S)|[⇒⇔↦∈∀∃⊆∪∩∂∑∫\uf8e0-\uf8ff]")
_WORDED = re.compile(rf"(?!sin|cos)\b[^\W\d_]{{3}}|[{UNSPACED}\uac00-\ud7af]")

Cell = list[Line]
Row = list[Line]
Columns = Sequence[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class PageTable:
    page: int
    box: Box
    columns: Sequence[tuple[float, float]]
    cells: Sequence[Sequence[Cell]]  # a merged cell is the same list in each place that it covers
    head: int  # how many rows its type or its rules mark as the header
    caption: Sequence[Line] = ()  # lines among its headers that speak of the whole table
    last_page: int | None = None  # if it runs over several

    @property
    def lines(self) -> list[Line]:
        return list(dict.fromkeys(line for row in ([self.caption], *self.cells) for cell in row for line in cell))


def is_amount(text: str) -> bool:
    """Whether the text is a figure other than a year. A year could be a header."""
    return bool(FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def is_bold(row: Sequence[Cell]) -> bool:
    return any(row) and all(line.bold for cell in row for line in cell)


def is_drawing(lines: Sequence[Line]) -> bool:
    """Whether aligned lines are a formula or the labels of a drawing, which hold hardly a word."""
    formulas = sum(bool(_FORMULA.search(line.text)) for line in lines)
    worded = sum(bool(_WORDED.search(line.text)) and not _FORMULA.search(line.text) for line in lines)
    amounts = sum(len(line.text) > 2 and bool(FIGURE.fullmatch(line.text)) for line in lines)
    return formulas > worded / 2 or (worded < 2 and amounts < 0.5 * len(lines))


def same_columns(first: Sequence[tuple[float, float]], second: Sequence[tuple[float, float]]) -> bool:
    return len(first) == len(second) and all(a[0] < b[1] and b[0] < a[1] for a, b in zip(first, second, strict=True))


def overlapped(line: Line, columns: Columns) -> list[int]:
    return [at for at, (left, right) in enumerate(columns) if line.left < right and left < line.right]


def is_continuation(line: Line) -> bool:
    return line.text[0].islower() or (line.text[0] in "(&" and not FIGURE.fullmatch(line.text))
