"""Finds tables that have a label on the left and columns of figures on the right, as financial statements do.

They have few rules or none, and their currency signs, sections and wrapped labels hide the columns from a general
search. So the figures are found first, and the labels and the header are fitted to them.
"""

import re
from collections.abc import Sequence

from parsers.pdf.layout.figure_cells import Figure, FigureRow, is_period, row_step, split_row
from parsers.pdf.layout.figure_headers import header_cells
from parsers.pdf.layout.figure_records import figure_records
from parsers.pdf.layout.table_rows import (
    CONTINUED,
    Cell,
    Columns,
    PageTable,
    Row,
    is_continuation,
    overlapped,
    same_columns,
)
from parsers.pdf.page import Box, Line, Rule
from parsers.tables.captions import is_unit_line

_MAX_STEP, _MAX_HEADER_STEP = 4.2, 2.6  # in font sizes, from one baseline to the next
_MAX_LABEL_ROWS, _MAX_HEADER_ROWS = 10, 14
_MAX_CONTINUED_ROWS = 5  # above a table that goes on: its title again, and a note that says so
_ACCOUNTING = re.compile(r"[$€£¥₹(—%]|\d[.,]\d")
_AMOUNT = re.compile(r"\(?[$€£¥]?\d+[.,]\d+\)?")
_WORD = re.compile(r"(?!(?i:nil|n[/.]?[am])\b)[^\W\d_]{2}(?![$€£¥])")
_STARTS_AS_FIGURE = re.compile(r"[-−–+(<>~ ]*[A-Z]{0,2}[$€£¥₹]|[-−–+(<>~ ]*\d|—")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def figure_tables(
    rows: Sequence[Row], rules: Sequence[Rule], carried: Columns = ()
) -> tuple[list[PageTable], list[Row]]:
    """The tables, and the rows outside them. A table with the `carried` columns needs no header."""
    if not _may_have_figures(rows, is_continued=bool(carried)):
        return [], list(rows)
    split = [split_row(row) for row in rows]
    tables: list[PageTable] = []
    rest: list[Row] = []
    done = start = 0
    while start < len(rows):
        if not split[start].is_data:
            start += 1
            continue
        end, columns = _body(split, start)
        if found := _table(split[done:], start - done, end - done, columns, rules, () if done else carried):
            top, bottom, table = found
            tables.append(table)
            rest += rows[done : done + top]
            done = end = done + bottom
        start = end
    return tables, [*rest, *rows[done:]]


def _may_have_figures(rows: Sequence[Row], *, is_continued: bool) -> bool:
    """A quick test that spares prose, lists and tables of contents the search."""
    cells = [line.text for row in rows for line in row[1:]]
    cells += [
        row[0].text.rpartition(" .")[2].rpartition("..")[2]
        for row in rows
        if ".." in row[0].text or ". ." in row[0].text
    ]
    figures = [text for text in cells if _STARTS_AS_FIGURE.match(text)]
    if not figures or is_continued or any(map(_ACCOUNTING.search, figures)):
        return bool(figures)
    return any(
        line.length < 60 and (_YEAR.search(line.text) or is_unit_line(line.text)) for row in rows for line in row
    )


def _is_heading(row: FigureRow, data: FigureRow) -> bool:
    """Whether a row is in larger type than the table, or says that the table goes on."""
    line = row.lines[0]
    return not row.figures and (line.size > 1.25 * data.lines[0].size or bool(CONTINUED.fullmatch(line.text)))


def _widened(columns: Columns, lines: Sequence[Line]) -> list[tuple[float, float]] | None:
    """The columns with these cells in them, or None if one lies across two."""
    found = list(columns)
    for line in lines:
        over = overlapped(line, found)
        if len(over) > 1:
            return None
        if over:
            found[over[0]] = min(line.left, found[over[0]][0]), max(line.right, found[over[0]][1])
        else:
            found = sorted([*found, (line.left, line.right)])
    return found


def _body(rows: Sequence[FigureRow], start: int) -> tuple[int, Columns]:
    """Where the figures that begin at `start` end, and their columns."""
    columns: Columns = [(figure.line.left, figure.line.right) for figure in rows[start].figures]
    end, crossing = start + 1, 0
    for at in range(start + 1, len(rows)):
        row, step = rows[at], row_step(rows[at - 1], rows[at])
        if step > _MAX_STEP or at - end > _MAX_LABEL_ROWS or row.names_periods or _is_heading(row, rows[start]):
            break
        beside = [line for line in row.label if line.left > columns[0][0] - 2 * line.size]
        if row.figures or beside:
            cells = [*beside, *(figure.line for figure in row.figures)]
            widened = _widened(columns, cells)
            # Words over the columns head the next table, unless they stand in a row like the others.
            is_header = not row.figures and (
                step > 2.2
                or len(beside) == len(row.label)
                or any(line.bold for line in beside)
                or (any(_YEAR.search(line.text) for line in beside) and (step > 1.5 or 2 * len(beside) >= len(columns)))
            )
            is_wrapped = len(beside) == len(row.label) and step < 1.35 and beside[:1] and is_continuation(beside[0])
            is_astray = (not row.label or step > 2.2) and not any(overlapped(line, columns) for line in cells)
            if not widened or (is_header and not is_wrapped) or is_astray or (beside and len(widened) > len(columns)):
                break
            columns, end, crossing = widened, at + 1, 0
        elif row.label[-1].right > columns[0][1]:
            # The name of a section may run on under the figures. Prose ends the table.
            crossing += 1
            if crossing > 1 or row.label[-1].text.endswith(".") or (step > 1.7 and not row.label[0].bold):
                break
    return end, columns


