"""Reads a table that has merged cells or several rows of headers.

A merged cell is one and the same Value object in every place that it covers.
"""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from parsers.tables import captions, sections
from parsers.tables.rows import (
    EMPTY,
    Bold,
    Grid,
    Value,
    distinct,
    inherit,
    is_figure,
    is_header,
    paragraph,
    row,
    title_lines,
    trimmed,
)
from schema.documents import Block

__all__ = ["Grid", "blocks", "only_names"]

SECTION = "Section"

_UNIT = re.compile(r"(?!(?i:n/?a|tb[acd]|none|[-–—?]+)$)\D{1,12}")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def blocks(
    rows: Sequence[Sequence[Value]],
    *,
    header_rows: int | None = None,
    caption: Value = EMPTY,
    unit: str = "",
    page: int | None = None,
    pages: Sequence[int] = (),
    sheet: str | None = None,
) -> list[Block]:
    """Turns a table of any format into its caption and rows.

    `header_rows` is how many rows the format marks as the header, if it says. `pages` has the page of each row, for
    a table that runs over several.
    """
    # In reverse, so that a cell merged down over a page break is on its first page.
    placed = {id(value): at for values, at in reversed([*zip(rows, pages, strict=False)]) for value in distinct(values)}

    def page_of(values: Sequence[Value]) -> int | None:
        return max((placed.get(id(value), 0) for value in values), default=0) or page if placed else page

    def note(values: list[Value]) -> Block:
        return paragraph(_without_repeats(values), page_of(values), sheet)

    titles = [caption] if caption.text else []
    grid = _without_duplicate_columns(trimmed(rows))
    if header_rows:
        header_rows = sum(any(value.text for value in values) for values in rows[:header_rows])
    if not grid or len(grid[0]) == 1 or (len(grid) == 1 and header_rows != 0):
        return [*(note([title]) for title in titles), *map(note, grid)]

    start, end = _header_range(grid, header_rows)
    found: list[Block] = []
    for values in grid[:start]:
        title, *others = distinct(values)
        fits = sum(len(line.text) + 3 for line in (*titles, title)) <= captions.MAX_LENGTH
        if fits and not others and captions.could_be_caption(title.text):
            titles.append(title)
        else:
            found.append(note(values))
            unit = unit or (captions.unit_in(title.text) if captions.is_unit_line(title.text) else "")
    head, body = grid[start:end], grid[start:]
    body = _without_duplicate_columns(trimmed(body)) if start else body
    head, body = body[: len(head)], body[len(head) :]
    # Printed tables repeat their header on every page.
    repeats = [[value.text for value in values] for values in head]
    body = [values for values in body if [value.text for value in values] not in repeats]
    headers = _joined_headers(head)
    if headers and captions.is_unit_line(headers[0]) and not any(is_figure(values[0]) for values in body):
        titles.append(Value(text=headers[0]))
        headers[0] = ""
    in_section = sections.of_rows(body, has_stub_header=not headers or bool(headers[0]))
    lines = []
    for at, values in enumerate(body):
        # One cell across the table is a note, not a value of each column.
        if len(values) > 1 and _is_title(values):
            lines.append(note(values))
            continue
        line = row(headers, _without_repeats(values, headers), page=page_of(values), sheet=sheet)
        lines.append(inherit(line, SECTION, in_section.get(at, EMPTY)) if in_section else line)
    # A header shows only beside a value, and a second row of them may have been data after all.
    shown = {cell.header for line in lines for cell in line.cells if cell.start < cell.end} | {""}
    unshown = {*headers} - shown
    if not lines or (unshown and (len(head) > 1 or shown == {""})) or any(v.links for line in head for v in line):
        found += map(note, head)
    if not any(line.cells for line in lines):
        return [*(note([title]) for title in titles), *found, *lines]
    return found + captions.above(lines, titles, captions.unit_in(unit) or unit)


def only_names(values: Sequence[Value]) -> bool:
    """Whether every cell could name a column. A run of years or months can; any other figure cannot."""
    figures = [value.text for value in distinct(values) if is_figure(value)]
    if len(figures) > 2 and all(map(_DAY.fullmatch, figures)):
        months = [12 * int(day[:4]) + int(day[5:7]) for day in figures]
        return all(later - month == 1 for month, later in pairwise(months))
    if len(figures) == 1 or not all(map(_YEAR.fullmatch, figures)):
        return False
    return all(abs(int(year) - int(other)) == 1 for year, other in pairwise(dict.fromkeys(figures)))


