"""Excel workbooks: the visible cells and text boxes of every visible sheet, with formulas as last calculated."""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from typing import Any, NamedTuple

import openpyxl
from lxml import etree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

# The public streaming reader drops merged cells and links, and the other one takes several times the memory.
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from parsers import limits
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.left_out import LeftOut, Part, with_left_out
from parsers.office import drawings
from parsers.office.excel import rich_text
from parsers.office.excel.cell_values import display
from parsers.office.excel.hidden_cells import Visibility
from parsers.office.zip_container import Package, opened
from parsers.tables import find_tables
from parsers.tables.rows import EMPTY, STRUCK, Bold, Grid, Value, check_size
from schema.documents import Block, Document, Hyperlink

_TEXT_TAG = f"{{{SHEET_MAIN_NS}}}t"
_Cells = dict[int, dict[int, Value]]  # by row, then column


class _Look(NamedTuple):
    number_format: str = ""
    kind: type[Value] = Value
    struck: bool = False
    indent: float = 0


def parse(data: bytes) -> Document:
    sheets = []
    notes: list[str] = []
    counts: Counter[str] = Counter()
    left_out = LeftOut()
    # openpyxl warns about each feature that it would lose on saving, and nothing is saved here.
    with opened(data, ".xlsx") as (package, stream), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            _keep_runs(workbook, package)
            for sheet in workbook.worksheets:
                number, hidden = workbook.sheetnames.index(sheet.title) + 1, HiddenContent()
                if sheet.sheet_state == "visible":
                    sheets.append(_sheet(sheet, package, counts, hidden, left_out))
                    notes += hidden.notes(f"on sheet {number}")
                else:
                    notes.append(f"sheet {number} is hidden")
    unsaved = f"formulas with no saved result: {counts['unsaved']:,}; open the file and save it again"
    document = Document(blocks=tuple(find_tables.named(sheets)), omissions=(unsaved,) if counts["unsaved"] else ())
    return with_left_out(with_hidden_notes(document, notes), left_out)


def _keep_runs(workbook: Any, package: Package) -> None:
    """Reads the shared strings again with their runs, if anything in the workbook is struck out."""
    for part in (
        package.related(package.related("", "officeDocument")[0], "sharedStrings") if workbook.worksheets else ()
    ):
        content = package.read(part) or b""
        if b"strike" in content or any(font.strike for font in workbook._fonts):
            strings = workbook.worksheets[0]._shared_strings
            for index, (_, string) in enumerate(etree.iterparse(BytesIO(content), tag="{*}si", resolve_entities=False)):
                strings[index] = rich_text.read(string) or strings[index]
                string.clear()


class _Parser(WorkSheetParser):
    unsaved = 0
    sheet_format = None  # set only if the sheet states one

    def parse_cell(self, element: Any) -> Any:
        # openpyxl builds a tree of objects for each inline string, which is slow. Most are one plain run.
        plain = element.get("t") == "inlineStr" and len(element) == 1 and len(element[0]) == 1
        text = element[0][0].text if plain and element[0][0].tag == _TEXT_TAG else None
        if text:
            element.remove(element[0])
        elif element.get("t") == "inlineStr" and len(element):
            text = rich_text.read(element[-1])
        cell = super().parse_cell(element)
        cell["value"] = text or cell["value"]
        # Programs that write formulas without calculating them leave no result. One of "" has the type "str".
        if cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            self.unsaved += 1
        return cell


def _sheet(
    sheet: Any, package: Package, counts: Counter[str], hidden: HiddenContent, left_out: LeftOut
) -> tuple[str, list[Block]]:
    name, book, part = " ".join(sheet.title.split()), sheet.parent, sheet._worksheet_path
    cells: _Cells = {}
    styles: dict[int, _Look] = {}
    struck: list[tuple[int, int]] = []
    with sheet._get_source() as source:
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser: Any = _Parser(source, sheet._shared_strings, data_only=True, epoch=book.epoch, **formats)
        for number, row in parser.parse():
            for cell in row:
                if (content := cell["value"]) is None:
                    continue
                if (style := cell["style_id"] or 0) not in styles:
                    styles[style] = _style(sheet, style)
                look = styles[style]
                content, withdrawn = rich_text.in_force(content, struck=look.struck)
                left_out[Part.STRUCK] += withdrawn
                if text := display(unescape(content) if isinstance(content, str) else content, look.number_format):
                    indent = look.indent + (len(content) - len(content.lstrip()) if isinstance(content, str) else 0)
                    cells.setdefault(number, {})[cell["column"]] = look.kind(text=text, indent=indent)
                elif withdrawn:
                    struck.append((number, cell["column"]))
                elif content and str(content).strip():  # a format such as ";;;" shows nothing
                    hidden.others["cells"] += 1
            counts["cells"] += len(cells.get(number, ()))
            limits.check(counts["cells"], limits.CELLS, "cells or more")
    counts["unsaved"] += parser.unsaved

    # Excel saves each thread of comments as one note too.
    left_out[Part.COMMENT] += sum(
        len(package.xml(name).findall(".//{*}comment")) for name in package.related(part, "comments")
    )

    relations = package.relations(part)
    for link in parser.hyperlinks.hyperlink:
        column, number, _, _ = range_boundaries(link.ref)
        if link.id in relations and column and number and (value := cells.get(number, {}).get(column)):
            span = Hyperlink(start=0, end=len(value.text), url=relations[link.id].target)
            cells[number][column] = replace(value, links=(span,))
    for number, column in struck:
        cells.get(number, {}).setdefault(column, STRUCK)
    merges = [merge.bounds for merge in parser.merged_cells.mergeCell] if parser.merged_cells else []
    visibility = Visibility(parser.row_dimensions, parser.column_dimensions, parser.sheet_format)
    blocks = find_tables.blocks(_grid(cells, merges, visibility, hidden), sheet=name)
    for drawing in package.related(part, "drawing"):
        shown = visibility.without_hidden_shapes(package.xml(drawing), hidden)
        blocks += [Block(kind="paragraph", text=line, sheet=name) for line in drawings.lines(shown)]
    return name, blocks


def _style(sheet: Any, style: int) -> _Look:
    cell = ReadOnlyCell(sheet, 1, 1, None, style_id=style)
    try:
        return _Look(
            cell.number_format or "", Bold if cell.font.b else Value, bool(cell.font.strike), cell.alignment.indent
        )
    except IndexError:  # some exporters refer to styles that they never wrote
        return _Look()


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
