"""Finds tables that have no grid, from the alignment of their cells and any horizontal lines."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import median, median_low

from parsers.pdf.layout.table_rows import (
    FIGURE,
    LEADER,
    Cell,
    Columns,
    PageTable,
    Row,
    is_amount,
    is_bold,
    is_continuation,
    is_drawing,
    overlapped,
    same_columns,
)
from parsers.pdf.page import Box, Line, Rule, Word
from parsers.pdf.text_layer.lines import BULLETS
from parsers.pdf.text_layer.symbols import MARKS

LABEL = re.compile(
    rf"[-–*·o{BULLETS}{MARKS}]|[(\[]?(?:\d{{1,3}}|[A-Za-z]|[ivxIVX]{{2,4}})[.)\]]|\d{{1,2}}(?:\.\d{{1,2}})+\.?"
)
_SENTENCE = re.compile(r" \w{4,}[.!?]$|^(?:Table|Figure) \d")
_CURRENCY = re.compile("[$€£¥]")
_MAX_ROW_STEP = 3.6  # font sizes from one row to the next


def aligned_tables(rows: Sequence[Row], rules: Sequence[Rule], carried: Columns = ()) -> Iterator[Row | PageTable]:
    """The rows, with those that make a table replaced by it. One with the `carried` columns may be short."""
    done = start = 0
    while start < len(rows):
        if len(rows[start]) < 2 and (start or not carried):
            start += 1
            continue
        end = _run_end(rows, start, rules, () if start else carried)
        first = start
        while first > max(done, start - 2) and _is_upper_header(rows[first - 1], rows[first], rows[start], rules):
            first -= 1
        # What stands over a table, such as a date beside a name, may have gaps too.
        for top in dict.fromkeys([first, start, *(at for at in range(start, end)[1:4] if len(rows[at]) > 1)]):
            if table := _table(rows[top:end], rules, () if top else carried):
                yield from rows[done:top]
                yield table
                done = end
                break
        start = end if done == end or len(rows[start]) > 1 else start + 1
    yield from rows[done:]


def _step(above: Row, row: Row) -> float:
    return (row[0].baseline - above[0].baseline) / row[0].size


def _between(rules: Sequence[Rule], above: Row, row: Row) -> list[Rule]:
    """The rules that part two rows. One that hugs a word only underlines it."""
    top, bottom = max(line.baseline for line in above), min(line.middle for line in row)
    left, right = min(above[0].left, row[0].left), max(above[-1].right, row[-1].right)
    return [rule for rule in rules if top < rule.at < bottom and rule.start < right and rule.end > left]


def _is_ruled(rules: Sequence[Rule], above: Row, row: Row, left: float, right: float) -> bool:
    found = _between(rules, above, row)
    return sum(min(rule.end, right) - max(rule.start, left) for rule in found) > 0.85 * (right - left)


def _run_end(rows: Sequence[Row], start: int, rules: Sequence[Rule], carried: Columns) -> int:
    widest, end = rows[start], start + 1
    for at in range(start + 1, len(rows)):
        above, row = rows[at - 1], rows[at]
        step = _step(above, row)
        if step > _MAX_ROW_STEP or row[0].size > 1.25 * max(line.size for line in widest):
            break
        columns = carried if len(widest) < len(carried) else [(line.left, line.right) for line in widest]
        bridges = sum(len(overlapped(line, columns)) > 1 for line in row)
        if len(row) > 1:
            restarts = is_bold([row]) and not is_bold([above]) and not any(is_amount(line.text) for line in row)
            astray = not any(overlapped(line, columns[1:]) for line in row)
            if at > start + 1 and step > 2 and (bridges or restarts or astray):
                break
            widest, end = max(row, widest, key=len), at + 1
        elif (bridges and not _splits_at_columns(row[0], columns)) or at - end > 8 or _is_prose(row[0], step, widest):
            break
        elif step < 0.85 and not overlapped(row[0], [(line.left, line.right) for line in above]):
            end = at + 1  # centred beside a taller cell
        elif end == at and step < 1.45 and not _is_ruled(rules, above, row, widest[0].left, widest[-1].right):
            hangs = row[0].left > columns[0][1] or is_continuation(row[0]) or _is_closed(rows, at, rules, widest)
            end += hangs or bridges > 0
    return end


def _is_prose(line: Line, step: float, widest: Row) -> bool:
    """Whether a line is a short sentence or a caption under a table, though it would fit in the first column."""
    return step > 1.6 and line.left < widest[0].right and bool(_SENTENCE.search(line.text))


def _is_closed(rows: Sequence[Row], at: int, rules: Sequence[Rule], widest: Row) -> bool:
    """Whether a rule across the table follows within a few lines."""
    last = rows[at][0]
    wide = [rule for rule in rules if rule.start < widest[0].right and rule.end > widest[-1].left]
    return any(0 < rule.at - last.baseline < 3 * last.size for rule in wide)


def _splits_at_columns(line: Line, columns: Columns, slack: float = 0.3) -> bool:
    """Whether a line is two cells with little room between them: a word starts just where a column does."""
    starts = [word.left for word in line.words()[1:]]
    crossed = overlapped(line, columns)[1:]
    return (
        bool(crossed)
        and len(starts) < 8
        and all(any(abs(start - columns[at][0]) < slack for start in starts) for at in crossed)
    )


def _is_upper_header(row: Row, below: Row, first: Row, rules: Sequence[Rule]) -> bool:
    ruled = _is_ruled(rules, row, below, first[0].left, first[-1].right)
    inside = row[0].left > first[0].right and row[0].size < 1.15 * first[0].size and row[0].length < 40
    return inside and _step(row, below) < 2 and not ruled


def _columns(rows: Sequence[Row]) -> list[tuple[float, float]]:
    """Finds the columns, starting from the fullest rows. Any other line widens one, adds one, or spans several."""
    counts = Counter(map(len, rows))
    fullest = max((length for length, count in counts.items() if count > max(1, len(rows) / 8)), default=max(counts))
    columns: list[tuple[float, float]] = []
    for row in [*sorted(rows[1:], key=lambda row: len(row) != fullest), rows[0]]:
        for line in row:
            found = overlapped(line, columns)
            if not found and row is rows[0] and len(row) < fullest and columns[0][1] < line.left < columns[-1][0]:
                continue  # a header over the columns on both sides
            if not found:
                columns = sorted([*columns, (line.left, line.right)])
            elif len(found) == 1:
                left, right = columns[found[0]]
                columns[found[0]] = min(left, line.left), max(right, line.right)
    return columns


def _with_unused(columns: Columns, carried: Columns) -> Columns:
    """Adds the columns of a continued table that are empty on this page, as `Paid in` may be."""
    unused = [old for old in carried if not any(old[0] < right and left < old[1] for left, right in columns)]
    whole = sorted([*columns, *unused])
    if len(columns) < 3 or not same_columns(whole, carried):
        return columns
    flush = all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 2 for a, b in zip(whole, carried, strict=True))
    return whole if flush else columns


def _with_currency(row: Row) -> Row:
    """Joins a currency sign to its figure. Accountants set it at the far left of the cell."""
    kept: Row = []
    for line in row:
        if kept and _CURRENCY.fullmatch(kept[-1].text) and FIGURE.fullmatch(line.text):
            line = line.part([line.words()[0]._replace(text=kept.pop().text + line.words()[0].text), *line.words()[1:]])
        kept.append(line)
    return kept


def _placed(row: Row, columns: Columns, *, top: bool) -> list[Cell]:
    """Assigns a row's lines to columns. One that spans several is a shared header at the top, or else tight cells."""
    cells: list[Cell] = [[] for _ in columns]
    for line in row:
        after = bisect(columns, (line.left, line.right), 1, len(columns) - 1)
        found = overlapped(line, columns) or [after - 1, after]
        if len(found) == 1:
            cells[found[0]].append(line)
        elif _splits_at_columns(line, columns) or (not top and _is_tight(line, row, columns)):
            for column, words in groupby(line.words(), key=partial(_column_of, columns)):
                cells[column].append(line.part(list(words)))
        else:
            shared = [*dict.fromkeys(placed for at in found for placed in cells[at]), line]
            cells[found[0] : found[-1] + 1] = [shared] * len(found)
    return cells