def _header_range(grid: Grid, marked: int | None) -> tuple[int, int]:
    """The start and end of the header rows. The rows above them are titles."""
    if marked == 0:
        return 0, 0
    if marked:
        start = next((index for index in range(marked) if not _is_title(grid[index])), marked)
        if start < marked:
            return start, marked + (marked < len(grid) - 1 and _groups_columns(grid[marked - 1], grid[marked]))
    start = title_lines(grid)
    if not is_header(grid[start]) or _is_form(grid[start : start + 2]):
        return start, start
    end = start + 1
    while start and (
        _groups_columns(grid[start - 1], grid[start]) or _merge_group_labels(grid[start - 1], grid[start])
    ):
        start -= 1
    while end < len(grid) - 1 and (
        _groups_columns(grid[end - 1], grid[end]) or _merge_group_labels(grid[end - 1], grid[end])
    ):
        end += 1
    return start, end + (end < len(grid) - 1 and _are_units(grid[end], grid[end + 1 : end + 4]))


def _is_form(top: Grid) -> bool:
    """Whether bold labels run down the side, each beside its plain value."""
    return all([isinstance(value, Bold) for value in values if value.text] == [True, False] for values in top)


def _are_units(values: list[Value], below: Grid) -> bool:
    """Whether a row has no label of its own, and only such things as `$` or `kg` above figures."""
    filled = [column for column, value in enumerate(values) if value.text]
    units = all(_UNIT.fullmatch(values[column].text) for column in filled)
    return units and 0 not in filled and all(is_figure(cells[column]) for cells in below for column in filled)


def _is_title(values: list[Value]) -> bool:
    return values[0] is values[1] and values[0].text != "" and len(distinct(values)) == 1


def _groups_columns(upper: list[Value], lower: list[Value]) -> bool:
    """Whether merged cells above gather the columns named below, as `2025` does `Q1` and `Q2`."""
    if _is_title(upper) or not only_names(lower):
        return False
    gathers = stub = False
    for _, span in groupby(zip(upper, lower, strict=True), key=lambda pair: id(pair[0])):
        pairs = list(span)
        above, below = pairs[0][0], distinct([value for _, value in pairs])
        if above.text and len(below) > 1:
            gathers = True
        elif above.text and below and below[0] is not above:
            return False  # a header with a single value under it
        elif above.text or below or pairs[0][0] is upper[0]:
            stub = True
    names = [value.text for value in distinct(lower)]
    return gathers and (stub or len(set(names)) < len(names))


def _merge_group_labels(upper: list[Value], lower: list[Value]) -> bool:
    """Merges each group label across its columns. In CSV, only repeating column names reveal such groups."""
    labelled = [column for column, value in enumerate(upper) if value.text and lower[column].text]
    if len(labelled) < 2 or (width := labelled[1] - labelled[0]) < 2 or not only_names(lower):
        return False
    for shift in range(min(width, labelled[0] + 1)):
        starts = [column - shift for column in labelled]
        names = {tuple(value.text for value in lower[start : start + width]) for start in starts}
        if len(names) == 1 and len(set(names.pop()) - {""}) == width:
            for start, label in zip(starts, [upper[column] for column in labelled], strict=True):
                upper[start : start + width] = [label] * width
            return True
    return False


def _joined_headers(head: Grid) -> list[str]:
    """One header from several rows of them: `2025` above `Q1` gives `2025 Q1`."""
    return [" ".join(dict.fromkeys(value.text for value in column if value.text)) for column in zip(*head, strict=True)]


def _without_repeats(values: list[Value], headers: Sequence[str] = ()) -> list[Value]:
    """Blanks the repeats of a cell merged across columns, unless they stand under another header."""
    shown = values.copy()
    for column in range(1, len(values)):
        if values[column] is values[column - 1] and (
            values[column] is values[0] or not headers or headers[column] in ("", headers[column - 1])
        ):
            shown[column] = EMPTY
    return shown


def _without_duplicate_columns(grid: Grid) -> Grid:
    """Drops each column that is merged with its left neighbour in every row."""
    width = len(grid[0]) if grid else 0
    kept = [
        column
        for column in range(width)
        if not column or any(values[column].text and values[column] is not values[column - 1] for values in grid)
    ]
    return grid if len(kept) == width else [[values[column] for column in kept] for values in grid]
