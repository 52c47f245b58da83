"""Works out which columns of a table of figures each line of its header stands over."""

import re
from collections.abc import Sequence
from itertools import combinations_with_replacement, groupby, pairwise

from parsers.pdf.layout.table_rows import Cell, Columns, Row
from parsers.pdf.page import Line, Rule, Word

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\bFY ?\d\d\b")
_WIDE_GAP = 0.45  # in font sizes


def header_cells(rows: Sequence[Row], columns: Columns, rules: Sequence[Rule]) -> list[Cell]:
    """The lines over each column, from the top down. A line that spans several columns is in each of them."""
    cells: list[Cell] = [[] for _ in columns]
    spans: list[tuple[Line, range]] = []
    for row in reversed(rows):
        lines = [part for line in row for part in _parts(line, columns, cells)]
        if len(lines) == len(columns):
            bases = [range(at, at + 1) for at in range(len(columns))]
        else:
            bases = [_under(line, columns, cells) for line in lines]
        names = [" ".join(line.text for line in cell) for cell in cells]
        floor = max((line.middle for cell in cells for line in cell), default=0)
        level = []
        for at, (line, base) in enumerate(zip(lines, bases, strict=True)):
            free = range(bases[at - 1].stop if at else 0, bases[at + 1].start if at + 1 < len(lines) else len(columns))
            # Nor does it reach over a neighbour's header that is wrapped on another baseline.
            for other in (
                other for near in rows for other in near if 0 < abs(other.baseline - line.baseline) < line.size
            ):
                if (column := _nearest(other, columns)) not in base:
                    free = (
                        range(max(free.start, column + 1), free.stop)
                        if column < base[0]
                        else range(free.start, min(free.stop, column))
                    )
            options = (
                _ruled(line, lines, columns, [rule for rule in rules if line.baseline < rule.at < floor], spans),
                _stacked(line, base, spans),
                _grouped(line, base, names, columns, len(lines)),
                _centred(line, base, free, columns),
            )
            fitting = (span for span in options if span and span[0] >= free.start and span[-1] < free.stop)
            level.append((line, next(fitting, base) if any(names[column] for column in base) else base))
        for line, span in level:
            for column in span:
                cells[column].insert(0, line)
        spans = level + spans
    return cells


def _centre(line: Line) -> float:
    return (line.left + line.right) / 2


def _overlapped(left: float, right: float, columns: Columns) -> list[int]:
    return [at for at, column in enumerate(columns) if min(right, column[1]) - max(left, column[0]) > 1]


def _nearest(word: Word | Line, columns: Columns) -> int:
    return max(range(len(columns)), key=lambda at: min(word.right, columns[at][1]) - max(word.left, columns[at][0]))


def _parts(line: Line, columns: Columns, cells: Sequence[Cell]) -> list[Line]:
    """Splits the headers of neighbouring columns that stand too close to have been read apart."""
    over, words = _overlapped(line.left, line.right, columns), line.words()
    if len(over) < 2 or len(words) < 2:
        return [line]
    gaps = [(word.left - before.right) / line.size for before, word in pairwise(words)]
    cuts = [
        at
        for at, gap in enumerate(gaps, 1)
        if (gap > _WIDE_GAP or (words[at].text == words[0].text and len(words) % at == 0))
        and _nearest(words[at - 1], columns) != _nearest(words[at], columns)
    ]
    if cuts:
        return [line.part(words[start:end]) for start, end in pairwise([0, *cuts, len(words)])]
    straddles = any(len(_overlapped(word.left, word.right, columns)) > 1 for word in words)
    if straddles or any(cells[at] for at in over) or line.text[0] == "(" or _YEAR.fullmatch(words[-1].text):
        return [line]
    return [line.part(list(part)) for _, part in groupby(words, lambda word: _nearest(word, columns))]


