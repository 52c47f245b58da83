"""Turns a table of any format into blocks, so that each row is complete when it is read alone.

A merged cell is one and the same Value object in every place that it covers.
"""

import re
from collections import Counter
from collections.abc import Sequence

from parsers.tables import captions, forms, headers, sections
from parsers.tables.rows import (
    EMPTY,
    STRUCK,
    Grid,
    Value,
    distinct,
    inherit,
    is_figure,
    joined,
    paragraph,
    row,
    trimmed,
)
from schema.documents import Block

__all__ = ["Grid", "blocks"]

SECTION = "Section"

_BEFORE_FIGURE = frozenset(("$", "€", "£", "¥", "₹", "US$", "(", "$("))
_AFTER_FIGURE = frozenset((")", "%", ")%", "%)"))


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
    """The titles, the caption and the rows of a table.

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
    grid = _without_duplicate_columns(_with_signs_joined(trimmed(rows)))
    if header_rows:
        header_rows = sum(any(value.text for value in values) for values in rows[:header_rows])
    if not grid or len(grid[0]) == 1 or (len(grid) == 1 and header_rows != 0):
        return [*(note([title]) for title in titles), *map(note, grid)]

    start, end = headers.find(grid, header_rows)
    found: list[Block] = []
    for values in grid[:start]:
        own = distinct(values)
        units = [value.text for value in own if captions.is_unit_line(value.text)]
        fits = sum(len(line.text) + 3 for line in (*titles, *own)) <= captions.MAX_LENGTH
        # Two cells in a line are a label and its value, unless they are a unit and a period.
        if fits and (units or len(own) == 1) and all(captions.could_be_caption(value.text) for value in own):
            titles += own
        else:
            found.append(note(values))
            unit = unit or "".join(units[:1])
    head, body = grid[start:end], grid[start:]
    body = _without_duplicate_columns(trimmed(body)) if start else body
    head, body = body[: len(head)], body[len(head) :]
    # Printed tables repeat their header on every page.
    repeats = [[value.text for value in values] for values in head]
    body = [values for values in body if [value.text for value in values] not in repeats]
    names = headers.names(head)
    if names and captions.is_unit_line(names[0]) and not any(is_figure(values[0]) for values in body):
        titles.append(Value(text=names[0]))
        names[0] = ""
    if body[1:] and len(own := distinct(body[0])) == 1 and captions.is_unit_line(own[0].text):
        titles += distinct(body.pop(0))
    if names:
        sections.join_wrapped_labels(body)
        _fill_group_labels(body)
    elif forms.is_form([values for values in body if len(distinct(values)) > 1], marked=False):
        body = [pair for values in body for pair in forms.pairs(values)]
    in_section = sections.of_rows(body, has_stub_header=not names or bool(names[0]))
    lines = []
    for at, values in enumerate(body):
        # One cell across the table is a note, not a value of each column.
        if len(values) > 1 and headers.is_spanning(values):
            lines.append(note(values))
            continue
        line = row(names, _without_repeats(values, names), page=page_of(values), sheet=sheet)
        lines.append(inherit(line, SECTION, in_section.get(at, EMPTY)) if in_section else line)
    # A header shows only beside a value, and a second row of them may have been data after all.
    shown = {cell.header for line in lines for cell in line.cells if cell.start < cell.end} | {""}
    unshown = {*names} - shown
    if not lines or (unshown and (len(head) > 1 or shown == {""})) or any(v.links for line in head for v in line):
        found += map(note, head)
    if not any(line.cells for line in lines):
        return [*(note([title]) for title in titles), *found, *lines]
    return found + captions.above(lines, titles, captions.unit_in(unit) or unit)


def _without_repeats(values: list[Value], names: Sequence[str] = ()) -> list[Value]:
    """Blanks the repeats of a cell merged across columns, unless they stand under another header."""
    shown = values.copy()
    for column in range(1, len(values)):
        if values[column] is values[column - 1] and (
            values[column] is values[0] or not names or names[column] in ("", names[column - 1])
        ):
            shown[column] = EMPTY
    return shown


def _without_duplicate_columns(grid: Grid) -> Grid:
    """Makes one column of two if a cell is merged across them, and no row has a different value in each."""
    wide = [values for values in grid if not headers.is_spanning(values)] if grid and grid[0][1:] else []
    for column in reversed(range(1, len(grid[0]) if grid else 0)):
        if any(a.text and b.text and a is not b for a, b in (values[column - 1 : column + 1] for values in grid)):
            continue
        spanned = any(values[column].text and values[column] is values[column - 1] for values in wide)
        if spanned or not any(values[column].text and values[column] is not values[column - 1] for values in grid):
            for values in grid:
                values[column - 1 : column + 1] = [values[column - (not values[column].text)]]
    return grid


def _with_signs_joined(grid: Grid) -> Grid:
    """Financial statements align figures by giving `$` and `)` columns of their own. This puts them back."""
    signs = _BEFORE_FIGURE | _AFTER_FIGURE
    for column in range(1, len(grid[0]) if grid else 0):
        # A column with a header of its own, such as Currency, stays.
        own = (values[column] for values in grid if sum(value is values[column] for value in values) == 1)
        if not any(values[column].text in signs for values in grid) or {value.text for value in own} - signs - {""}:
            continue
        for values in grid:
            sign = values[column]
            at = column + 1 if sign.text in _BEFORE_FIGURE else column - 1
            if sign.text in signs and 0 < at < len(values) and (figure := values[at]).text:
                whole = joined([sign, figure] if at > column else [figure, sign], "")
                values[:] = [whole if value is sign or value is figure else value for value in values]
    return grid


def _fill_group_labels(body: Grid) -> None:
    """Repeats a first column's label in the blank cells under it, where it is plainly written once for each group."""
    records = [values for values in body if len(distinct(values[1:])) > 1 and not sections.is_total(values)]
    if (
        not records
        or not records[0][0].text
        or not all(values[1].text and values[0] is not STRUCK for values in records)
    ):
        return
    labels = Counter(values[0].text for values in records)
    blanks = labels.pop("", 0)
    if blanks * 3 < len(records) or len(labels) < 2 or max(labels.values()) > 1:
        return
    # A blank label beside figures alone is a total, and a missing id is only missing.
    if any(
        is_figure(value) and not re.search(r"(?:19|20)\d\d", value.text) for values in records for value in values[:2]
    ):
        return
    label = EMPTY
    for values in body:
        if values[0].text or len(distinct(values)) < 2:
            label = values[0] if len(distinct(values)) > 1 else EMPTY
        else:
            values[0] = label