def _is_tight(line: Line, row: Row, columns: Columns) -> bool:
    ends_in_figure = len(row) > 1 and bool(FIGURE.fullmatch(line.words()[-1].text))
    return " " not in line.text or ends_in_figure or _splits_at_columns(line, columns, 0.7 * line.size)


def _column_of(columns: Columns, word: Word) -> int:
    return max(range(len(columns)), key=lambda at: min(word.right, columns[at][1]) - max(word.left, columns[at][0]))


def _table(rows: Sequence[Row], rules: Sequence[Rule], carried: Columns) -> PageTable | None:
    if not carried and (len(rows) < 2 or is_drawing([line for row in rows for line in row])):
        return None
    if 2 * sum(_is_contents_entry(row) for row in rows) > len(rows):
        return None  # plainly a table of contents, whose many dots would take long to place
    rows = [_with_currency(row) for row in rows]
    columns: Columns = _columns(rows)
    if len(columns) < 2:
        return None
    if any(is_amount(line.text) for line in rows[0]):
        columns = _with_unused(columns, carried)
    left, right = columns[0][0], columns[-1][1]
    levels = [_placed(row, columns, top=row is rows[0]) for row in rows]
    ruled = [at + 1 for at, pair in enumerate(pairwise(rows)) if _is_ruled(rules, *pair, left, right)]
    head = _header_rows(levels, ruled)
    body = records(levels[head:], [at - head for at in ruled if at > head])
    continued = same_columns(carried, columns)
    if continued and head and not is_bold(levels[0]):
        head, body = 0, records(levels, ruled)
    if not _is_table(levels, head, body, continued=continued):
        return None
    for at in range(head - 1):
        _extend_headers(levels[at], columns, _between(rules, rows[at], rows[at + 1]))
    box = Box(left, rows[0][0].baseline - rows[0][0].size, right, rows[-1][0].baseline)
    return PageTable(page=rows[0][0].page, box=box, columns=columns, cells=[*levels[:head], *body], head=head)


