import io
import zipfile
from datetime import date, time, timedelta

import pytest
from openpyxl import Workbook

from connectors.parsers.sheet_values import display
from connectors.parsers.sheets import parse


def make(**sheets: list[list[object]]) -> bytes:
    workbook = Workbook()
    workbook.remove(workbook.worksheets[0])
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def edited(data: bytes, old: bytes, new: bytes) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(stream, "w") as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return stream.getvalue()


def test_visible_sheets_under_their_own_names() -> None:
    rows: list[list[object]] = [["Site", "Opens"], ["Oslo", date(2026, 3, 2)]]
    blocks = parse(make(Sheet1=rows, Hidden=rows, Empty=[], Pilots=rows)).blocks
    assert [(block.sheet, block.kind, block.text) for block in blocks] == [
        ("Sheet1", "row", "Site: Oslo; Opens: 2026-03-02"),
        ("Pilots", "heading", "Pilots"),
        ("Pilots", "row", "Site: Oslo; Opens: 2026-03-02"),
    ]


def test_a_formula_reads_as_its_saved_result() -> None:
    data = edited(make(Sheet1=[["Site", "Robots"], ["Oslo", "=2*3"]]), b"</f><v></v>", b"</f><v>6</v>")
    assert parse(data).blocks[0].text == "Site: Oslo; Robots: 6"


def test_a_wrong_stated_size_loses_nothing() -> None:
    data = edited(make(Sheet1=[["Site", "Robots"], ["Oslo", 6]]), b'ref="A1:B2"', b'ref="A1:A1"')
    assert parse(data).blocks[0].text == "Site: Oslo; Robots: 6"


def test_unsupported_features_raise_no_warning() -> None:
    extension = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    assert parse(edited(make(Sheet1=[["Oslo"]]), b"</worksheet>", extension)).blocks


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (12.0, "General", "12"),
        (0.125, "0.0%", "12.5%"),
        (0.125, "0%", "13%"),
        (5, '0"%"', "5%"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$1,234.50"),
        (1200, "#,##0\\ [$€-407]", "1,200 €"),
        (2134, "00000", "02134"),
        (2500000, '0.0,,"M"', "2500000"),
        (0.5, "# ?/?", "0.5"),
        (True, "General", "TRUE"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=37.5), "[h]:mm", "37:30:00"),
    ],
)
def test_values_read_as_shown(value: object, number_format: str, shown: str) -> None:
    assert display(value, number_format) == shown
