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
    r"|priority|scope|purpose|employee|position|role|company|site|product|model|type)|\w+ (?:by|to|on)"
)
_COLUMN_WORD = re.compile(
    r"(?i)\b(?:value|amount|detail|description|meaning|definition|answer|note|comment|limit|rate|price|cost|due"
    r"|deadline|target|result|requirement|entitlement|allowance|period|default|example)s?\b"
)
_CAPITALISED = re.compile(r"[^\W\da-z][\w'’.-]*(?: [^\W\da-z][\w'’.-]*){1,4}")
_PARTICULAR = re.compile(
    r"\b(?!FY|[QH]\d\b)[A-Z]+-?\d|^\d+ \w| (?:Ltd|Inc|LLC|GmbH|plc|AG|BV)\b"
)  # an id, a count, a firm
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
    if all(isinstance(cell, Bold) for cell in rows[0]):
        return False
    if len(grid[0]) == 4 and all(len(cells) in (2, 4) for cells in rows) and len(rows[0]) == 4:
        halves = [[cells[at : at + 2] for cells in rows if cells[at:]] for at in (0, 2)]
        known = [bool(_LABEL.fullmatch(label.text)) for half in halves for label, _ in half]
        forms = [_are_pairs(half, marked=marked) for half in halves]
        return any(forms) and sum(known) * 2 >= len(known) and not any(_names_column(value) for value in rows[0][1::2])
    return len(grid[0]) < 4 and all(len(cells) == 2 for cells in rows) and _are_pairs(rows, marked=marked)


def _are_pairs(rows: Grid, *, marked: bool) -> bool:
    (first_label, first), *rest = rows
    if not is_header([first_label, first]):
        return not marked or _kind(first) != "text" or len(first.text) > 80
    kinds = Counter(kind for _, value in rest if (kind := _kind(value)) != "missing")
    if is_figure(first) or _kind(first) == "date":
        # A year or a day may head a column of amounts.
        return not (re.search(r"(?:19|20)\d\d", first.text) and not {"text", "date", "address"} & set(kinds))
    if len(first.text) > 80 or (first.text.endswith(".") and first.text.count(" ") > 3):
        return True
    if len(rows) > _MAX_ROWS or len({label.text for label, _ in rows}) < len(rows) or not kinds or _names_column(first):
        return False
    known = [bool(_LABEL.fullmatch(label.text)) for label, _ in rows]
    if known[0] and sum(known) > 2 and sum(known) * 2 >= len(rows):
        return True
    # A column holds one kind of thing, and a form many.
    commonest, count = kinds.most_common(1)[0]
    if (commonest != "text" and count * 3 > kinds.total() * 2) or _COLUMN_WORD.search(first.text):
        return False
    # Among labels such as `Start date`, capitals on every word show a name.
    is_name = bool(_CAPITALISED.fullmatch(first.text)) and any(
        " " in label.text and label.text[1:].islower() for label, _ in rest
    )
    if _PARTICULAR.search(first.text) or (
        is_name and not _LABEL.fullmatch(first.text) and (known[0] or len(kinds) > 1)
    ):
        return len(kinds) > 1 or known[0]
    return not marked and (len(kinds) > 2 or (len(kinds) == 2 and known[0] and any(known[1:])))


def _names_column(value: Value) -> bool:
    return " " not in value.text and bool(_LABEL.fullmatch(value.text) or _COLUMN_WORD.fullmatch(value.text))


def pairs(values: list[Value]) -> list[list[Value]]:
    """A form's row as one row for each label. Forms often put two pairs side by side."""
    cells = [value for at, value in enumerate(values) if not at or value is not values[at - 1] or not value.text]
    if len(cells) > 2 and len(cells) % 2 == 0 and len(distinct(values)) > 2:
        return [cells[at : at + 2] for at in range(0, len(cells), 2) if cells[at].text or cells[at + 1].text]
    return [filled if len(filled := distinct(values)) == 2 else values]


def _has_marked_labels(cells: Sequence[Value]) -> bool:
    """Whether every other cell, and only that, is bold or ends in a colon."""
    by_colon = [cell.text.endswith(":") for cell in cells]
    by_type = [isinstance(cell, Bold) and bool(cell.text) for cell in cells]
    return [True, False] * (len(cells) // 2) in (by_colon, by_type)


def _kind(value: Value) -> str:
    """What a value is. A quantity goes by its unit."""
    kind = (match.lastgroup if (match := _KIND.fullmatch(value.text)) else None) or "text"
    return re.sub(r"[\d\s.,()+-]|s\b", "", value.text) if kind == "quantity" else kind