def _is_contents_entry(row: Row) -> bool:
    return row[-1].text.rpartition(" ")[2].isdigit() and any(LEADER.search(line.text) for line in row[-2:])


def _header_rows(levels: Sequence[Sequence[Cell]], ruled: Sequence[int]) -> int:
    bold = next((at for at, level in enumerate(levels) if not is_bold(level)), 0)
    if ruled and ruled[0] <= 4 and not any(FIGURE.fullmatch(line.text) for cell in levels[0][:1] for line in cell):
        figures = sum(bool(FIGURE.fullmatch(line.text)) for cell in levels[ruled[0] - 1] for line in cell)
        if bold >= ruled[0] or not figures or len(ruled) < 3:
            return ruled[0]
    if 0 < bold <= 4:
        # A bold line in the first column alone names the first group of rows.
        return bold - 1 if bold > 1 and not any(levels[bold - 1][1:]) else bold
    return 2 if len(levels) > 3 and not levels[0][0] and not all(levels[0][1:]) else 0


def _extend_headers(level: list[Cell], columns: Columns, rules: Sequence[Rule]) -> None:
    """An upper header also covers the empty neighbours that its rule reaches, or that it is centred over."""
    for at, cell in enumerate(list(level)):
        if not cell:
            continue
        centre = (cell[0].left + cell[-1].right) / 2
        under = [rule for rule in rules if rule.start < centre < rule.end]
        for first in range(max(at - 3, 1), at + 1):
            for last in range(min(at + 3, len(level) - 1), at - 1, -1):
                left, right = columns[first][0], columns[last][1]
                fits = abs((left + right) / 2 - centre) < 0.6 * cell[0].size
                if under:
                    fits = under[0].start < sum(columns[first]) / 2 and sum(columns[last]) / 2 < under[0].end
                alone = abs(sum(columns[at]) / 2 - centre) < 0.6 * cell[0].size and last - first != 2
                if (
                    fits
                    and (under or not alone)
                    and all(other is cell or not other for other in level[first : last + 1])
                ):
                    level[first : last + 1] = [cell] * (last + 1 - first)


def _is_table(levels: Sequence[Sequence[Cell]], head: int, body: Sequence[Sequence[Cell]], *, continued: bool) -> bool:
    width = len(levels[0])
    full = [row for row in body if len({id(cell) for cell in row if cell}) > 1]
    needed = 1 if continued or (head and width > 2) else 2 if head else 3
    if len(full) < max(needed, 0.5 * len(body)) or sum(bool(cell) for row in full for cell in row) < 0.45 * width * len(
        full
    ):
        return False
    lines = list(dict.fromkeys(line for level in levels for cell in level for line in cell))
    spanning = sum(any(a and a is b for a, b in pairwise(level)) for level in levels[head:])
    if spanning > 0.3 * len(levels) or any(line.length > 70 for cell in levels[0][:head] for line in cell):
        return False
    figures = max(sum(bool(FIGURE.fullmatch(cell[0].text)) for cell in row[1:] if cell) for row in body)
    numbered = all(row[-1][-1].text.isdigit() for row in body if row[-1])
    if (figures < 2 or numbered) and sum(bool(LEADER.search(line.text)) for line in lines) > 0.3 * len(body):
        return False  # a table of contents
    labels = [level[0][0].text for level in levels if level[0]]
    if not head and sum(is_continuation(cell[0]) for cell in body[0] if cell) > width / 2 and len(body) < 5:
        return False  # justified prose, with wide spaces
    listed = (width == 2 or not figures) and sum(bool(LABEL.fullmatch(text)) for text in labels) > 0.6 * len(labels)
    if listed and not head and not continued:
        return False  # a list, or numbered clauses
    if continued and len(body) == 1:
        return True
    return _alignment(levels[head:] if len(levels) > head + 1 else levels) > (0.6 if head else 0.8)


