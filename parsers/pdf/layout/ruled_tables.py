"""Finds the tables whose cells are marked off by rules."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise, product

import numpy as np

from parsers.pdf.layout.aligned_tables import records
from parsers.pdf.layout.table_rows import FIGURE, Cell, Columns, PageTable, is_bold, is_drawing, same_columns
from parsers.pdf.page import Box, Line, Rule, rows_of

_NEAR = 3.0
_MAX_RULES, _MAX_CELLS = 1500, 40_000
_MAX_CELL_LINES = 30  # in lines; beyond it, the rules frame the page's columns


@dataclass(frozen=True, kw_only=True)
class RuledGrid:
    xs: Sequence[float]
    ys: Sequence[float]
    across: Sequence[Rule]
    down: Sequence[Rule]

    @cached_property
    def box(self) -> Box:
        return Box(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])


def merge_rules(rules: Iterable[Rule]) -> list[Rule]:
    """Merges ruled lines that touch or overlap. PDF writers draw them cell by cell, or twice."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if levels and rule.at - levels[-1][0].at < _NEAR:
            levels[-1].append(rule)
        else:
            levels.append([rule])
    found: list[Rule] = []
    for level in levels:
        at = level[0].at
        for rule in sorted(level, key=lambda rule: rule.start):
            if found and found[-1].at == at and rule.start < found[-1].end + _NEAR:
                found[-1] = Rule(at, found[-1].start, max(found[-1].end, rule.end))
            else:
                found.append(Rule(at, rule.start, rule.end))
    return found


def grids(across: Sequence[Rule], down: Sequence[Rule]) -> list[RuledGrid]:
    """Each set of merged rules that cross each other, the smallest first."""
    if not (1 < len(across) < _MAX_RULES and 0 < len(down) < _MAX_RULES):
        return []
    (y, left, right), (x, top, bottom) = np.array(across).T[:, :, None], np.array(down).T[:, None, :]
    crosses = (left - _NEAR < x) & (x < right + _NEAR) & (top - _NEAR < y) & (y < bottom + _NEAR)
    found, waiting = [], crosses.any(axis=1)
    while waiting.any():
        level = np.arange(len(across)) == waiting.argmax()
        while ((reached := crosses[:, upright := crosses[level].any(axis=0)].any(axis=1)) != level).any():
            level = reached
        waiting &= ~level
        flat, tall = (
            [across[at] for at in np.flatnonzero(level).tolist()],
            [down[at] for at in np.flatnonzero(upright).tolist()],
        )
        xs, ys = _places(tall, flat), _places(flat, tall)
        if len(xs) > 2 and len(ys) > 1 and len(flat) > 1 and len(xs) * len(ys) < _MAX_CELLS:
            found.append(RuledGrid(xs=xs, ys=ys, across=flat, down=tall))
    return sorted(found, key=lambda grid: (grid.xs[-1] - grid.xs[0]) * (grid.ys[-1] - grid.ys[0]))


def _places(rules: Sequence[Rule], crossing: Sequence[Rule]) -> list[float]:
    """Where the rules lie. A table without an outer border ends where the crossing rules do."""
    places = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before = [start] if start < places[0] - 2 * _NEAR else []
    after = [end] if end > places[-1] + 2 * _NEAR else []
    return before + places + after


def ruled_tables(
    lines: Sequence[Line], found: Sequence[RuledGrid], carried: Columns = ()
) -> tuple[list[PageTable], list[Line]]:
    """The tables, and the lines outside them. A grid with the `carried` columns may hold just the rest of one cell."""
    tables, rest = [], list(lines)
    for grid in found:
        inside = [line for line in rest if grid.box.holds((line.left + line.right) / 2, line.middle)]
        if inside and (table := _table(grid, inside, carried)):
            tables.append(table)
            taken = set(inside)
            rest = [line for line in rest if line not in taken]
    return tables, rest


