"""Joins the printed lines of a table of figures into its rows. A wrapped label is told from the name of a section."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from parsers.pdf.layout.figure_cells import FigureRow, row_step
from parsers.pdf.layout.table_rows import Cell, Columns, is_continuation, overlapped
from parsers.pdf.page import Line, joined

_BROKEN, _GROUPED = re.compile(r"\$?\(?[\d,]+,\d{1,2}"), re.compile(r"\$?\(?\d{1,3}(?:,\d{3})+\)?")
_UNFINISHED = re.compile(r"(?:[,;/&–-]|\b(?:and|or|of|to|for|from|in|on|by|with|the|at))$")


def figure_records(rows: Sequence[FigureRow], columns: Columns) -> list[list[Cell]]:
    """The cells of each row, with the printed lines of a wrapped label joined."""
    levels = []
    for row in rows:
        level: list[Cell] = [[] for _ in range(len(columns) + 1)]
        for line in (*row.label, *(figure.line for figure in row.figures)):
            is_label = line in row.label and line.left <= columns[0][0] - 2 * line.size
            over = [] if is_label else overlapped(line, columns)
            level[over[0] + 1 if over else 0].append(line)
        levels.append([[joined(level[0])] if level[0] else [], *level[1:]])
    steps = [row_step(*pair) for pair in pairwise(rows)]
    plain = [step for step, pair in zip(steps, pairwise(levels), strict=True) if all(a[0] and any(a[1:]) for a in pair)]
    usual = median(plain) if plain else 0
    found = levels[:1]
    for at, (level, step) in enumerate(zip(levels[1:], steps, strict=True), 1):
        if mended := _with_split_figures(found[-1], level):
            found[-1] = mended
        elif _goes_on(found[-1], level, step, usual, columns[0][0], levels[at + 1] if at + 1 < len(levels) else ()):
            found[-1] = [above + cell for above, cell in zip(found[-1], level, strict=True)]
        else:
            found.append(level)
    return found


def _with_split_figures(above: Sequence[Cell], level: Sequence[Cell]) -> list[Cell] | None:
    """The two as one row, if figures that were too wide for their cells are broken between them: `32,41` over `5`."""
    pairs = {at: (above[at][-1], level[at][0]) for at in range(1, len(level)) if above[at] and level[at]}
    if not pairs or not all(
        _BROKEN.fullmatch(upper.text)
        and _GROUPED.fullmatch(upper.text + lower.text.lstrip("$"))
        and lower.order == upper.order + 1
        for upper, lower in pairs.values()
    ):
        return None
    cells = [upper + lower for upper, lower in zip(above, level, strict=True)]
    for at, (upper, lower) in pairs.items():
        digits = lower.text.lstrip("$")
        cells[at] = [replace(lower, text=lower.text.removesuffix(digits) + upper.text + digits, edges=())]
    return cells


def _goes_on(
    above: Sequence[Cell], level: Sequence[Cell], step: float, usual: float, edge: float, below: Sequence[Cell]
) -> bool:
    """Whether a printed line belongs to the row above. `usual` is the step between rows, and `edge` ends the labels."""
    drawn = [line.order for cell in above[1:] for line in cell]
    if drawn and any(level[1:]):
        if all(re.search(r"\w-$", cell[-1].text) for cell in above[1:] if cell):
            return True
        return not level[0] and all(
            cell[0].text[0].islower() and upper for upper, cell in zip(above, level, strict=True) if cell
        )
    if step < 0.85:
        return True  # figures that are centred beside a wrapped label
    if not above[0] or step > 1.6:
        return False
    last = above[0][-1]
    if not level[0]:
        return not last.text.endswith(":") and step < usual - 0.1
    line = level[0][0]
    if drawn:
        # The figures stand beside the label's first lines. A writer finishes one cell before it starts the next.
        is_inside = last.order < line.order < min(drawn) and line.order == last.order + 1
        return not below or line.text[0].islower() or (is_inside and (step < usual - 0.1 or _is_full(last, line, edge)))
    if last.text.endswith(":") or last.bold != line.bold:
        return False
    if (is_continuation(line) and not (line.text[0] == "(" and line.text[1:2].isupper())) or _UNFINISHED.search(
        last.text
    ):
        return True
    # An indented line with another like it below is the first of a section, however long the section's name.
    if (
        below
        and below[0]
        and any(level[1:])
        and above[0][0].left + 2 < line.left
        and abs(below[0][0].left - line.left) < 1
    ):
        return line.text[0].isdigit()
    if usual > 1.3:
        return (step < usual - 0.12 and _is_full(last, line, (last.left + edge) / 2)) or (
            step < usual + 0.1 and _is_full(last, line, edge)
        )
    return _is_full(last, line, edge)


def _is_full(line: Line, following: Line, edge: float) -> bool:
    """Whether the first word of the following line would hardly have fitted."""
    word = following.words()[0]
    return line.right + word.right - word.left + 3 * line.size > edge
