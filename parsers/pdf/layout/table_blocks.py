"""Turns the tables found on pages into blocks. One that goes on over several pages is read as one grid."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from parsers.pdf.layout.hyphenation import Unwrapper, hyperlinks
from parsers.pdf.layout.table_rows import FIGURE, LEADER, Cell, PageTable, is_amount, is_bold
from parsers.pdf.page import UNSPACED, Line, joined, rows_of
from parsers.pdf.text_layer.symbols import MARKS
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, Bold, Value, distinct, paragraph
from schema.documents import Block

_HEADER = re.compile(rf"(?:[^\W\d_]{{3}}|[{UNSPACED}\uac00-\ud7af]|ID|No)\D*|\d{{4}}")
_FLUSH = 4.5  # in points; a closing bracket hangs this far out of its column

_Rows = Sequence[Sequence[Cell]]


def continued(before: PageTable, table: PageTable) -> PageTable | None:
    """The two as one table, if the second goes on from the first on a later page."""
    if (before.last_page or before.page) >= table.page or len(before.columns) != len(table.columns):
        return None
    body = _without_repeated_header(before, table)
    if len(body) == len(table.cells):
        names = [cell for row in table.cells[: table.head] for cell in row[1:] if cell and cell is not row[0]]
        has_own_header = bool(names) and not any(is_amount(_text(cell)) for cell in names)
        if has_own_header or not _lines_up(before, table):
            return None
    elif _text(table.caption) not in ("", _text(before.caption)):
        return None
    above = list(before.cells)
    if body and len(above) > before.head and _is_cut(above[before.head :], body[0]):
        whole = {
            id(upper): upper + [line for line in lower if line not in upper]
            for upper, lower in zip(above[-1], body[0], strict=True)
        }
        above[-1], body = [whole[id(cell)] for cell in above[-1]], body[1:]
    return replace(before, cells=[*above, *body], columns=table.columns, last_page=table.page)


def table_blocks(table: PageTable, unwrapper: Unwrapper) -> list[Block]:
    values: dict[int, Value] = {}
    indents = _indents(table.cells)

    def value(cell: Cell) -> Value:
        if id(cell) not in values:
            values[id(cell)] = _value(cell, unwrapper, indents.get(id(cell), 0))
        return values[id(cell)]

    titles = _title_rows(table.cells)
    grid = [[value(cell) for cell in row] for row in table.cells]
    pages = [
        min((line.page for cell in row for line in cell if not _is_above(cell, above)), default=table.page)
        for above, row in pairwise([(), *table.cells])
    ]
    head: int | None = table.head
    if table.head > titles + 1:
        # The lines of a header are joined as those of a cell are, which mends a word that is split between them.
        columns = zip(*table.cells[titles : table.head], strict=True)
        stacks = [tuple(dict.fromkeys(line for cell in column for line in cell)) for column in columns]
        merged = {stack: _value(stack, unwrapper) for stack in stacks}
        names = [merged[stack] for stack in stacks]
        grid[titles : table.head], pages[titles : table.head], head = [names], [table.page], titles + 1
    elif table.head <= titles:
        head = None if _could_have_header(table.cells[titles:], grid[titles:]) else 0
    if head == 0 and titles:
        return [
            *merged_cells.blocks([row[:1] for row in grid[:titles]], page=table.page),
            *merged_cells.blocks(grid[titles:], header_rows=0, page=table.page, pages=pages[titles:]),
        ]
    caption = _value(table.caption, unwrapper)
    blocks = merged_cells.blocks(grid, header_rows=head, caption=caption, page=table.page, pages=pages)
    # A column that nobody filled in would lose its name.
    shown = "\n".join(block.text for block in blocks)
    top = [values for values in grid[titles:] if distinct(values)][:3]
    unshown = [names for names in top if any(name.text.rstrip(": ") not in shown for name in names)]
    return [*(paragraph(distinct(names), table.page, None) for names in unshown), *blocks]


def _is_above(cell: Cell, row: Sequence[Cell]) -> bool:
    return any(cell is other for other in row)


def _value(cell: Sequence[Line], unwrapper: Unwrapper, indent: float = 0) -> Value:
    kept = [line for line in cell if not line.is_void]
    if not kept:
        return EMPTY
    lines = [joined(row).text for _, part in groupby(kept, lambda line: line.page) for row in rows_of(part)]
    text = LEADER.sub("", unwrapper.join(lines))
    kind = Bold if all(line.bold for line in kept) else Value
    return kind(text=text, links=hyperlinks(text, kept), indent=indent)


def _text(cell: Sequence[Line]) -> str:
    return " ".join(line.text for line in cell)


def _indents(rows: _Rows) -> dict[int, float]:
    """The indent of each label, by the id of its cell. Labels that line up get the same, and centred ones none."""
    labels = sorted((row[0] for row in rows if row[0]), key=lambda cell: cell[0].left)
    found, indent = {}, 0.0
    for before, cell in pairwise(labels):
        indent += cell[0].left - before[0].left > 0.3 * cell[0].size
        found[id(cell)] = indent
    centres = [cell[0].left + cell[0].right for cell in labels[1:]]
    return found if centres and max(centres) - min(centres) > 4 else {}


def _title_rows(rows: _Rows) -> int:
    """How many rows at the top are one cell across the table."""
    return next((at for at, row in enumerate(rows) if not row[0] or any(cell is not row[0] for cell in row)), 0)


def _without_repeated_header(before: PageTable, table: PageTable) -> _Rows:
    titles = _title_rows(before.cells)
    header = [list(map(_text, row)) for row in before.cells[titles : max(before.head, titles + 1)]]
    start = _title_rows(table.cells)
    own = [list(map(_text, row)) for row in table.cells[start : start + len(header)]]
    return table.cells[start + len(header) :] if own == header else table.cells


def _lines_up(before: PageTable, table: PageTable) -> bool:
    """Whether the columns of the two start, end or are centred alike. Facing pages may have different margins."""
    for first, second in ((before.columns, table.columns), (_extents(before), _extents(table))):
        pairs = [(a, b) for a, b in zip(first, second, strict=True) if a[0] < a[1] and b[0] < b[1]]
        shifts = [(b[0] - a[0], b[1] - a[1], (sum(b) - sum(a)) / 2) for a, b in pairs]
        for margin in (0, shifts[0][0]) if shifts else ():
            if all(any(abs(shift - margin) < _FLUSH for shift in column) for column in shifts[1:] or shifts):
                return True
    return False


def _extents(table: PageTable) -> list[tuple[float, float]]:
    """How far the text of each column reaches on the table's last page, headers and merged cells aside."""
    rows = [row for row in table.cells[table.head :] if row[0] is not row[-1]]
    columns = [
        [line for row in rows for line in row[at] if line.page == (table.last_page or table.page)]
        for at in range(len(table.columns))
    ]
    return [
        (min(line.left for line in lines), max(line.right for line in lines)) if lines else (0, 0) for lines in columns
    ]


