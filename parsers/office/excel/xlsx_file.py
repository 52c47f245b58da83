"""Excel workbooks: the visible cells and text boxes of every visible sheet, with formulas as last calculated."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

# The public streaming reader drops merged cells and links, and the other one takes several times the memory.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from parsers import limits
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.office import drawings
from parsers.office.excel.cell_values import display
from parsers.office.excel.hidden_cells import Visibility
from parsers.office.zip_container import Package, opened
from parsers.tables import find_tables
from parsers.tables.merged_cells import Grid
from parsers.tables.rows import EMPTY, Bold, Value, check_size
from schema.documents import Block, Document, Hyperlink

_TEXT_TAG = f"{{{SHEET_MAIN_NS}}}t"
_BLANK_FORMAT = re.compile(r'(?:""|\s)*(?:;(?:""|\s)*){2,3}')  # ";;;", which shows nothing
_Cells = dict[int, dict[int, Value]]  # by row, then column


def parse(data: bytes) -> Document:
    sheets = []
    notes: list[str] = []
    counts: Counter[str] = Counter()
    # openpyxl warns about each feature that it would lose on saving, and nothing is saved here.
    with opened(data, ".xlsx") as (package, stream), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            for sheet in workbook.worksheets:
                number, hidden = workbook.sheetnames.index(sheet.title) + 1, HiddenContent()
                if sheet.sheet_state == "visible":
                    sheets.append(_sheet(sheet, package, counts, hidden))
                    notes += hidden.notes(f"on sheet {number}")
                else:
                    notes.append(f"sheet {number} is hidden")
    unsaved = f"formulas with no saved result: {counts['unsaved']:,}; open the file and save it again"
    document = Document(blocks=tuple(find_tables.named(sheets)), omissions=(unsaved,) if counts["unsaved"] else ())
    return with_hidden_notes(document, notes)


class _Parser(WorkSheetParser):
    unsaved = 0
    sheet_format = None  # set only if the sheet states one

    def parse_cell(self, element: Any) -> Any:
        # openpyxl builds a tree of objects for each inline string, which is slow. Most are one plain run.
        plain = element.get("t") == "inlineStr" and len(element) == 1 and len(element[0]) == 1
        text = element[0][0].text if plain and element[0][0].tag == _TEXT_TAG else None
        if text:
            element.remove(element[0])
        cell = super().parse_cell(element)
        cell["value"] = text or cell["value"]
        # Programs that write formulas without calculating them leave no result. One of "" has the type "str".
        if cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            self.unsaved += 1
        return cell


def _sheet(sheet: Any, package: Package, counts: Counter[str], hidden: HiddenContent) -> tuple[str, list[Block]]:
    name, book, part = " ".join(sheet.title.split()), sheet.parent, sheet._worksheet_path
    cells: _Cells = {}
    styles: dict[int, tuple[str, type[Value]]] = {}
    with sheet._get_source() as source:
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser: Any = _Parser(source, sheet._shared_strings, data_only=True, epoch=book.epoch, **formats)
        for number, row in parser.parse():
            for cell in row:
                if (content := cell["value"]) is None:
                    continue
                if (style := cell["style_id"] or 0) not in styles:
                    styles[style] = _style(sheet, style)
                number_format, kind = styles[style]
                if _BLANK_FORMAT.fullmatch(number_format) and (
                    number_format.count(";") == 3 or not isinstance(content, str)
                ):
                    hidden.others["cells"] += 1
                elif text := display(unescape(content) if isinstance(content, str) else content, number_format):
                    cells.setdefault(number, {})[cell["column"]] = kind(text=text)
            counts["cells"] += len(cells.get(number, ()))
            limits.check(counts["cells"], limits.CELLS, "cells or more")
    counts["unsaved"] += parser.unsaved

    relations = package.relations(part)
    for link in parser.hyperlinks.hyperlink:
        column, number, _, _ = range_boundaries(link.ref)
        if link.id in relations and column and number and (value := cells.get(number, {}).get(column)):
            span = Hyperlink(start=0, end=len(value.text), url=relations[link.id].target)
            cells[number][column] = replace(value, links=(span,))
    merges = [merge.bounds for merge in parser.merged_cells.mergeCell] if parser.merged_cells else []
    visibility = Visibility(parser.row_dimensions, parser.column_dimensions, parser.sheet_format)
    blocks = find_tables.blocks(_grid(cells, merges, visibility, hidden), sheet=name)
    for drawing in package.related(part, "drawing"):
        shown = visibility.without_hidden_shapes(package.xml(drawing), hidden)
        blocks += [Block(kind="paragraph", text=line, sheet=name) for line in drawings.lines(shown)]
    return name, blocks


def _style(sheet: Any, style: int) -> tuple[str, type[Value]]:
    cell = ReadOnlyCell(sheet, 1, 1, None, style_id=style)
    try:
        return cell.number_format or "", Bold if cell.font.b else Value
    except IndexError:  # some exporters refer to styles that they never wrote
        return "", Value


def _grid(
    cells: _Cells, merges: list[tuple[int, int, int, int]], visibility: Visibility, hidden: HiddenContent
) -> Grid:
    """The cells in use, with each run of empty rows or columns cut to one: a stray cell may lie a million rows down."""
    merges = visibility.remove_hidden(cells, merges, hidden)
    numbers, columns = sorted(cells), sorted({column for row in cells.values() for column in row})
    check_size(len(numbers), len(columns))
    for left, top, right, bottom in merges:
        if value := cells.get(top, {}).get(left):
            covered = dict.fromkeys(columns[bisect_left(columns, left) : bisect_right(columns, right)], value)
            for number in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                cells[number].update(covered)
    # What is hidden leaves no gap, which would part one table into two.
    spaced = sorted({*columns, *map(visibility.next_column, columns[:-1])})
    grid: Grid = []
    for number in numbers:
        row = cells.pop(number)
        grid.append([row.get(column, EMPTY) for column in spaced])
        if visibility.next_row(number) not in cells:
            grid.append([])
    return grid
