"""Reads the paragraphs, lists, tables and notes of OpenDocument content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from lxml.etree import _Element as Element

from parsers import limits, symbols
from parsers.hidden_content import HiddenContent
from parsers.numbering import labelled
from parsers.office.excel.cell_values import display
from parsers.office.headers_footers import PAGE_NUMBER
from parsers.office.opendocument.lists import OdfLists
from parsers.office.opendocument.styles import DRAW, FO, HREF, LOEXT, OFFICE, STYLE, SVG, TABLE, TEXT, OdfStyles, points
from parsers.office.opendocument.unread_parts import description, picture
from parsers.office.outline import note
from parsers.office.text_runs import could_be_heading, join_blocks, join_runs
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, STRUCK, Bold, Value, plain
from schema.documents import Block, Picture

# Deleted text is kept among the tracked changes, and comments are annotations.
_SKIPPED_TAGS = {
    TEXT + "tracked-changes",
    TEXT + "table-of-content",
    TEXT + "number",
    TEXT + "ruby-text",
    TEXT + "script",
}
_SKIPPED_TAGS |= {OFFICE + "annotation", OFFICE + "binary-data", OFFICE + "forms", SVG + "title", SVG + "desc"}
_SKIPPED_TAGS |= {TEXT + "placeholder"}
_SPACES = {TEXT + "s", TEXT + "tab", TEXT + "line-break"}
_SIZES = {"row": STYLE + "row-height", "column": STYLE + "column-width"}
_MIN_POINTS = 2  # nothing can be read in a lower row or a narrower column
_LOOK_ATTRIBUTES = (
    FO + "font-weight",
    *(STYLE + name for name in ("text-line-through-style", "text-position", "font-name")),
)
_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
_FIELD = "{urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0}"
_SHAPE_DISPLAY = (DRAW + "display", "{http://openoffice.org/2010/draw}display")

_Run = tuple[str, str | None, bool]  # text, its link, and whether it is bold


@dataclass(frozen=True, kw_only=True)
class _Look:
    """The formatting that a span takes over from what it is in."""

    url: str | None = None
    bold: bool = False
    struck: bool = False
    raised: bool = False
    font: str = ""


class ContentReader:
    """Turns the XML of a text, a sheet or a slide into blocks, and counts the hidden parts that it leaves out."""

    def __init__(self, styles: OdfStyles, *, titled: bool = True, margin: bool = False, sheet: bool = False) -> None:
        self.title: str | None = None
        self.bold: set[Block] = set()
        self.hidden = HiddenContent()
        self.pictures: list[Picture] = []
        self._styles, self._titled, self._margin = styles, titled and not margin, margin
        self._sheet = sheet  # where each line of a cell is a paragraph
        self._nesting = 0  # of cells and notes, which are read as one line
        self._notes: list[Element] = []
        self._notes_read = 0
        self._cells = 0
        self.struck = 0
        self._cell_look = _Look()  # of the cell that is being read
        self._plain_runs = 0  # those with text that is not bold
        self._begun = False
        self._lists = OdfLists(styles)
        self._counts: dict[int, int] = {}  # of the list that is being read
        self._labels: dict[Element, str] = {}  # of the paragraphs that open a list's items

    def blocks(self, container: Element, depth: int = 0, list_style: str | None = None) -> Iterator[Block]:
        for element in container:
            if self.hides(element):
                continue
            if element.tag in (TEXT + "p", TEXT + "h"):
                frames: list[Element] = []
                block = self._paragraph(element, frames, depth)
                yield from [block] if block else []
                yield from self._new_notes(depth)
                yield from (block for frame in frames for block in self.frame(frame))
            elif element.tag == TEXT + "list":
                yield from self._list(element, depth + 1, element.get(TEXT + "style-name", list_style))
            elif element.tag == TABLE + "table":
                yield from self._table(element)
                yield from self._new_notes(0)
            elif element.tag not in _SKIPPED_TAGS:
                yield from self.blocks(element, depth, list_style)

    def frame(self, frame: Element) -> Iterator[Block]:
        """The text of a shape, or a picture's description. A picture above all text is a logo."""
        yield from self.blocks(frame)
        self.pictures += picture(frame, self._styles) if self._begun else []
        if self._begun and (text := symbols.picture_text(description(frame), in_text=bool(self._nesting))):
            yield Block(kind="paragraph", text=text)

    def hides(self, element: Element) -> bool:
        """Whether its author hid this section, paragraph, span or shape. If so it is counted."""
        family = "text" if element.tag == TEXT + "span" else "paragraph"
        display = element.get(TEXT + "display")
        if element.tag in (TEXT + "span", TEXT + "p", TEXT + "h"):
            display = self._styles.get(family, element.get(TEXT + "style-name"), TEXT + "display")
            if element.find(f"{TEXT}hidden-paragraph[@{TEXT}is-hidden='true']") is not None:
                display = "none"
        is_shape = any(element.get(name) in ("none", "printer") for name in _SHAPE_DISPLAY)
        by_condition = display == "condition" and element.get(TEXT + "is-hidden") != "false"
        if not (is_shape or by_condition or display == "none" or element.tag == TEXT + "hidden-text"):
            return False
        content = "".join(element.itertext()).strip() or element.get(TEXT + "string-value")
        self.hidden.others["shapes" if is_shape else "pieces of text"] += bool(content)
        return True

    def grid(self, table: Element) -> merged_cells.Grid:
        """Lays out the visible cells. Trailing empty rows and columns, which repeat a million times, are left out."""
        grid: merged_cells.Grid = []
        merged: dict[int, tuple[Value, int]] = {}  # by column, with the number of the first row below it
        number, hidden_columns = 0, self._hidden_columns(table)
        defaults = dict(enumerate(self._default_styles(table)))
        for row, shown in self._rows_or_columns(table, "row"):
            values: list[Value] = []
            column = 0
            for cell in row.iterchildren(TABLE + "table-cell", TABLE + "covered-table-cell"):
                count = _repeat_count(cell, "columns-repeated")
                if cell.tag == TABLE + "covered-table-cell":
                    covers = (merged.get(at, (EMPTY, 0)) for at in range(column, column + count))
                    found = [value if number < end else EMPTY for value, end in covers]
                elif (value := self._cell(cell, defaults.get(column))).text:
                    found = [value, *(replace(value) for _ in range(count - 1))]
                    span = (value, number + _repeat_count(cell, "rows-spanned"))
                    merged |= dict.fromkeys(range(column, column + _repeat_count(cell, "columns-spanned")), span)
                elif value is STRUCK:
                    found = [value]
                else:
                    found = []
                    self.hidden.others["cells"] += bool(cell.get(OFFICE + "value") or cell.get(OFFICE + "string-value"))
                if any(value.text or value is STRUCK for value in found):
                    values += [EMPTY] * (column - len(values)) + found
                column += count
            count = _repeat_count(row, "rows-repeated")
            self._cells += len(values) * count
            limits.check(self._cells, limits.CELLS, "cells or more")
            if shown and hidden_columns:
                self.hidden.columns.update(at for at, value in enumerate(values) if value.text and at in hidden_columns)
                values = [value for at, value in enumerate(values) if at not in hidden_columns]
            if shown:
                grid += [values.copy() for _ in range(count if values else 1)]
            elif values:
                self.hidden.rows.update(range(number, number + count))
            number += count
        return grid

    def _hidden_columns(self, table: Element) -> set[int]:
        found, start = set[int](), 0
        for column, shown in self._rows_or_columns(table, "column"):
            end = min(start + _repeat_count(column, "columns-repeated"), 2**14)
            found.update(() if shown else range(start, end))
            start = end
        return found

    def _rows_or_columns(self, parent: Element, kind: str, shown: bool = True) -> Iterator[tuple[Element, bool]]:
        """The rows or the columns, each with whether it shows. A filter or a collapsed group hides one too."""
        groups = (f"{TABLE}table-header-{kind}s", f"{TABLE}table-{kind}s", f"{TABLE}table-{kind}-group")
        for element in parent.iterchildren(f"{TABLE}table-{kind}", *groups):
            if element.tag in groups:
                yield from self._rows_or_columns(element, kind, shown and element.get(TABLE + "display") != "false")
                continue
            size = points(self._styles.get(f"table-{kind}", element.get(TABLE + "style-name"), _SIZES[kind]))
            # Outside sheets, a table's rows grow with their text.
            shrunk = self._sheet and size is not None and size < _MIN_POINTS
            yield element, shown and not shrunk and element.get(TABLE + "visibility", "visible") == "visible"

    def _cell(self, cell: Element, default_style: str | None) -> Value:
        day = cell.get(OFFICE + "date-value", "")
        if not len(cell):  # some programs write a date's value without its text
            return plain(day[:10])
        style, struck, plain_runs = cell.get(TABLE + "style-name", default_style), self.struck, self._plain_runs
        line = self._styles.get("table-cell", style, STYLE + "text-line-through-style")
        bold = self._styles.get("table-cell", style, FO + "font-weight") == "bold"
        outer, self._cell_look = self._cell_look, _Look(bold=bold, struck=line not in (None, "none"))
        value = self._value(cell)
        self._cell_look = outer
        if not value.text:
            return STRUCK if self.struck > struck else EMPTY
        text = _whole_date(value.text, day) or value.text
        kind = Bold if self._plain_runs == plain_runs else Value
        return kind(text=text, links=value.links if text == value.text else ())

    def _default_styles(self, table: Element) -> list[str | None]:
        """By column, the style of the cells that name none."""
        styles: list[str | None] = []
        for column, _ in self._rows_or_columns(table, "column"):
            count = min(_repeat_count(column, "columns-repeated"), 2**14 - len(styles))
            styles += [column.get(TABLE + "default-cell-style-name")] * count
        return styles

    def _value(self, container: Element) -> Value:
        self._nesting += 1
        value = join_blocks(self.blocks(container), mark="" if self._sheet else ",")
        self._nesting -= 1
        return value

    def _table(self, table: Element) -> Iterator[Block]:
        cells = [row.findall(TABLE + "table-cell") for row, _ in self._rows_or_columns(table, "row")]
        if self._margin or len(cells) == 1 or all(len(row) == 1 for row in cells):
            # Such a table only frames ordinary text, and has no headers.
            yield from (block for row in cells for cell in row for block in self.blocks(cell))
        else:
            marked = len(table.findall(f"{TABLE}table-header-rows/{TABLE}table-row"))
            yield from merged_cells.blocks(self.grid(table), header_rows=marked if 0 < marked < len(cells) else None)

    def _list(self, element: Element, depth: int, style: str | None) -> Iterator[Block]:
        counts = self._lists.open(element) if depth == 1 else self._counts
        for item in element:
            self._counts = counts
            if item.tag == TEXT + "list-item":
                item[:] = [child for child in item if child.tag not in (TEXT + "soft-page-break", TEXT + "number")]
                # An item that only wraps a deeper list has no number.
                if len(item) and item[0].tag in (TEXT + "p", TEXT + "h"):
                    self._labels[item[0]] = self._lists.item(item, style, depth, counts)
            yield from self.blocks(item, depth, style)

    def _paragraph(self, element: Element, frames: list[Element], depth: int) -> Block | None:
        label = self._labels.pop(element, None)
        if element.tag == TEXT + "h" and not depth:
            label = self._lists.heading(element, int(element.get(TEXT + "outline-level") or 1))
        runs = list(self._runs(element, "paragraph", self._cell_look, frames))
        self._plain_runs += sum(not bold for text, _, bold in runs if text.strip())
        text, links = join_runs((text, url) for text, url, _ in runs)
        if not text and not (label and self._nesting):  # a table's first column may hold nothing but numbers
            return None
        self._begun = True
        style = self._styles.name(element.get(TEXT + "style-name")).lower()
        if style == "title" and self._titled and self.title is None and not self._nesting:
            self.title = text
            return None
        named = re.fullmatch(r"heading ([1-9])", style)
        if named or element.tag == TEXT + "h":
            rank = int(element.get(TEXT + "outline-level") or (named[1] if named else 1))
            return labelled(Block(kind="heading", text=text, level=max(rank, 1), links=links), label or "")
        if label is not None:
            return labelled(Block(kind="item", text=text, level=depth, links=links), label)
        if style in ("caption", "table") and not self._nesting:
            return Block(kind="caption", text=text, links=links)
        block = Block(kind="paragraph", text=text, level=depth, links=links)
        if not depth and not self._nesting and could_be_heading(text) and all(b for t, _, b in runs if t.strip()):
            self.bold.add(block)
        return block

    def _runs(self, parent: Element, family: str, outer: _Look, frames: list[Element]) -> Iterator[_Run]:
        look = self._look(parent, family, outer)
        yield self._run(parent.text, look)
        for element in parent:
            if self.hides(element):
                pass
            elif element.tag in _SPACES:
                yield " ", look.url, look.bold
            elif element.tag == TEXT + "note":
                if not look.struck:
                    self._notes += element.findall(TEXT + "note-body")
                    yield f"[{len(self._notes)}]", None, look.bold
            elif self._margin and element.tag in (TEXT + "page-number", TEXT + "page-count"):
                yield PAGE_NUMBER, None, look.bold
            elif mark := _checkbox(element) or symbols.icon(description(element)):
                yield mark, None, look.bold
            elif element.tag.startswith(DRAW):
                frames.append(element)
            elif element.tag not in _SKIPPED_TAGS:
                yield from self._runs(element, "text", look, frames)
            yield self._run(element.tail, look)

    def _look(self, element: Element, family: str, outer: _Look) -> _Look:
        weight, line, position, font = (
            self._styles.get(family, element.get(TEXT + "style-name"), attribute) for attribute in _LOOK_ATTRIBUTES
        )
        return _Look(
            url=element.get(HREF) or outer.url,
            bold=outer.bold if weight is None else weight == "bold",
            struck=outer.struck if line is None else line != "none",
            raised=outer.raised if position is None else bool(re.match(r"super|[1-9]", position)),
            font=font or outer.font,
        )

    def _run(self, content: str | None, look: _Look) -> _Run:
        text = symbols.in_font(content or "", look.font)
        # Struck-out text was withdrawn; without its line it would read as true.
        if look.struck:
            self.struck += bool(text.strip())
            return "", None, look.bold
        return symbols.raised(text) if look.raised else text, look.url, look.bold

    def _new_notes(self, depth: int) -> Iterator[Block]:
        while not self._nesting and self._notes_read < len(self._notes):
            self._notes_read += 1
            if (value := self._value(self._notes[self._notes_read - 1])).text:
                yield note(self._notes_read, value, depth)