def _under(line: Line, columns: Columns, cells: Sequence[Cell]) -> range:
    """The columns that a line plainly stands over."""
    over, nearest = _overlapped(line.left, line.right, columns), _nearest(line, columns)
    if len(over) > 1:
        # A wide header of one column, flush with its figures, may reach over its neighbour's.
        flush = abs(line.right - columns[over[-1]][1]) < line.size and not cells[over[-1]] and len(over) == 2
        return range(over[-1] if flush else over[0], over[-1] + 1)
    for at, (first, second) in enumerate(pairwise(columns)):
        between = abs((first[1] + second[0]) / 2 - _centre(line)) < (second[0] - first[1]) / 2 + 1
        flush = any(abs(line.right - below.right) < 1 or abs(line.left - below.left) < 1 for below in cells[nearest])
        if (
            not over
            and between
            and cells[at]
            and cells[at + 1]
            and not flush
            and not _is_centred_on(line, cells[nearest])
        ):
            return range(at, at + 2)
    return range(nearest, nearest + 1)


def _is_centred_on(line: Line, cell: Cell) -> bool:
    return any(abs(_centre(line) - _centre(below)) < 0.3 * line.size for below in cell[:1])


def _ruled(
    line: Line, level: Row, columns: Columns, rules: Sequence[Rule], spans: Sequence[tuple[Line, range]]
) -> range | None:
    """The columns along the rule that is drawn right under this line, and under no other."""
    rule = min((rule for rule in rules if rule.start < _centre(line) < rule.end), default=None)
    if not rule or any(other is not line and rule.start < _centre(other) < rule.end for other in level):
        return None
    if any(below.middle < rule.at and rule.start < _centre(below) < rule.end for below, _ in spans):
        return None
    over = [at for at, (left, right) in enumerate(columns) if rule.start < (left + right) / 2 < rule.end]
    underlines = rule.end - rule.start < line.right - line.left + 2
    return range(over[0], over[-1] + 1) if over and not underlines else None


def _stacked(line: Line, base: range, spans: Sequence[tuple[Line, range]]) -> range | None:
    """The columns of the spanning header that this line is wrapped onto: `Three months ended` over `June 30,`."""
    below, span = next(((below, span) for below, span in spans if base[0] in span), (None, range(0)))
    if not below or len(span) < 2 or base[-1] not in span or below.baseline - line.baseline > 2.2 * line.size:
        return None
    return span if _is_centred_on(line, [below]) or abs(line.right - below.right) < 1 else None


def _grouped(line: Line, base: range, names: Sequence[str], columns: Columns, peers: int) -> range | None:
    """The run of years under a line, or of names that then start again, as `Amount` and `%` do."""
    dated = all(_YEAR.search(names[at]) for at in base)
    groups: list[list[int]] = []
    for at, name in enumerate(names):
        if dated and not _YEAR.search(name):
            groups.append([])
        elif groups and name not in [names[other] for other in groups[-1]]:
            groups[-1].append(at)
        else:
            groups.append([at])
    group = next((group for group in groups if base[0] in group and base[-1] in group), None)
    if not group or not (dated or len(groups) > 1):
        return None
    middle = (columns[group[0]][0] + columns[group[-1]][1]) / 2
    # Otherwise it belongs to one column, as "Restated" does.
    spans = (
        len(base) > 1
        or peers == len(groups) > 1
        or abs(middle - _centre(line)) < 2 * line.size
        or re.search(r"\d,?$", line.text)
    )
    is_wrapped = not dated and len(base) == 1 and len({len(group) for group in groups}) > 1
    return range(group[0], group[-1] + 1) if spans and not is_wrapped else None


def _centred(line: Line, base: range, free: range, columns: Columns) -> range | None:
    if len(base) < 2:
        return None
    fitting = [
        range(first, last + 1)
        for first, last in combinations_with_replacement(free, 2)
        if first <= base[0]
        and last >= base[-1]
        and abs((columns[first][0] + columns[last][1]) / 2 - _centre(line)) < 1.5 * line.size
    ]
    return max(fitting, key=len, default=None)