def _alignment(levels: Sequence[Sequence[Cell]]) -> float:
    """The share of cells that start, end or are centred where another in their column does."""
    aligned = total = 0
    for at in range(1, len(levels[0])):
        cells = [level[at] for level in levels if level[at]]
        marks = [(cell[0].left, (cell[0].left + cell[-1].right) / 2, cell[-1].right) for cell in cells]
        total += len(cells) + sum(len(cell) - 1 for cell in cells)
        if len(cells) > 1 or len(levels) == 1:
            slack = 0.3 * cells[0][0].size if cells else 0
            usual = [(values, median(values)) for values in zip(*marks, strict=True)]
            counts = [sum(abs(value - middle) < slack for value in values) for values, middle in usual]
            # The last edge of justified prose is straight too.
            prose = at == len(levels[0]) - 1 and not any(char.isdigit() for cell in cells for char in cell[0].text)
            aligned += max(counts[:2] if prose and len(levels) < 5 else counts, default=0)
    return aligned / max(total, 1)


def records(levels: Sequence[Sequence[Cell]], ruled: Sequence[int]) -> list[list[Cell]]:
    """Joins the printed lines of wrapped cells into rows. Rules stand above the levels numbered in `ruled`."""
    flat = [[line for cell in level for line in cell] for level in levels]
    steps = [_step(above, row) for above, row in pairwise(flat)]
    full = [at for at, level in enumerate(levels) if level[0] and any(level[1:])]
    drawn = _drawn_breaks(flat)
    # Tesseract and some writers go down each column in turn, which says nothing about where rows end.
    fused = [(above, at) for above, at in pairwise(full) if drawn.isdisjoint(range(above + 1, at + 1))]
    if sum(_has_two_figures(levels[above], levels[at]) for above, at in fused) > max(1, len(full) / 2):
        drawn = set()
    by_rules = len(ruled) >= max(2, len(full) / 2 - 1)
    loose = median_low([steps[at - 1] for at in full if at] or [0])
    found: list[list[Cell]] = []
    for at, level in enumerate(levels):
        if not at or at in ruled:
            continues = False
        elif (len(drawn) > 1 or len(full) == 1) and at not in drawn:
            continues = True
        elif _has_two_figures(found[-1], level):
            continues = False
        elif by_rules or steps[at - 1] < 0.8:
            continues = True
        else:
            continues = steps[at - 1] < 1.6 and _is_wrapped(found[-1], level, tight=steps[at - 1] < loose - 0.25)
        if continues:
            found[-1] = [above + cell for above, cell in zip(found[-1], level, strict=True)]
        else:
            found.append(list(level))
    return found


def _drawn_breaks(rows: Sequence[Row]) -> set[int]:
    """The indexes where a new table row can start. PDF writers finish drawing one row before they start the next."""
    earliest = [min(line.order for line in row) for row in rows]
    for at in range(len(rows) - 2, -1, -1):
        earliest[at] = min(earliest[at], earliest[at + 1])
    breaks, latest = set(), -1
    for at, row in enumerate(rows):
        if earliest[at] >= latest:
            breaks.add(at)
        latest = max(latest, *(line.order for line in row))
    return breaks if len(breaks) > len(rows) / 8 else set()


def _has_two_figures(above: Sequence[Cell], level: Sequence[Cell]) -> bool:
    pairs = [(upper[-1], cell[0]) for upper, cell in zip(above, level, strict=True) if upper and cell]
    return any(FIGURE.fullmatch(upper.text) and FIGURE.fullmatch(lower.text) for upper, lower in pairs)


def _is_wrapped(above: Sequence[Cell], level: Sequence[Cell], *, tight: bool) -> bool:
    filled = [at for at, cell in enumerate(level) if cell]
    if not all(above[at] for at in filled):
        # Figures stand beside the last line of a long label.
        return not any(above[1:]) and bool(level[0]) and is_continuation(level[0][0])
    fewer = len(filled) < sum(map(bool, above))
    tails = all(is_continuation(level[at][0]) or above[at][-1].text.endswith((",", "-", "/")) for at in filled)
    if not level[0]:
        return tight or tails or len(filled) == 1
    return (fewer and (tight or tails)) or (tails and not is_continuation(above[0][0]))