def _table(
    rows: Sequence[FigureRow], start: int, end: int, digits: Columns, rules: Sequence[Rule], carried: Columns
) -> tuple[int, int, PageTable] | None:
    """The table around the figures in `rows[start:end]`, with the rows where it starts and ends."""
    figures = [figure for row in rows[start:end] for figure in row.figures]
    labels = [row.label[0] for row in rows[start:end] if row.figures and row.label]
    if not labels or max(line.right for line in labels) > digits[0][1]:
        return None
    left = min(line.left for line in labels)
    columns = _with_signs(digits, figures)
    edge = columns[0][0] - 2 * labels[0].size
    if sum(sum(line.left < edge for line in row.label) > 1 for row in rows[start:end]) > len(labels) / 4:
        return None  # more than one column of words
    if any(row.lines[0].right < left for row in rows[start:end] if row.lines[0].length > 25):
        return None  # a column of text runs beside it
    top, first = _header_range(rows, start, left, columns, rules)
    end = _with_last_label(rows, end, columns)
    stub, above = _header_lines(rows[top:first], left, columns)
    if not above and carried and first < _MAX_CONTINUED_ROWS:
        columns = _with_unused(columns, carried[1:])
    is_continued = first < _MAX_CONTINUED_ROWS and same_columns(carried[1:], columns)
    if not _is_whole(rows, top, first, end, stub) or not _is_statement(
        above, rows[first:end], is_continued=is_continued
    ):
        return None
    units = [row for row in above if _is_unit(row, columns)]
    named = [row for row in above if row not in units]
    columns = _with_empty(columns, named)
    header = [[stub, *header_cells(named, columns, rules)]] if named else []
    if not named:
        units += [stub] if stub else []
    body = figure_records(rows[first:end], columns)
    size, page = labels[0].size, labels[0].page
    return (
        top,
        end,
        PageTable(
            page=page,
            box=Box(left, rows[top].lines[0].baseline - size, columns[-1][1], rows[end - 1].lines[0].baseline),
            columns=[(left, max(line.right for line in labels)), *columns],
            cells=[*header, *body],
            head=len(header),
            caption=[line for row in units for line in row],
        ),
    )


def _with_signs(digits: Columns, figures: Sequence[Figure]) -> Columns:
    """Widens each column to its currency signs."""
    starts = [left for left, _ in digits]
    for figure in figures:
        if figure.start < figure.line.left:
            for at in overlapped(figure.line, digits)[:1]:
                starts[at] = max(min(starts[at], figure.start), digits[at - 1][1] if at else 0)
    return [(start, right) for start, (_, right) in zip(starts, digits, strict=True)]


def _with_unused(columns: Columns, carried: Columns) -> Columns:
    """Adds the columns of a continued table that are empty on this page."""
    flush = all(any(min(abs(left - old[0]), abs(right - old[1])) < 4 for old in carried) for left, right in columns)
    unused = [old for old in carried if not any(old[0] < right and left < old[1] for left, right in columns)]
    return sorted([*columns, *unused]) if flush else columns


def _with_empty(columns: Columns, header: Sequence[Row]) -> Columns:
    """Adds the columns that have a header and no figure."""
    lowest = header[-1] if header else []
    unused = [(line.left, line.right) for line in lowest if not overlapped(line, columns)]
    return sorted([*columns, *unused]) if len(lowest) == len(columns) + len(unused) else columns


def _is_stub(line: Line, left: float, columns: Columns) -> bool:
    """Whether a line stands over the labels, and not over the figures."""
    edge = columns[0][0]
    return line.left < max(left + line.size, (left + edge) / 2 - 5 * line.size) or line.right < min(
        edge - 5 * line.size, left + 0.6 * (columns[0][1] - left)
    )


