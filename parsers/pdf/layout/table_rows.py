"""A table found on a page, and its rows as blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from parsers.pdf.layout.hyphenation import Unwrapper, hyperlinks
from parsers.pdf.page import UNSPACED, Box, Line, joined, rows_of
from parsers.tables import rows
from schema.documents import Block

FIGURE = re.compile(r"[-−–+(<>~]?[$€£¥]? ?\d[\d.,/: ]*[%$€£¥)]?")
_HEADER = re.compile(rf"(?:[^\W\d_]{{3}}|[{UNSPACED}\uac00-\ud7af]|ID|No)\D*|\d{{4}}")
_YEAR = re.compile(r"(19|20)\d\d")

LEADER = re.compile(r" ?(?:\. ?){5,}")
_FORMULA = re.compile(r"(?<!\S)=(?!\S)|[⇒⇔↦∈∀∃⊆∪∩∂∑∫\uf8e0-\uf8ff]")
_WORDED = re.compile(rf"(?!sin|cos)\b[^\W\d_]{{3}}|[{UNSPACED}\uac00-\ud7af]")

Cell = list[Line]


@dataclass(frozen=True, kw_only=True)
class PageTable:
    page: int
    box: Box
    columns: Sequence[tuple[float, float]]
    cells: Sequence[Sequence[Cell]]  # a merged cell is the same list in each place that it covers
    head: int  # how many rows its type or its rules mark as the header

    @property
    def lines(self) -> list[Line]:
        return list(dict.fromkeys(line for row in self.cells for cell in row for line in cell))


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


class TableReader:
    """Reads a document's tables in order, and carries a header over to the pages where its table goes on."""

    def __init__(self, unwrapper: Unwrapper) -> None:
        self._unwrapper = unwrapper
        self._header: Sequence[rows.Value] = ()

    def blocks(self, table: PageTable, before: object) -> list[Block]:
        """Turns a table into blocks. `before` is the table or paragraph that precedes it."""
        body, blocks = list(table.cells), []
        while len(body) > 1 and _is_full_width(body[0]):
            blocks += rows.linked_table([[self._value(body.pop(0)[0])]], page=table.page)
        head = max(table.head - (len(table.cells) - len(body)), 0)
        if not (
            isinstance(before, PageTable) and before.page < table.page and same_columns(before.columns, table.columns)
        ):
            self._header = ()
        own = [self._name(column) for column in zip(*body[: max(head, 1)], strict=True)]
        if self._header and not head and own != self._header:
            header = self._header
        elif head or own == self._header or self._has_header_row(body):
            header, body = own, body[max(head, 1) :]
        else:
            header = []
        self._header = header
        body = [row for row in body if [self._value(cell) for cell in row] != header]  # repeated in the table
        # A column that nobody filled in would lose its name.
        if any(
            name.text and not any(row[at] and not _is_full_width(row) for row in body) for at, name in enumerate(header)
        ):
            blocks += rows.linked_table([header], page=table.page)
        names = [value.text for value in header]
        for cells in body:
            values = [self._value(cell) for cell in cells]
            if _is_full_width(cells):
                blocks += rows.linked_table([values[:1]], page=table.page)
            elif any(value.text for value in values):
                # Without headers, nothing is gained by saying a merged cell twice.
                distinct = [value for at, value in enumerate(values) if not at or cells[at] is not cells[at - 1]]
                blocks.append(rows.row(names, values if names else distinct, page=table.page))
        return blocks

    def _has_header_row(self, body: Sequence[Sequence[Cell]]) -> bool:
        first = [self._value(cell) for cell in body[0]]
        if len(body) < 2 or any(is_amount(value.text) or len(value.text) > 60 for value in first):
            return False
        if len(first) == 2 and any(
            len(value.text.split()) > 3 or not _HEADER.fullmatch(value.text) for value in first if value.text
        ):
            return False  # a wrong header would turn each pair of a plain list into a false statement
        if len(first) == 2 and all(is_bold(row[:1]) and not is_bold(row[1:]) for row in body[:2]):
            return False  # labels run down the side
        if first[0].text[:1].islower() != first[-1].text[:1].islower() and first[0].text:
            return False
        if sum(value.text.endswith(":") for value in first) * 2 == len(first):
            return False
        sample = rows.linked_table([first, [rows.Value(text="-")] * len(first)])
        return any(cell.header for block in sample for cell in block.cells)

    def _name(self, column: Sequence[Cell]) -> rows.Value:
        """One header from several rows of them: `2025` above `Q1` gives `2025 Q1`."""
        return rows.Value(text=self._value(list(dict.fromkeys(line for cell in column for line in cell))).text)

    def _value(self, cell: Cell) -> rows.Value:
        cell = [line for line in cell if not line.is_void]
        if not cell:
            return rows.EMPTY
        text = LEADER.sub("", self._unwrapper.join([joined(row).text for row in rows_of(cell)]))
        return rows.Value(text=text, links=hyperlinks(text, cell))


def _is_full_width(row: Sequence[Cell]) -> bool:
    """Whether one cell spans the whole row, as the title of a table or of a group of rows does."""
    return bool(row[0]) and all(cell is row[0] for cell in row)