def _checkbox(element: Element) -> str:
    """The box that a content control, a form's control or a field from Word shows, or ""."""
    if element.get(LOEXT + "checkbox") == "true":
        checked = element.get(LOEXT + "checked") == "true"
    elif element.get(_FIELD + "type", "").endswith("FORMCHECKBOX"):
        checked = any(part.get(_FIELD + "value") == "true" for part in element)
    elif element.tag == DRAW + "control":
        controls = element.getroottree().iter(_FORM + "checkbox", _FORM + "radio")
        box = next((box for box in controls if box.get(_FORM + "id") == element.get(DRAW + "control")), None)
        if box is None:
            return ""
        checked = box.get(_FORM + "current-state") == "checked" or box.get(_FORM + "current-selected") == "true"
        return f"{symbols.CHECKED if checked else symbols.UNCHECKED} {box.get(_FORM + 'label', '')} "
    else:
        return ""
    return symbols.CHECKED if checked else symbols.UNCHECKED


def _repeat_count(element: Element, name: str) -> int:
    count = max(int(element.get(f"{TABLE}number-{name}", 1)), 1)
    return min(count, 2**14) if name.startswith("columns") else count  # no sheet is wider


def _whole_date(shown: str, stored: str) -> str:
    """The date in ISO order, if the cell shows its day, month and year. Otherwise it must stay as it is shown."""
    if not re.match(r"\d{4}-", stored):
        return ""
    moment, day = datetime.fromisoformat(stored), re.sub(r"\d+(?::\d+)+", "", shown)
    numbers = [int(number) for number in re.findall(r"\d+", day)]
    # Of two numbers, neither may be the month: 03/26 has no year.
    is_whole = len(numbers) == 3 or (len(numbers) == 2 and moment.month not in numbers)
    has_parts = moment.day in numbers and {moment.year, moment.year % 100} & {*numbers}
    return display(moment if ":" in shown else moment.date(), "") if is_whole and has_parts else ""