def _header_range(
    rows: Sequence[FigureRow], start: int, left: float, columns: Columns, rules: Sequence[Rule]
) -> tuple[int, int]:
    """Where the header starts, and where the body does. Sections and wrapped labels may lie between it and a figure."""
    right = columns[-1][1]

    def is_label(row: FigureRow) -> bool:
        return all(_is_stub(line, left, columns) for line in row.lines) and not row.is_data

    def is_title(row: FigureRow) -> bool:
        line = row.lines[0]
        crosses = line.right > columns[0][0] + line.size and line.left < (left + columns[0][0]) / 2
        centred = len(row.lines) == 1 and abs(line.left + line.right - left - right) < 3 * line.size
        if centred and line.left > columns[0][0] - 2 * line.size:
            centred = not any(
                0 < rule.at - line.baseline < line.size and rule.start > left + line.size for rule in rules
            )
        is_sentence = line.length > 60 and line.text.endswith((".", "):")) and len(row.lines) == 1
        return crosses or is_sentence or (centred and (line.left < columns[0][0] or len(columns) > 3))

    first = start
    while first and start - first < _MAX_LABEL_ROWS and is_label(rows[first - 1]):
        above = rows[first - 1]
        if row_step(above, rows[first]) > _MAX_STEP or (is_title(above) and not above.lines[0].bold):
            break
        if _is_heading(above, rows[start]):
            break
        first -= 1
    top = first
    while top and first - top < _MAX_HEADER_ROWS:
        above, step = rows[top - 1], row_step(rows[top - 1], rows[top])
        if above.is_data or step > (_MAX_STEP if top == first else _MAX_HEADER_STEP):
            break
        if _is_heading(above, rows[start]):
            break
        if is_title(above) and not (top == first and is_unit_line(above.lines[0].text) and not is_label(above)):
            break
        # A line over the labels is part of the header only if there is more of the header above it.
        if is_label(above) and (top < 2 or step > 1.3 or is_label(rows[top - 2]) or is_title(rows[top - 2])):
            break
        top -= 1
    while top < first and is_label(rows[top]):
        top += 1
    if top < first or not first:
        return top, first
    # Without a header, only a label that is wrapped or ends in a colon is surely the table's.
    first = start
    while (
        first
        and is_label(rows[first - 1])
        and not is_title(rows[first - 1])
        and not _is_heading(rows[first - 1], rows[start])
        and row_step(*rows[first - 1 : first + 1]) < 1.6
    ):
        first -= 1
    return first, first


def _header_lines(rows: Sequence[FigureRow], left: float, columns: Columns) -> tuple[Cell, list[Row]]:
    """The header's lines over the labels, and its rows over the figures."""
    stub = [line for row in rows for line in row.lines if _is_stub(line, left, columns)]
    above = [[line for line in row.lines if line not in stub] for row in rows]
    return stub, [row for row in above if row]


def _with_last_label(rows: Sequence[FigureRow], end: int, columns: Columns) -> int:
    """Takes in the rest of the last row's label."""
    order = max(line.order for line in rows[end - 1].lines), min(line.order for line in rows[end - 1].lines)
    while end < len(rows) and len(rows[end].lines) == 1 and not rows[end].figures:
        line, step = rows[end].lines[0], row_step(rows[end - 1], rows[end])
        belongs = step < 0.85 or line.text[0].islower() or order[1] < line.order < order[0]
        if step > 1.45 or line.right > columns[0][0] or not belongs:
            break
        end += 1
    return end


def _is_whole(rows: Sequence[FigureRow], top: int, first: int, end: int, stub: Cell) -> bool:
    """Whether the figures are not just some rows of a table that has words in its other cells."""
    beside = [rows[top - 1]] if top and row_step(rows[top - 1], rows[top]) < 2.2 else []
    if end < len(rows) and row_step(rows[end - 1], rows[end]) < 2.2:
        below = rows[end]
        is_header = below.names_periods or below.lines[-1].bold or any(_YEAR.search(line.text) for line in below.lines)
        beside += [] if is_header else [below]
    if any(
        len(row.lines) > 1 and row.lines[0].left < rows[first].lines[0].right and row.lines[0].length > 3
        for row in beside
    ):
        return False
    labelled = [row for row in rows[top:first] if row.lines[0] in stub and len(row.lines) > 1]
    return (
        len(labelled) < 2 or labelled[-1].lines[-1].bold or any(_YEAR.search(line.text) for line in labelled[-1].lines)
    )


def _is_statement(header: Sequence[Row], body: Sequence[FigureRow], *, is_continued: bool) -> bool:
    """Whether the figures are amounts. Those of a table of contents or a list are left to the general search."""
    texts = [figure.line.text for row in body for figure in row.figures]
    amounts = sum(bool(_ACCOUNTING.search(text)) for text in texts)
    worded = sum(any(map(str.isalpha, line.text)) or is_period(line.text) for row in body for line in row.label[:1])
    # Cells of words, and header lines that hold amounts, belong to a table of mixed columns.
    words = any(len(row.label) > 1 for row in body) or any(_WORD.match(text) for text in texts)
    dated = any(_YEAR.search(line.text) or is_unit_line(line.text) for row in header for line in row)
    if not worded or (words and not dated) or any(_AMOUNT.fullmatch(line.text) for row in header for line in row):
        return False
    is_money = any(text[0] in "$€£¥₹" for text in texts)
    if not header:
        return is_continued or (worded > 2 and is_money)
    return (dated and len(texts) > 1) or (len(texts) > 2 and (is_money or amounts > len(texts) / 3))


def _is_unit(row: Row, columns: Columns) -> bool:
    """Whether a row of the header gives the unit of the whole table, and not of one column."""
    if len(row) > 1 or not is_unit_line(row[0].text):
        return False
    middle = (columns[0][0] + columns[-1][1]) / 2
    return len(overlapped(row[0], columns)) != 1 or abs((row[0].left + row[0].right) / 2 - middle) < 2 * row[0].size