def _is_cut(body: _Rows, row: Sequence[Cell]) -> bool:
    """Whether the first row on a page is the rest of the last row on the page before."""
    last = body[-1]
    pairs = [(_text(upper), _text(lower)) for upper, lower in zip(last, row, strict=True) if lower]
    if not pairs or _title_rows([row, [[]]]) or _title_rows([last, [[]]]):
        return False
    if any(FIGURE.fullmatch(upper) and FIGURE.fullmatch(lower) for upper, lower in pairs):
        return False
    others = [cells for cells in body[:-1] if sum(map(bool, cells)) > 1] or [last]
    # A record has a value in the columns that all the others fill, and starts its cells as they do.
    lacking = [at for at, cell in enumerate(row) if not cell and all(cells[at] for cells in others)]
    runs_on = [
        bool(last[at]) and cell[0].text[0].islower() and not any(_text(cells[at])[:1].islower() for cells in others)
        for at, cell in enumerate(row)
        if cell
    ]
    if row[0]:
        return runs_on[0] or (bool(lacking) and any(runs_on)) or (not any(last[1:]) and row[0][0].text[0].islower())
    return any(runs_on) or (
        0 in lacking and (len(lacking) > 1 or len(row) == 2 or all(len(upper) > 25 or not upper for upper, _ in pairs))
    )


def _could_have_header(rows: _Rows, grid: Sequence[Sequence[Value]]) -> bool:
    """Whether the first row may be a header, though nothing marks it as one."""
    first = grid[0]
    if len(grid) < 2 or any(
        is_amount(value.text) or value.text in set(MARKS) or len(value.text) > 60 for value in first
    ):
        return False
    if len(first) == 2 and any(
        len(value.text.split()) > 3 or not _HEADER.fullmatch(value.text) for value in first if value.text
    ):
        return False  # a wrong header would turn each pair of a plain list into a false statement
    if all(is_bold(row[::2]) and not any(is_bold([cell]) for cell in row[1::2]) for row in rows[:2]):
        return False  # labels run down the side
    if first[0].text[:1].islower() != first[-1].text[:1].islower() and first[0].text:
        return False
    return sum(value.text.endswith(":") for value in first) * 2 != len(first)
