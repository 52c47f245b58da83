"""Excel workbooks: the rows of every visible sheet, with formulas as last calculated."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl

from connectors.parsers.office import opened
from connectors.parsers.rows import table
from connectors.parsers.sheet_values import display
from schema.documents import Block, Document

_DEFAULT_NAME = re.compile(
    r"(sheet|worksheet|tabelle|tabellenblatt|feuil|feuille |hoja|foglio|planilha|folha|blad|ark|arkusz"
    r"|лист|シート|工作表) ?\d*( \(\d+\))?",
    re.IGNORECASE,
)


def parse(data: bytes) -> Document:
    blocks: list[Block] = []
    # openpyxl warns about each feature that it would lose on saving, and nothing is saved here.
    with opened(data, ".xlsx") as stream, warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(workbook):
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible":
                    blocks += _sheet(sheet)
    return Document(blocks=tuple(blocks))


def _sheet(sheet: Any) -> list[Block]:
    name = " ".join(sheet.title.split())
    blocks = table(list(_rows(sheet)), sheet=name)
    if blocks and name and not _DEFAULT_NAME.fullmatch(name):
        return [Block(kind="heading", text=name, level=1, sheet=name), *blocks]
    return blocks


def _rows(sheet: Any) -> Iterator[list[str]]:
    # Exporters state wrong sizes, which would cut the sheet short or pad it to a million rows.
    sheet.reset_dimensions()
    for row in sheet.iter_rows():
        values = ["" if cell.value is None else display(cell.value, cell.number_format or "") for cell in row]
        while values and not values[-1]:
            values.pop()
        yield values
