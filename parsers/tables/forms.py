"""Recognises a table of labels and values. Its first row is no header, and as one it would make every row false."""

import re
from collections import Counter
from collections.abc import Sequence

from parsers.tables.rows import Bold, Grid, Value, distinct, is_figure, is_header

_MAX_ROWS = 60
# Where a table holds only words and has no formatting, nothing but such labels tells it from a list with a header.
_LABEL = re.compile(
    r"(?i)(?:\w+ )?(?:name|title|owner|author|status|version|date|department|team|client|customer|supplier|vendor"
    r"|project|contact|address|location|phone|e-?mail|subject|reference|sponsor|manager|lead|approver|classification"
    r"|priority|scope|purpose)|\w+ (?:by|to|on)"
)
_KINDS = {
    "missing": r"n/?a|tb[acd]|none|\W*",
    "date": r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{2,4}"
    r"|(?:\d\d?\w{0,2}\.? )?[^\W\d]{3,9}\.? (?:\d\d?\w{0,2},? )?\d{4}",
    "address": r"\S+@\S+\.\w+|https?://\S+",
    "quantity": r"\W{0,2}(?:[A-Z]{3} )?\d.{0,20}",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.IGNORECASE)


def is_form(grid: Grid, *, marked: bool) -> bool:
    """`marked` says that the format calls the first row a header, as Markdown must whatever that row is."""
    rows = [cells for values in grid[: _MAX_ROWS + 1] if len(cells := distinct(values)) > 1]
    if not rows or not grid[0][0].text or len(distinct(grid[0])) < 2:
        return False
    if all(map(_has_marked_labels, rows[:2])):
        return True
    first, *rest = rows
    if any(len(cells) > 2 for cells in rows) or len(grid[0]) > 3 or all(isinstance(cell, Bold) for cell in first):
        return False
    if not is_header(first):
        return not marked or _kind(first[1]) != "text" or len(first[1].text) > 80
    kinds = Counter(kind for _, value in rest if (kind := _kind(value)) != "missing")
    if is_figure(first[1]) or _kind(first[1]) == "date":
        # A year or a day may head a column of amounts.
        return not (re.search(r"(?:19|20)\d\d", first[1].text) and set(kinds) <= {"quantity"})
    if len(first[1].text) > 80 or (first[1].text.endswith(".") and first[1].text.count(" ") > 3):
        return True
    if len(rows) > _MAX_ROWS or len({label.text for label, _ in rows}) < len(rows):
        return False
    known = [bool(_LABEL.fullmatch(label.text)) for label, _ in rows]
    if known[0] and sum(known) > 2 and sum(known) * 2 >= len(rows) and not re.fullmatch(_LABEL, first[1].text):
        return True
    # A column holds one kind of thing, and a form many.
    mixed = len(kinds) > 2 or (len(kinds) == 2 and known[0] and any(known[1:]))
    return not marked and mixed and max(kinds.values()) * 3 <= kinds.total() * 2


def pairs(values: list[Value]) -> list[list[Value]]:
    """A form's row as one row for each label. Forms often put two pairs side by side."""
    cells = [value for at, value in enumerate(values) if not at or value is not values[at - 1]]
    if _has_marked_labels(cells):
        return [cells[at : at + 2] for at in range(0, len(cells), 2) if cells[at].text]
    return [filled if len(filled := distinct(values)) == 2 else values]


def _has_marked_labels(cells: Sequence[Value]) -> bool:
    """Whether every other cell, and only that, is bold or ends in a colon."""
    by_colon = [cell.text.endswith(":") for cell in cells]
    by_type = [isinstance(cell, Bold) and bool(cell.text) for cell in cells]
    return [True, False] * (len(cells) // 2) in (by_colon, by_type)


def _kind(value: Value) -> str:
    return (match.lastgroup if (match := _KIND.fullmatch(value.text)) else None) or "text"
