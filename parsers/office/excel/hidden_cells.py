"""Which rows, columns and shapes of an Excel sheet are shown.

Hiding by hand, a collapsed group and a filter all set the same attribute. Dragging to no width may not.
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

from lxml.etree import _Element as Element

from parsers.hidden_content import HiddenContent
from parsers.office import drawings
from parsers.tables.rows import Value

_Range = tuple[int, int, int, int]  # left, top, right, bottom
_Attributes = Mapping[str, str]
_X = "{http://schemas.openxmlformats.org/drawingml/2006/spreadsheetDrawing}"
_MAX_COLUMNS = 2**14
# In characters and in points. Nothing can be read in less.
_MIN_WIDTH, _MIN_HEIGHT = 0.5, 2


class Visibility:
    def __init__(self, rows: Mapping[str, _Attributes], columns: Mapping[str, _Attributes], defaults: Any) -> None:
        """The arguments are the row and column dimensions and the sheet format from openpyxl's parser."""
        self._rows = {int(float(number)) for number, row in rows.items() if _is_hidden(row, "ht", _MIN_HEIGHT)}
        narrow = defaults is not None and defaults.defaultColWidth is not None and defaults.defaultColWidth < _MIN_WIDTH
        self._columns = set(range(1, _MAX_COLUMNS + 1)) if narrow else set()
        for group in columns.values():
            span = range(int(group["min"]), min(int(group.get("max", group["min"])), _MAX_COLUMNS) + 1)
            if _is_hidden(group, "width", _MIN_WIDTH):
                self._columns.update(span)
            elif narrow and "width" in group:
                self._columns.difference_update(span)

    def next_row(self, number: int) -> int:
        return next(row for row in count(number + 1) if row not in self._rows)

    def next_column(self, number: int) -> int:
        return next(column for column in count(number + 1) if column not in self._columns)

    def remove_hidden(
        self, cells: dict[int, dict[int, Value]], merges: list[_Range], hidden: HiddenContent
    ) -> list[_Range]:
        """Removes hidden cells, and returns the merged ranges that still show. Their value moves into view."""
        if not self._rows and not self._columns:
            return merges
        shown = []
        for left, top, right, bottom in merges:
            column, row = self.next_column(left - 1), self.next_row(top - 1)
            if column <= right and row <= bottom and (value := cells.get(top, {}).pop(left, None)):
                cells.setdefault(row, {})[column] = value
                shown.append((column, row, right, bottom))
        for number, values in list(cells.items()):
            if number in self._rows:
                hidden.rows.update([number] if values else [])
                values.clear()
            for column in values.keys() & self._columns:
                hidden.columns.add(column)
                del values[column]
            if not values:
                del cells[number]
        return shown

    def without_hidden_shapes(self, drawing: Element, hidden: HiddenContent) -> Element:
        """Removes the shapes that are marked as hidden, or that lie wholly in hidden rows or columns."""
        marked = drawing.xpath(".//*[*/*[local-name()='cNvPr'][@hidden='1' or @hidden='true']]")
        shrunk = [anchor for anchor in drawing.iter(_X + "twoCellAnchor") if self._is_shrunk(anchor)]
        for shape in (*marked, *shrunk):
            hidden.others["shapes"] += bool(drawings.lines(shape))
            shape.clear()
        return drawing

    def _is_shrunk(self, anchor: Element) -> bool:
        def edges(name: str) -> list[int]:
            return [int(anchor.findtext(f"{_X}{corner}/{_X}{name}", 0)) for corner in ("from", "to")]

        # Anchors count from 0, so `left` is the column before the shape's first.
        (left, right), (top, bottom) = edges("col"), edges("row")
        covered = self.next_column(left) > right + 1 or self.next_row(top) > bottom + 1
        return covered and anchor.get("editAs", "twoCell") == "twoCell"


def _is_hidden(attributes: _Attributes, size: str, least: float) -> bool:
    return attributes.get("hidden") in ("1", "true") or float(attributes.get(size) or least) < least
