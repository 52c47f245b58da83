"""Finds the tables on a sheet, which may stand below or beside each other among titles and notes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from parsers.tables import merged_cells
from parsers.tables.headers import only_names
from parsers.tables.rows import (
    EMPTY,
    Bold,
    Grid,
    Value,
    distinct,
    is_figure,
    is_header,
    paragraph,
    title_lines,
    trimmed,
)
from schema.documents import Block

_DEFAULT_NAME = re.compile(
    r"(sheet|worksheet|tabelle|tabellenblatt|feuil|feuille |hoja|foglio|planilha|folha|blad|ark|arkusz"
    r"|лист|シート|工作表) ?\d*( \(\d+\))?",
    re.IGNORECASE,
)
_NO_FIGURE = re.compile(r"n/?a|tb[acd]|none|null|unknown|pending|#.*|\W+", re.IGNORECASE)
_SAMPLE_ROWS = 30
_MAX_CAPTION_LINES = 6


def named(sheets: Sequence[tuple[str, list[Block]]]) -> list[Block]:
    """Puts each sheet's name above its blocks. A default name such as Sheet1 is left out if there is one sheet."""
    used = [(name, found) for name, found in sheets if found]
    joined: list[Block] = []
    for name, found in used:
        if name and (used[1:] or not _DEFAULT_NAME.fullmatch(name)):
            repeated = len(found) > 1 and found[0].text == name
            found = [Block(kind="heading", text=name, level=1, sheet=name), *found[repeated:]]
        joined += found
    return joined


def blocks(rows: Grid, *, sheet: str | None = None) -> list[Block]:
    """Turns a sheet into blocks. `rows` may differ in length, and must keep the empty rows and columns."""
    found: list[Block] = []
    for side in _split_side_by_side(rows):
        for table, notes in _split_stacked(side):
            for part in _split_side_by_side(table):
                found += merged_cells.blocks(part, sheet=sheet)
            found += [paragraph(values, None, sheet) for values in notes]
    return found


def _columns(values: Sequence[Value]) -> set[int]:
    return {column for column, value in enumerate(values) if value.text}


def _split_side_by_side(rows: Grid) -> Iterator[Grid]:
    """Splits at empty columns, unless they only space out one table."""
    used: set[int] = set()
    for values in rows:
        if len(distinct(values)) > 1:
            used |= _columns(values)
    start = 0
    for last, first in pairwise(sorted(used)):
        if first > last + 1 and first + 1 in used and _are_separate_tables(rows, slice(start, first), first):
            yield _cut(rows, start, first)
            start = first
    yield _cut(rows, start, None) if start else rows


def _cut(rows: Grid, start: int, end: int | None) -> Grid:
    # A title merged across both tables stays with the first.
    return [
        [EMPTY if start and value is values[start - 1] else value for value in values[start:end]] for values in rows
    ]


def _are_separate_tables(rows: Grid, left: slice, first: int) -> bool:
    """Whether what begins in column `first` has labels of its own, and other rows than its neighbour."""
    right = [index for index, values in enumerate(rows) if len(distinct(values[first : first + 2])) == 2]
    if len(right) < 2 or right[-1] - right[0] >= len(right):
        return False
    if any(is_figure(rows[index][first]) or _NO_FIGURE.fullmatch(rows[index][first].text) for index in right):
        return False
    beside = [index for index, values in enumerate(rows) if len(distinct(values[left])) > 1]
    if not beside or any(distinct(values[first:]) for values in rows[right[-1] + 1 : right[-1] + 2]):
        return False
    same_headers = distinct(rows[right[0]][left])[:2] == rows[right[0]][first : first + 2]
    return same_headers or right[0] not in beside or (right[-1] + 1 in beside) == (right[-1] in beside)


def _split_stacked(rows: Grid) -> Iterator[tuple[Grid, Grid]]:
    """Yields each table with the notes under it. An empty row ends a table only if a new header follows."""
    filled: Grid = []
    gaps: list[int] = []
    for values in rows:
        if any(value.text for value in values):
            filled.append(values)
        elif filled and gaps[-1:] != [len(filled)]:
            gaps.append(len(filled))
    start = 0
    for gap in gaps:
        above = filled[start : min(gap, start + _SAMPLE_ROWS)]
        if _begins_table(above, filled[gap : gap + _MAX_CAPTION_LINES + 3]):
            yield filled[start:gap], []
            start = gap
    end = len(filled)
    while end > start and len(distinct(filled[end - 1])) == 1:
        end -= 1
    end = next((gap for gap in gaps if gap >= end > start), len(filled))
    yield filled[start:end], filled[end:]


def _begins_table(above: Grid, below: Grid) -> bool:
    wide = [values for values in below if len(distinct(values)) > 1]
    if len(wide) < 2 or not any(map(only_names, wide[:2])):
        return False
    above = above[title_lines(trimmed([*above, *below])) :]
    above = [values for values in above if len(distinct(values)) > 1]
    if not above:
        return False
    header, first = wide[:2]
    if distinct(header) == distinct(above[0]) or distinct(first) == distinct(above[0]):
        return True
    if not only_names(header) or not is_header(distinct(header)):
        return False
    names, known = _columns(header), set[int]().union(*map(_columns, above))
    if len(names - known) > (len(above) == 1 and _is_bold(above[0])) and _columns(first) - known:
        return True
    if len(above) == 1:
        return False
    if _is_bold(header) and not _is_bold(first):
        return True
    if any(_NO_FIGURE.fullmatch(value.text) for value in header):
        return False
    # Words where the table above has figures, or figures below where it has only words.
    for column in names:
        cells = [values[column] for values in above[1:] if column < len(values) and values[column].text]
        figures = sum(map(is_figure, cells))
        if cells and figures == len(cells) and (not is_figure(header[column]) or header[column] not in cells):
            return not is_figure(header[column]) or sum(map(is_figure, header)) > 1
        if cells and not figures and all(column < len(values) and is_figure(values[column]) for values in wide[1:]):
            return True
    # Fewer columns than any row above has.
    return all(_columns(values) == names for values in wide) and all(_columns(values) > names for values in above)


def _is_bold(values: Sequence[Value]) -> bool:
    return all(isinstance(value, Bold) for value in distinct(values))
