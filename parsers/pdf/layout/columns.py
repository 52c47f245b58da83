"""Puts a page's lines and tables in reading order."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, chain, pairwise, takewhile
from statistics import median
from typing import NamedTuple

from parsers.pdf.layout.aligned_tables import LABEL, aligned_tables
from parsers.pdf.layout.figure_tables import figure_tables
from parsers.pdf.layout.ruled_tables import grids, merge_rules, ruled_tables
from parsers.pdf.layout.table_rows import FIGURE, Columns, PageTable, Row, is_bold, same_columns
from parsers.pdf.page import GAP, Line, PageContent, joined, rows_of
from parsers.pdf.text_layer.lines import BULLETS
from parsers.pdf.text_layer.symbols import MARKS

_ITEM = re.compile(rf"[{BULLETS}{MARKS}]|[-–*] ")
_MAX_GUTTERS, _MAX_DEPTH = 10, 16


class _Gutter(NamedTuple):
    """An empty strip through `rows[start:end]`."""

    left: float
    right: float
    start: int
    end: int


def in_order(page: PageContent, carried: Columns = ()) -> list[Line | PageTable]:
    """The page's lines and tables in reading order. `carried` are the columns of a table on the page before."""
    across = merge_rules(page.across)
    tables, lines = ruled_tables(page.lines, grids(across, merge_rules(page.down)), carried)
    # A statement's labels and figures could pass for two columns of text, so it is taken out first.
    stated, rows = figure_tables(rows_of(lines), across, carried)
    # While columns are sought, each table stands in as one line.
    placeholders = {_placeholder(table): table for table in (*tables, *stated)}
    rows = _with_rows(rows, placeholders)
    flow: list[Line | PageTable] = []
    # The last rows of a table are too few to tell from columns, but for the page before.
    opening = list(takewhile(placeholders.keys().isdisjoint, rows)) if carried else []
    first = next(aligned_tables(opening, across, carried), None)
    if isinstance(first, PageTable) and _continues_table(first, carried):
        taken = max(line.baseline for line in first.lines)
        flow, rows = [first], [row for row in rows if row[0].baseline > taken]
    for region in _regions(rows, 0):
        if len(region) > 2 and region is not rows:
            right = max(line.right for row in region for line in row)
            for line in chain.from_iterable(region):
                line.column_right = right
            stated, rest_rows = figure_tables([row for row in region if placeholders.keys().isdisjoint(row)], across)
            if stated:
                added = {_placeholder(table): table for table in stated}
                placeholders |= added
                region = _with_rows(
                    [*rest_rows, *(row for row in region if not placeholders.keys().isdisjoint(row))], added
                )
        waiting: list[Row] = []
        for row in [*region, []]:
            found = [placeholders[line] for line in row if line in placeholders]
            if found or not row:
                flow += _lines(list(aligned_tables(waiting, across, () if flow else carried)))
                flow += found
                waiting = []
            if rest := [line for line in row if line not in placeholders]:
                waiting.append(rest)
    return flow + [part for turned in page.sideways for part in in_order(turned)]


def _with_rows(rows: list[Row], lines: Collection[Line]) -> list[Row]:
    return rows_of([*chain.from_iterable(rows), *lines]) if lines else rows


def _continues_table(table: PageTable, carried: Columns) -> bool:
    if not same_columns(table.columns, carried) or _is_prose([line for row in table.cells for line in row[0]]):
        return False
    return all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 2 for a, b in zip(table.columns, carried, strict=True))


def _placeholder(table: PageTable) -> Line:
    first, (left, top, right, bottom) = min(table.lines, key=lambda line: line.order), table.box
    return Line(
        text="",
        page=table.page,
        left=left,
        right=right,
        baseline=min(top + first.size, bottom),
        size=first.size,
        order=first.order,
    )


def _lines(found: Sequence[Row | PageTable]) -> Iterator[Line | PageTable]:
    """Lines that overlap in height, as the parts of a formula do, stay in the order in which they were drawn."""
    band: list[Row] = []
    for part in [*found, None]:
        if band and not (isinstance(part, list) and _overlaps(band, part)):
            yield from _band(band)
            band = []
        if isinstance(part, PageTable):
            yield part
        elif part:
            band.append(part)


