import io
import zipfile
from datetime import date, time, timedelta

import pytest
from openpyxl import Workbook

from parsers.office.excel.cell_values import display
from parsers.office.excel.xlsx_file import parse
from schema.errors import UnreadableError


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
        ("Sheet1", "heading", "Sheet1"),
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


def test_what_is_left_out_is_counted() -> None:
    document = parse(make(Sheet1=[["Oslo", "=2*3"]], Hidden=[["Pay"]]))
    assert document.omissions == (
        "sheet 2 is hidden",
        "formulas with no saved result: 1; open the file and save it again",
    )


def test_merged_cells_links_and_a_far_cell() -> None:
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    for row in (["Rates"], ["City", 2025], [None, "Q1", "Q2"], ["Oslo", 1, 2], [None, 3, 4]):
        sheet.append(row)
    for merge in ("A1:C1", "A2:A3", "B2:C2", "A4:A5"):
        sheet.merge_cells(merge)
    sheet["B4"].hyperlink, sheet["XFD1048576"] = "https://a.example", "Stray"
    workbook.save(stream := io.BytesIO())
    blocks = parse(stream.getvalue()).blocks
    rows = ["City: Oslo; 2025 Q1: 1; 2025 Q2: 2", "City: Oslo; 2025 Q1: 3; 2025 Q2: 4"]
    assert [block.text for block in blocks] == ["Rates", *rows, "Stray"]
    assert [link.url for link in blocks[1].links] == ["https://a.example"]


def test_entities_are_never_expanded() -> None:
    data = edited(make(Sheet1=[["Oslo"]]), b"<worksheet ", b'<!DOCTYPE a [<!ENTITY e "x">]><worksheet ')
    with pytest.raises(UnreadableError, match="entities"):
        parse(data)


def test_a_strict_template_with_macros() -> None:
    data = edited(
        make(Sheet1=[["Oslo"]]),
        b"openxmlformats-officedocument.spreadsheetml.sheet.main",
        b"ms-excel.template.macroEnabled.main",
    )
    for area in (b"officeDocument", b"spreadsheetml"):
        data = edited(data, b"schemas.openxmlformats.org/%b/2006" % area, b"purl.oclc.org/ooxml/" + area)
    assert parse(data).blocks[0].text == "Oslo"


@pytest.mark.parametrize("negative", ['0 "Cr"', '[Red]\\-0 "Cr"', '\\(0 "Cr"\\)_-'])
def test_a_negative_amount_has_its_own_word(negative: str) -> None:
    assert [display(value, f'0 "Dr";{negative}') for value in (40, -40)] == ["40 Dr", "-40 Cr"]
