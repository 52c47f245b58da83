"""Turns a grid of cells into rows that can each be read, and cited, alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from statistics import median_high

from parsers import limits
from schema.documents import Block, Cell, Hyperlink

_MAX_TITLE_LINES = 12
# Bare integers are left out: years, grades and steps are common column names.
_DATUM = re.compile(r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?[$€£¥]|[\w.+-]+@[\w-]+\.[\w.-]+|https?://\S+")
_FIGURE = re.compile(
    r"[-+−–(]*(?:[A-Z]{3} ?|[A-Z]{0,2}[$€£¥₹] ?)?[-(]?\d[\d\s,.'’:/T-]*\)?"
    r"(?: ?[%$€£¥₹]| ?[A-Z]{3}|[AP]M|[kKMB]|m|bn)?\)?"
)
_AMOUNT = re.compile(r"[-+−–(]*(?:[A-Z]{0,3}[$€£¥₹]? ?)[-(]?\d[\d ,.'’]*\)?(?: ?[$€£¥₹])?")


@dataclass(frozen=True, kw_only=True, slots=True)
class Value:
    """One line of text, trimmed, with the links inside it."""

    text: str
    links: tuple[Hyperlink, ...] = ()
    indent: float = field(default=0, compare=False)  # in any unit, but equal for labels that line up


@dataclass(frozen=True, kw_only=True, slots=True)
class Bold(Value):
    """A cell in bold type, which is all that tells some headers from data."""


EMPTY = Value(text="")
STRUCK = Value(text="")  # a cell that is empty because its text was struck out
Grid = list[list[Value]]


def plain(text: str) -> Value:
    """A cell that holds this text, with its white space collapsed."""
    return Value(text=line) if (line := " ".join(text.split())) else EMPTY


def distinct(values: Sequence[Value]) -> list[Value]:
    """The cells with text, a merged one counted once."""
    return list({id(value): value for value in values if value.text}.values())


def is_figure(value: Value) -> bool:
    """Whether it is a number, an amount, a date or a time."""
    return bool(_FIGURE.fullmatch(value.text))


def is_amount(text: str) -> bool:
    """Whether it is a figure that a table's unit could scale, which a date or a percentage is not."""
    return bool(_AMOUNT.fullmatch(text))


def joined(values: Sequence[Value], separator: str) -> Value:
    text, links = "", list[Hyperlink]()
    for value in values:
        text += separator if text else ""
        links += _moved(value.links, len(text))
        text += value.text
    return Value(text=text, links=tuple(links))


def row(headers: Sequence[str], values: Sequence[Value], *, page: int | None = None, sheet: str | None = None) -> Block:
    """Builds a row block, `Header: value; Header: value`, with a Cell for every column, empty or not."""
    text = ""
    cells: list[Cell] = []
    links: list[Hyperlink] = []
    for name, found in zip_longest(headers, values):
        header, value = name or "", found or EMPTY
        if value.text:
            if text:
                is_value = len(values) == 2 and not any(headers)  # beside its label
                text += " " if text.endswith(":") and not header else ": " if is_value else "; "
            if label := header.rstrip(": "):
                text += f"{label}: "
        start = len(text)
        text += value.text
        cells.append(Cell(start=start, end=len(text), header=header))
        links += _moved(value.links, start)
    return Block(kind="row", text=text, page=page, sheet=sheet, links=tuple(links), cells=tuple(cells))


def inherit(block: Block, header: str, value: Value) -> Block:
    """Adds a cell for what a row has from above it, so that the row is complete when quoted alone."""
    text = f"{block.text}; {header}: {value.text}" if value.text else block.text
    start = len(text) - len(value.text)
    cell = Cell(start=start, end=len(text), header=header, inherited=True)
    return replace(block, text=text, cells=(*block.cells, cell), links=(*block.links, *_moved(value.links, start)))


def _moved(links: Sequence[Hyperlink], by: int) -> list[Hyperlink]:
    return [replace(link, start=link.start + by, end=link.end + by) for link in links]


def check_size(rows: int, columns: int) -> None:
    # A small ragged file can describe a huge rectangle.
    limits.check(rows * columns, limits.CELLS, "cells in one table")


def trimmed(rows: Sequence[Sequence[Value]]) -> list[list[Value]]:
    """Returns the grid as a rectangle, without its empty rows and columns."""
    filled = [values for values in rows if any(value.text for value in values)]
    columns = sorted({column for values in filled for column, value in enumerate(values) if value.text})
    check_size(len(filled), len(columns))
    return [[values[column] if column < len(values) else EMPTY for column in columns] for values in filled]


def title_lines(grid: Sequence[Sequence[Value]]) -> int:
    """How many rows stand above the header."""
    counts = [sum(bool(value.text) for value in values) for values in grid[:200]]
    usual = median_high(counts)
    # Titles and the names of sections say nothing about how wide the table is.
    width = median_high([count for count in counts if count > 1] or counts)
    for index, values in enumerate(grid[:_MAX_TITLE_LINES]):
        # Distinct texts, because some formats repeat a merged cell in each column that it covers.
        texts = len({value.text for value in values if value.text})
        blank_corner = not values[0].text and (
            len(values) == 2 or (texts == 2 and all(value.text for value in values[1:]))
        )
        if blank_corner or texts > 2 or (texts == 2 and width < 4):
            # In a list with one stray note at its end, that note is not the header.
            return 0 if index == len(grid) - 1 > 1 and usual == 1 else index
    return 0


def is_header(values: Sequence[Value]) -> bool:
    """Whether a row could be the header of a table."""
    if len(values) == 2 and values[0].text.endswith(":") and not values[1].text.endswith(":"):
        return False  # a form: labels run down the side
    if len(values) == 2 and len(values[1].text) > 30 and any(map(str.isdigit, values[1].text)):
        return False  # a label and its value, such as an address
    return not any(_DATUM.fullmatch(value.text) for value in values)


def paragraph(values: Sequence[Value], page: int | None, sheet: str | None) -> Block:
    """Turns a row that is not data, such as a title or a note, into a paragraph."""
    distinct = [value for value in dict.fromkeys(values) if value.text]
    line = row((), distinct if len(distinct) == 1 else [*values, EMPTY], page=page, sheet=sheet)
    return replace(line, kind="paragraph", cells=())