def _overlaps(band: Sequence[Row], row: Row) -> bool:
    above = band[-1]
    step = (row[0].baseline - above[0].baseline) / max(line.size for line in (*above, *row))
    if step < 0.85:
        return True
    # The limits of a sum, or the rows of a matrix: short, and drawn before what stands higher.
    earlier = min(line.order for line in row) < max(line.order for higher in band[-4:] for line in higher)
    return (
        step < 2
        and earlier
        and any(len(line.text) < 5 and not line.text[:2].isalpha() and line.text[-1] != "." for line in (*above, *row))
    )


def _band(rows: Sequence[Row]) -> list[Line]:
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0]
    lines = rows[0] if len(rows) == 1 else sorted((line for row in rows for line in row), key=lambda line: line.order)
    groups = [[lines[0]]]
    for before, line in pairwise(lines):
        level = abs(line.baseline - before.baseline) < 0.8 * max(line.size, before.size)
        if level and line.left > before.left and not (line.is_field or before.is_field):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [joined(group) for group in groups]


def _regions(rows: Sequence[Row], depth: int) -> Iterator[Sequence[Row]]:
    """Parts of the page that are each read from top to bottom."""
    for gutter in _gutters(rows)[:_MAX_GUTTERS] if depth < _MAX_DEPTH else []:
        if parts := _columns(rows[gutter.start : gutter.end], (gutter.left + gutter.right) / 2):
            # What is above or below the columns is not part of the nearest one.
            for part in [rows[: gutter.start], *parts, rows[gutter.end :]]:
                yield from _regions(part, depth + 1)
            return
    if rows:
        yield rows


def _gutters(rows: Sequence[Row]) -> list[_Gutter]:
    """The empty vertical strips between lines, the tallest first."""
    apart = sum(a[0].left > b[0].right or b[0].left > a[0].right for a, b in pairwise(rows))
    if len(rows) < 2 or (apart < 3 and max(map(len, rows)) < 2):
        return []
    size = median(row[0].size for row in rows)
    narrowest = 0.2 * size  # a gutter starts wider, but one long line may nearly close it
    free = [_free(row, narrowest) for row in rows]
    found: list[_Gutter] = []
    strips: dict[tuple[float, float], int] = {}
    for at, spaces in enumerate([*free, []]):
        narrowed: dict[tuple[float, float], int] = {}
        for (left, right), start in strips.items():
            is_open = False
            for a, b in spaces:
                # The hottest loop of the layout, where calls to min and max would double the time.
                part = (a if a > left else left, b if b < right else right)
                if part[1] - part[0] >= narrowest:
                    narrowed.setdefault(part, start)
                    is_open = True
            if not is_open and math.isfinite(right - left):
                while start and any(min(right, b) - max(left, a) >= narrowest for a, b in free[start - 1]):
                    start -= 1
                    left, right = max(
                        ((max(left, a), min(right, b)) for a, b in free[start]), key=lambda span: span[1] - span[0]
                    )
                found.append(_Gutter(left, right, start, at))
        for a, b in spaces:
            # An open side may yet turn out to be a gutter, where the columns' lines are not level.
            if math.isinf(b - a) or (b - a >= GAP * size and not any(a <= x and y <= b for x, y in narrowed)):
                narrowed.setdefault((a, b), at)
        strips = narrowed if len(narrowed) <= 60 else dict(list(narrowed.items())[:60])
    return sorted(
        {gutter for gutter in found if gutter.end - gutter.start > 1},
        key=lambda gutter: (gutter.start - gutter.end, gutter.left),
    )


def _free(row: Row, narrowest: float) -> list[tuple[float, float]]:
    if len(row) == 1:
        return [(-math.inf, row[0].left), (row[0].right, math.inf)]
    ends = accumulate((line.right for line in row), max, initial=-math.inf)
    starts = [*(line.left for line in row), math.inf]
    return [(left, right) for left, right in zip(ends, starts, strict=True) if right - left >= narrowest]


