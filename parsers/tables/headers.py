"""Finds the header rows of a table, and joins them into one name for each column."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from parsers.tables.captions import is_unit_line
from parsers.tables.forms import is_form
from parsers.tables.rows import Bold, Grid, Value, distinct, is_figure, is_header, title_lines

_MISSING = re.compile(r"(?i)n/?a|tb[acd]|none|[-–—?]+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DATED = re.compile(r"(?:\d\d?[./-]){0,2}(?:19|20)\d\d(?:[./-]\d\d){0,2}|[$€£]['’]?000")
_DIGITS = re.compile(r"\d+[A-Z]?")
_AMOUNT = re.compile(r"[-(]?(?:\d+\.\d\d|\d{1,3}(?:,\d{3})+(?:\.\d+)?)\)?")


def only_names(values: Sequence[Value]) -> bool:
    """Whether every cell could name a column. A run of years or months can; any other figure cannot."""
    figures = [value.text for value in distinct(values) if is_figure(value)]
    if len(figures) > 2 and all(map(_DAY.fullmatch, figures)):
        months = [12 * int(day[:4]) + int(day[5:7]) for day in figures]
        return all(later - month == 1 for month, later in pairwise(months))
    if len(figures) == 1 or not all(map(_YEAR.fullmatch, figures)):
        return False
    return all(abs(int(year) - int(other)) == 1 for year, other in pairwise(dict.fromkeys(figures)))


def find(grid: Grid, marked: int | None) -> tuple[int, int]:
    """The start and end of the header rows. The rows above them are titles."""
    if marked == 0:
        return 0, 0
    start = next((index for index in range(marked or 0) if not is_spanning(grid[index])), None)
    is_marked = marked and start is not None
    start = title_lines(grid) if start is None else start
    if not is_marked and len(line := distinct(grid[start])) == 2 and is_unit_line(line[0].text):
        # A unit and a period, above the names of the columns.
        start += any(not values[0].text and len(distinct(values)) > 1 for values in grid[start + 1 : start + 2])
    end = marked if marked and is_marked else start + 1
    while end > start + 1 and is_spanning(grid[end - 1]):
        end -= 1  # the first section's name, set like the header
    if not is_marked and (first := _form_start(grid, start)) is not None:
        return first, first
    if (end == start + 1 and is_form(grid[start:], marked=bool(is_marked))) or (
        not is_marked and _is_data(grid[start], grid[start + 1 : start + 2])
    ):
        # The line above may name the first of several sections.
        start -= bool(start) and is_spanning(grid[start - 1]) and any(map(is_spanning, grid[start:-1]))
        return start, start
    while start and (
        _groups_columns(grid[start - 1], grid[start]) or _merge_group_labels(grid[start - 1], grid[start])
    ):
        start -= 1
    while end < len(grid) - 1 and _continues(grid[end - 1], grid[end], grid[end + 1 : end + 9]):
        end += 1
    return start, end


def _form_start(grid: Grid, start: int) -> int | None:
    """A wide form may begin with rows of a single pair, which look like titles."""
    first = next((index for index in range(start) if len(distinct(grid[index])) > 1), None)
    return first if first is not None and is_form(grid[start:], marked=False) else None


def _is_data(values: list[Value], below: Grid) -> bool:
    """Whether a row that nothing marks as a header has amounts such as 3.50, or ids or dates like those under it."""
    if not is_header(values) or not values[0].text or isinstance(values[-1], Bold):
        return not is_header(values)
    numbers = [int(value.text) for value in values[1:] if re.fullmatch(r"[0-9]{1,3}", value.text)]
    # Grades, steps and weeks head columns in rising order.
    if numbers != sorted(numbers) and len(numbers) == len(values) - 1:
        return True
    return any(_AMOUNT.fullmatch(value.text) for value in values[1:]) or any(
        len(value.text) > 4
        and _DIGITS.search(value.text)
        and _DIGITS.sub("0", value.text) == _DIGITS.sub("0", under.text)
        for following in below
        for value, under in zip(values, following, strict=True)
        if value is not under and not value.text.isdigit()
    )


def _continues(upper: list[Value], lower: list[Value], below: Grid) -> bool:
    """Whether a row belongs to the header above it."""
    if is_spanning(lower):
        return False
    return _groups_columns(upper, lower) or _merge_group_labels(upper, lower) or _qualifies(upper, lower, below)


def _qualifies(upper: list[Value], lower: list[Value], below: Grid) -> bool:
    """Whether a row has only such things as `$m`, `Actual` or `2025`, all of them above figures."""
    filled = [column for column, value in enumerate(lower) if column and value.text]
    if not filled or (upper[0].text and lower[0].text and upper[0] is not lower[0]) or not _could_be_lower(lower):
        return False
    if any(_MISSING.fullmatch(lower[column].text) or len(lower[column].text) > 30 for column in filled):
        return False
    under = [values[column] for values in below if not is_spanning(values) for column in filled if values[column].text]
    figures = [value for value in under if is_figure(value) and not _YEAR.fullmatch(value.text)]
    return bool(figures) and len(figures) + sum(bool(_MISSING.fullmatch(value.text)) for value in under) == len(under)


def _could_be_lower(values: list[Value]) -> bool:
    """Like `only_names`. A row without a label may also have any years or days."""
    dated = all(_DATED.fullmatch(value.text) for value in values if is_figure(value))
    return only_names(values) or (dated and not values[0].text)


def is_spanning(values: list[Value]) -> bool:
    """Whether one cell lies across the row, as a title or a note does."""
    return values[0] is values[1] and values[0].text != "" and len(distinct(values)) == 1


def _groups_columns(upper: list[Value], lower: list[Value]) -> bool:
    """Whether merged cells above gather the columns named below, as `2025` does `Q1` and `Q2`."""
    if is_spanning(upper) or not _could_be_lower(lower):
        return False
    gathers = stub = False
    for _, span in groupby(zip(upper, lower, strict=True), key=lambda pair: id(pair[0])):
        pairs = list(span)
        above, below = pairs[0][0], distinct([value for _, value in pairs])
        if above.text and len(below) > 1:
            gathers = True
        elif above.text and below and below[0] is not above:
            return False  # a header with a single value under it
        elif above.text or below or pairs[0][0] is upper[0]:
            stub = True
    names = [value.text for value in distinct(lower)]
    return gathers and (stub or len(set(names)) < len(names))


def _merge_group_labels(upper: list[Value], lower: list[Value]) -> bool:
    """Merges each group label across its columns. Without merged cells, it is in the first or in each of them."""
    if not _could_be_lower(lower) or len(distinct(upper)) < 2:
        return False
    return _merge_over_repeats(upper, lower) or _merge_rightwards(upper, lower)


def _merge_rightwards(upper: list[Value], lower: list[Value]) -> bool:
    merged = upper.copy()
    for column in range(2, len(upper)):
        is_grouped = lower[column].text and lower[column - 1].text and merged[column - 1].text
        if is_grouped and upper[column].text in ("", merged[column - 1].text):
            merged[column] = merged[column - 1]
    # The corner shows that the two rows are one header: only one of them names the first column.
    has_corner = not (upper[0].text and lower[0].text) or upper[0].text == lower[0].text
    if upper[0].text == lower[0].text:
        merged[0] = lower[0]
    if has_corner and all(value.text for value in merged[1:]) and _groups_columns(merged, lower):
        upper[:] = merged
        return True
    return False


def _merge_over_repeats(upper: list[Value], lower: list[Value]) -> bool:
    labelled = [column for column, value in enumerate(upper) if value.text and lower[column].text]
    if len(labelled) < 2 or (width := labelled[1] - labelled[0]) < 2:
        return False
    for shift in range(min(width, labelled[0] + 1)):
        starts = [column - shift for column in labelled]
        names = {tuple(value.text for value in lower[start : start + width]) for start in starts}
        if len(names) == 1 and len(set(names.pop()) - {""}) == width:
            for start, label in zip(starts, [upper[column] for column in labelled], strict=True):
                upper[start : start + width] = [label] * width
            return True
    return False


def names(head: Grid) -> list[str]:
    """One header from several rows of them: `2025` above `Q1` gives `2025 Q1`."""
    return [" ".join(dict.fromkeys(value.text for value in column if value.text)) for column in zip(*head, strict=True)]