def _table(grid: RuledGrid, lines: Sequence[Line], carried: Columns) -> PageTable | None:
    cells = _empty_cells(grid)
    for line in lines:
        row = cells[bisect(grid.ys, line.middle) - 1]
        words = [(row[bisect(grid.xs, (word.left + word.right) / 2, 1, len(row)) - 1], word) for word in line.words()]
        for _, group in groupby(words, key=lambda pair: id(pair[0])):
            (cell, *_), part = zip(*group, strict=True)
            cell.append(line if len(part) == len(words) else line.part(part))
    cells = [_split_header_row(row, grid.xs) for row in cells if any(row)]
    distinct = list({id(cell): cell for row in cells for cell in row}.values())
    filled = [cell for cell in distinct if cell]
    paired = [row for row in cells if len({id(cell) for cell in row if cell}) > 1]
    if not paired and len(cells) == 1 and len(distinct) > 1 and same_columns(carried, list(pairwise(grid.xs))):
        return PageTable(page=lines[0].page, box=grid.box, columns=list(pairwise(grid.xs)), cells=cells, head=0)
    # A chart's grid is mostly empty.
    if not paired or (len(filled) < 0.25 * len(distinct) and not all(cells[0][1:])):
        return None
    if is_drawing(lines) and len(filled) < 0.75 * len(distinct):
        return None
    head = _header_rows(cells)
    body = cells[max(head, 1) :] or cells
    split = [part for row in body for part in _unruled_rows(row, alone=len(body) == 1)]
    if any(len(rows_of(cell)) > _MAX_CELL_LINES for row in split for cell in row if len(cell) > _MAX_CELL_LINES):
        return None
    cells = cells[: len(cells) - len(body)] + [list(row) for row in split]
    return PageTable(
        page=lines[0].page, box=grid.box, columns=list(pairwise(grid.xs)), cells=cells, head=head or _header_rows(cells)
    )


def _split_header_row(row: list[Cell], xs: Sequence[float]) -> list[Cell]:
    """Splits a row without vertical lines into columns if each text keeps to one, as in a shaded header."""
    places = [(bisect(xs, line.left + 1), bisect(xs, line.right - 1)) for line in row[0]]
    if (
        any(cell is not row[0] for cell in row)
        or any(a != b for a, b in places)
        or len(set(places)) < max(2, len(row) - 1)
    ):
        return row
    if not all(0 < place <= len(row) for place, _ in places):
        return row
    return [
        [line for line, (place, _) in zip(row[0], places, strict=True) if place == at + 1] for at in range(len(row))
    ]


def cell_boxes(grid: RuledGrid) -> list[Box]:
    """The box of each cell. A merged cell has one box."""
    boxes: dict[int, Box] = {}
    cells = _empty_cells(grid)
    for row, (top, bottom) in zip(cells, pairwise(grid.ys), strict=True):
        for cell, (left, right) in zip(row, pairwise(grid.xs), strict=True):
            box = boxes.get(id(cell), Box(left, top, right, bottom))
            boxes[id(cell)] = Box(min(box.left, left), box.top, max(box.right, right), bottom)
    return list(boxes.values())


def _empty_cells(grid: RuledGrid) -> list[list[Cell]]:
    """An empty list for each cell of the grid. Neighbours with no line between them share one list."""
    across, down = defaultdict(list), defaultdict(list)
    for rule in grid.across:
        across[rule.at].append(rule)
    for rule in grid.down:
        down[rule.at].append(rule)
    cells: list[list[Cell]] = [[] for _ in grid.ys[1:]]
    for (row, (top, bottom)), (column, (left, right)) in product(*map(enumerate, map(pairwise, (grid.ys, grid.xs)))):
        if column and not any(rule.start < (top + bottom) / 2 < rule.end for rule in down[left]):
            cells[row].append(cells[row][-1])
        elif row and not any(rule.start < (left + right) / 2 < rule.end for rule in across[top]):
            cells[row].append(cells[row - 1][column])
        else:
            cells[row].append([])
    return cells


def _header_rows(cells: Sequence[Sequence[Cell]]) -> int:
    """How many rows are the title and the header, or 0 if nothing marks them."""
    start = next((at for at, row in enumerate(cells) if any(cell is not row[0] for cell in row)), 0)
    end = start + 1
    # A header that covers several columns has their own headers under it.
    while end < min(start + 4, len(cells) - 1) and _divides(cells[end - 1], cells[end]):
        end += 1
    marked = end > start + 1 or (is_bold(cells[start]) and not (end < len(cells) and is_bold(cells[end])))
    return end if marked else 0


def _divides(above: Sequence[Cell], below: Sequence[Cell]) -> bool:
    parts = [below[at] for at in range(1, len(above)) if above[at] is above[at - 1] and below[at] is not below[at - 1]]
    spanned = any(a is b for a, b in zip(above, below, strict=True)) or not below[0] or is_bold(below)
    return spanned and any(parts)


def _unruled_rows(row: Sequence[Cell], *, alone: bool) -> Iterator[Sequence[Cell]]:
    """Splits a tall row into records. Some tables have lines between their columns, but not between their rows."""
    if min(len(row[0]), max(map(len, row[1:]))) < 2 or len({id(cell) for cell in row}) < len(row):
        yield row
        return
    figures = any(len(cell) > 2 and all(FIGURE.fullmatch(line.text) for line in cell) for cell in row)
    if not (figures or alone):
        yield row
        return
    column = {line: at for at, cell in enumerate(row) for line in cell}
    levels = [[[line for line in level if column[line] == at] for at in range(len(row))] for level in rows_of(column)]
    yield from records(levels, ())