def _columns(rows: Sequence[Row], x: float) -> list[Sequence[Row]]:
    """The parts in reading order, if the strip at `x` parts columns of text and not those of a table."""
    left, right = _sides(rows, x)
    if not left or not right or sum(bool(LABEL.fullmatch(row[-1].text)) for row in left) > 0.5 * len(left):
        return []
    if max(line.length for row in rows for line in row) < 3:
        return []
    drawn = sorted((line for row in rows for line in row), key=lambda line: line.order)
    switches = sum((a.left < x) != (b.left < x) for a, b in pairwise(drawn))
    shared = len(left) + len(right) - len(rows)
    if switches <= max(2, min(len(left), len(right)) / 2.5) and (switches == 1 or len(rows) > 3):
        if _is_table(left, right, shared):
            return []
        sections = _sections(rows) if drawn[0].left < x < drawn[-1].left or switches > 1 else []
        return [*sections] if len(sections) > 1 else [left, right]
    if _is_prose([row[-1] for row in left]) and _is_prose([row[0] for row in right]) and not _is_paired(left, right):
        # Rows that only one side has, set apart at either end, belong to what is above or below.
        both = [at for at, row in enumerate(rows) if row[-1].left > x]
        apart = [at for at in range(both[-1] + 1, len(rows)) if _is_apart(rows[at - 1], rows[at], 2.6)][:1]
        return [rows[: apart[0]], rows[apart[0] :]] if apart else [left, right]
    lists = all(sum(bool(_ITEM.match(row[0].text)) for row in side) > max(1, len(side) / 3) for side in (left, right))
    return [left, right] if lists else []


def _sides(rows: Sequence[Row], x: float) -> tuple[list[Row], list[Row]]:
    lines = [line for row in rows for line in row]
    return rows_of(line for line in lines if line.left < x), rows_of(line for line in lines if line.left >= x)


def _is_apart(above: Row, row: Row, sizes: float) -> bool:
    return row[0].baseline - above[0].baseline > sizes * min(above[0].size, row[0].size)


def _sections(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """Cuts at each gap across both columns where all above was drawn before all below."""
    latest = list(accumulate((max(line.order for line in row) for row in rows), max))
    earliest = list(accumulate((min(line.order for line in row) for row in reversed(rows)), min))[::-1]
    cuts = [
        at for at in range(1, len(rows)) if latest[at - 1] < earliest[at] and _is_apart(rows[at - 1], rows[at], 1.7)
    ]
    return [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)])]


def _is_table(left: Sequence[Row], right: Sequence[Row], shared: int) -> bool:
    """Whether two sides that were drawn one after the other are a table's columns, and not columns of text."""
    if len(left) == 1 or len(right) == 1:
        # One row of a table, with a wrapped cell; or a label beside its text.
        return max(left, right, key=len)[0][0].length < 25 or min(left, right, key=len)[0][0].length < 20
    if shared < 0.8 * min(len(left), len(right)):
        return False
    near = [row[-1] for row in left], [row[0] for row in right]
    if _is_prose(near[1]) and sum(len(row) > 1 for row in left) > 2:
        return False  # a table that is whole in itself, beside a column of text
    figures = any(sum(bool(FIGURE.fullmatch(line.text)) for line in side) > 0.5 * len(side) for side in near)
    labels = sum(line.text.endswith(":") for line in near[0]) > 0.6 * len(left)
    short = all(median(line.length for line in side) < 25 and not _ITEM.match(side[-1].text) for side in near)
    headed = len(left) == len(right) > 2 and is_bold([left[0], right[0]]) and short
    return figures or labels or (headed and len(left[0]) + len(right[0]) > 2)


def _is_prose(lines: Sequence[Line]) -> bool:
    """Whether the lines fill their column, with sentences that run from one into the next."""
    if len(lines) < 3:
        return False
    width = sorted(line.right - line.left for line in lines)[-1 - len(lines) // 8]
    full = [line.length >= 20 and line.right - line.left > 0.7 * width for line in lines]
    starts = [line.text[:1] for line in lines[1:]]
    runs = sum(filled and start.isalpha() and not start.isupper() for filled, start in zip(full, starts, strict=False))
    return sum(full) >= 0.5 * len(lines) and runs >= 0.3 * len(lines)


def _is_paired(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """Whether the sides start their paragraphs level with each other, as the cells of a row do."""
    starts = []
    for side in (left, right):
        step = min(b[0].baseline - a[0].baseline for a, b in pairwise(side))
        starts.append({round(b[0].baseline) for a, b in pairwise(side) if b[0].baseline - a[0].baseline > 1.25 * step})
    level = len(starts[0] & starts[1])
    return level > 1 and level > 0.75 * max(map(len, starts))
