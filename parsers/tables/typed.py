"""Finds the tables that people type: with bars, with tabs, or with spaces that line their columns up."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from parsers.tables import merged_cells
from parsers.tables.headers import only_names
from parsers.tables.rows import EMPTY, Grid, Value, distinct, is_figure, joined, plain
from schema.documents import Block

CellReader = Callable[[str], Value]
_Span = tuple[int, int]
# The rows in groups, as the rules between them part them, and the index of the line after the table.
_Found = tuple[list[Grid], int]

_BAR = re.compile(r"(?<!\\)[|│┃║]")
_RULE = re.compile(r"(?=.*[-=─━═_]{2}|[^|]*\|[^-]*-)[-=_+:|\s─-╿]+")
_SEPARATOR = re.compile(r"[|│┃║─═]|\t|(?<=\S)(?:   +|(?<![.?!])  )\S|---|===|\.{4}")
_CELL = re.compile(r"(?:[$€£] +(?=[\d(]))?\S+(?: \S+)*")
_LEADER = re.compile(r"(?:\. ?){4,}")
_MARKER = re.compile(r"[-*+•·–◦▪>#]*|\(?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\d+(?:\.\d+)+|\[.{1,3}\]|.*:")
_CODE = re.compile(r"(?m)[{}=;`\\]|(?:^|\s)(?:#|//|--?[a-z])|^\s*[$>] [a-z]|\w\(")
_OPTION = re.compile(r"(?:^|\s)--?[A-Za-z]")
_MAX_GAP = 3  # lines without columns inside a table: blank ones, and the names of sections
_MAX_LABEL = 60
_MAX_COLUMNS = 100
_MAX_CHARACTERS = 2_000_000  # more than this is a log or a dump, and stays text


def split(lines: Iterable[str], cell: CellReader = plain) -> Iterator[str | list[Block]]:
    """Yields the blocks of each table, and each other line as it is."""
    held: list[str] = []
    gap = 0
    for line in lines:
        gap = 0 if _SEPARATOR.search(line) else gap + 1
        if gap and not held:
            yield line
            continue
        held.append(line)
        if gap > _MAX_GAP:
            yield from _split(held, cell)
            held = []
    yield from _split(held, cell)


def in_code(text: str) -> list[Block]:
    """The blocks of a piece of preformatted text, if it is a table. Chat has no other way to show one."""
    parts = [part for part in split(text.split("\n")) if not isinstance(part, str) or part.strip()]
    others = [part for part in parts if isinstance(part, str)]
    is_drawn = any(_RULE.fullmatch(line) and (_BAR.search(line) or "+" in line) for line in text.split("\n"))
    if len(others) > min(2, len(parts) - 1) or _CODE.search("\n".join(others) if is_drawn else _RULE.sub("", text)):
        return []
    blocks = [
        block
        for part in parts
        for block in ([Block(kind="paragraph", text=plain(part).text)] if isinstance(part, str) else part)
    ]
    rows = [block for block in blocks if block.cells]
    # Commands with their arguments line up too, but have no header.
    return (
        blocks
        if rows and (is_drawn or any(cell.header[:1].istitle() or cell.header.isdigit() for cell in rows[0].cells))
        else []
    )


def _split(lines: Sequence[str], cell: CellReader) -> Iterator[str | list[Block]]:
    at = 0
    if sum(map(len, lines)) > _MAX_CHARACTERS:
        yield from lines
        return
    while at < len(lines):
        groups, end = (
            _with_bars(lines, at, cell) or _with_tabs(lines, at, cell) or _aligned(lines, at, cell) or ([], at + 1)
        )
        # Commands must stay whole, or a password among their options would not be recognised.
        is_table = groups and not any(_OPTION.search(line) for line in lines[at:end] if not _BAR.search(line))
        yield from [_blocks(groups)] if is_table else lines[at:end]
        at = end


def _blocks(groups: list[Grid]) -> list[Block]:
    rows = [values for group in groups for values in group]
    head = groups[0] if len(groups) > 1 and len(groups[0]) < 4 else []
    # A rule may also stand above a total, and in a grid there is one under every row.
    is_header = head and all(only_names(values) or not values[0].text for values in head)
    if is_header and (len(groups) == 2 or any(len(group) > 1 for group in groups[1:])):
        return merged_cells.blocks(rows, header_rows=len(head))
    has_figures = all(re.search(r"\d", values[-1].text) for values in rows[1:] if values[-1].text)
    is_list = max(map(len, rows)) == 2 and not head and not has_figures
    return merged_cells.blocks(rows, header_rows=0 if is_list else None)


def _with_bars(lines: Sequence[str], start: int, cell: CellReader) -> _Found | None:
    if not _BAR.search(lines[start]) and (not _RULE.fullmatch(lines[start]) or re.fullmatch(r"[-=_\s]+", lines[start])):
        return None
    end = start
    while end < len(lines) and (_BAR.search(lines[end]) or _RULE.fullmatch(lines[end])):
        end += 1
    texts = [line.strip() for line in lines[start:end] if not _RULE.fullmatch(line)]
    if len(texts) < 2:
        return None if end - start < 3 else ([], end)
    framed = all(_BAR.match(text) and _BAR.match(text[-1]) for text in texts)
    counts = {len(_BAR.findall(text)) - 2 * framed for text in texts}
    edges = sorted({bar.start() for text in texts for bar in _BAR.finditer(text)})
    has_spans = framed and len(counts) > 1 and len(edges) == max(counts) + 2
    if not 0 < max(counts) < _MAX_COLUMNS or not (
        framed or (len(counts) == 1 and (len(texts) > 2 or len(texts) < end - start))
    ):
        return [], end
    groups: list[Grid] = [[]]
    for line in map(str.strip, lines[start:end]):
        if _RULE.fullmatch(line):
            groups.append([])
            continue
        values = [cell(text.replace("\\|", "|")) for text in _BAR.split(line)[framed : -1 if framed else None]]
        if has_spans:
            bars = pairwise(edges.index(bar.start()) for bar in _BAR.finditer(line))
            values = [value for value, (left, right) in zip(values, bars, strict=True) for _ in range(right - left)]
        groups[-1].append(values)
    groups = [group for group in groups if group]
    return (list(map(_unwrapped, groups)) if len(groups) > 2 else groups), end


def _unwrapped(group: Grid) -> Grid:
    """Between two rules of a grid, a line without a label goes on with the cells above it."""
    first, *rest = group
    if not rest or any(
        len(values) != len(first) or any(map(is_figure, values)) or all(v.text for v in values) for values in rest
    ):
        return group
    return [[joined([value for value in column if value.text], " ") for column in zip(*group, strict=True)]]


def _with_tabs(lines: Sequence[str], start: int, cell: CellReader) -> _Found | None:
    end = start
    while end < len(lines) and "\t" in lines[end].strip():
        end += 1
    if end - start < 2:
        return None
    # A spreadsheet pastes one tab for each cell. People type as many as it takes to line up.
    for tabs in ("\t", "\t+"):
        rows = [re.split(tabs, line) for line in lines[start:end]]
        widest = len(rows[0]) if tabs == "\t" and all(rows[0][1:]) else 0
        if len(set(map(len, rows))) == 1 or (widest > 2 and widest == max(map(len, rows))):
            is_list = all(_MARKER.fullmatch(next(filter(None, map(str.strip, texts)))) for texts in rows)
            return ([] if is_list else [[list(map(cell, texts)) for texts in rows]]), end
    return [], end


def _aligned(lines: Sequence[str], start: int, cell: CellReader) -> _Found | None:
    if len(_spans(lines[start])) < 2:
        return None
    end = _end_of_paragraph(lines, start)
    # Blank lines part a header from its rows, and the sections of a statement from each other.
    while (following := _next_paragraph(lines, end)) and _goes_on(
        lines[start : min(end, start + 20)], lines[following]
    ):
        end = following.stop
    columns = _columns(lines[start:end]) if end - start > 2 else []
    if not columns:
        return [], end
    groups: list[Grid] = [[]]
    for line in lines[start:end]:
        if _RULE.fullmatch(line):
            groups.append([])
        elif line.strip():
            if (values := _placed(line, columns, cell)) is None:
                return [], end
            _add(groups[-1], values)
    rows = [values for group in groups for values in group if len(distinct(values)) > 1]
    if len(rows) < 3 - (len(groups) > 1) or all(_MARKER.fullmatch(values[0].text) for values in rows):
        return [], end
    return [group for group in groups if group], end


def _add(rows: Grid, values: list[Value]) -> None:
    """Adds a row, unless it is the rest of a cell that was too long for its line."""
    own = distinct(values)
    if rows and len(own) == 1 and not values[0].text and not is_figure(own[0]):
        at = values.index(own[0])
        if rows[-1][at].text and rows[-1][0].text:
            rows[-1][at] = joined([rows[-1][at], own[0]], " ")
            return
    rows.append(values)


def _spans(line: str) -> list[_Span]:
    spaced = _LEADER.sub(lambda dots: " " * len(dots[0]), line)
    return [] if _RULE.fullmatch(line) else [found.span() for found in _CELL.finditer(spaced)]


def _end_of_paragraph(lines: Sequence[str], start: int) -> int:
    """The index after the last line that has columns, or that wraps a cell, before a blank line or a sentence."""
    end = start
    for at in range(start, len(lines)):
        spans = _spans(lines[at])
        if len(spans) > 1 or (end == at > start and (spans[0][0] > 8 if spans else lines[at].strip())):
            end = at + 1
        elif not lines[at].strip() or (spans and (len(lines[at].strip()) > _MAX_LABEL or lines[at].endswith("."))):
            break
    return end


def _next_paragraph(lines: Sequence[str], end: int) -> slice | None:
    if end + 1 >= len(lines) or lines[end].strip():
        return None
    after = _end_of_paragraph(lines, end + 1)
    return slice(end + 1, after) if after > end + 1 else None


def _goes_on(above: Sequence[str], below: Sequence[str]) -> bool:
    first = next(([plain(line[a:b]) for a, b in spans] for line in below if len(spans := _spans(line)) > 1), [])
    has_header = only_names(first) and sum(len(_spans(line)) > 1 for line in above) > 1
    return not has_header and len(_columns([*above, *below])) == max(len(_spans(line)) for line in (*above, *below))


def _columns(lines: Sequence[str]) -> list[_Span]:
    """Where the columns lie, by the fullest lines. Empty unless they line up, as prose with double spaces does not."""
    rows = [spans for line in lines if len(spans := _spans(line)) > 1]
    width = max(map(len, rows), default=0)
    cells = list(zip(*(spans for spans in rows if len(spans) == width), strict=True))
    columns = [(min(start for start, _ in spans), max(end for _, end in spans)) for spans in cells]
    if width > _MAX_COLUMNS or any(left[1] >= right[0] for left, right in pairwise(columns)):
        return []
    for left, right in columns[1:]:
        under = [span for spans in rows for span in spans if span[0] < right and left < span[1]]
        aligned = max(max(Counter(edges).values()) for edges in zip(*under, strict=True))
        if aligned * 2 <= len(under):
            return []
    return columns


def _placed(line: str, columns: Sequence[_Span], cell: CellReader) -> list[Value] | None:
    values = [EMPTY] * len(columns)
    for start, end in _spans(line):
        covered = [at for at, (left, right) in enumerate(columns) if start < right and left < end]
        covered = covered or [min(range(len(columns)), key=lambda at: abs(sum(columns[at]) - start - end))]
        if any(values[at].text for at in covered):
            return None
        value = replace(cell(re.sub(r"^([$€£]) +", r"\1", line[start:end])), indent=start)
        values[covered[0] : covered[-1] + 1] = [value] * len(covered)
    return values
