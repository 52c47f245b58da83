import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from parsers.office.excel.cell_values import display
from parsers.office.excel.xlsx_file import parse
from schema.errors import UnreadableError

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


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


def with_shared_string(data, runs):
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    data = edited(data, b"</Types>", b'<Override PartName="/xl/s.xml" ContentType="%b"/></Types>' % kind)
    link = f'<Relationship Id="s" Type="{REL_NS}/sharedStrings" Target="s.xml"/><Relationship '
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            count = int(name == "xl/_rels/workbook.xml.rels")
            target.writestr(name, source.read(name).replace(b"<Relationship ", link.encode(), count))
        target.writestr("xl/s.xml", f'<sst xmlns="{SHEET_MAIN_NS}"><si>{runs.decode()}</si></sst>')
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
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (1200, "#,##0\\ [$€-407]", "1,200 €"),
        (2134, "00000", "02134"),
        (2500000, '0.0,,"M"', "2.5M"),
        (1234567, "#,##0,", "1,235"),
        (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1.5K"),
        (-15, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "-15"),
        (-12, "0;[Red]0", "-12"),
        (-12, "+0;-0", "-12"),
        (-0.001, "0.00", "0.00"),
        (-12, ACCOUNTING, "$(12.00)"),
        (0, ACCOUNTING, "$-"),
        (0, '0;-0;"nil"', "nil"),
        (1.5, "0.##", "1.5"),
        (42, '"INV-"00000', "INV-00042"),
        (1234567, "000-00-0000", "001-23-4567"),
        (5551234567, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(555) 123-4567"),
        (12, 'General" kg; net"', "12 kg; net"),
        (12345.6, "0.00E+00", "12345.6"),
        (7, "@", "7"),
        ("a7", '"ID-"@', "ID-a7"),
        (2.26, "# ?/4", "2 1/4"),
        (1.5, "?/?", "3/2"),
        (datetime.fromisoformat("2026-03-02 09:05"), "m/d/yy", "2026-03-02"),
        (datetime.fromisoformat("2026-03-02 09:05"), "m/d/yy h:mm", "2026-03-02 09:05"),
        (datetime.fromisoformat("2026-03-02 14:05"), "h:mm AM/PM", "2:05 PM"),
        (date(2026, 3, 2), "d-mmm", "2 March"),
        (date(2026, 3, 2), "[$-409]mm/dd;@", "2 March"),
        (date(2026, 3, 2), "mmm-yy", "March 2026"),
        (date(2026, 3, 2), "dddd", "Monday"),
        (date(2026, 3, 2), '"FY"yy', "FY26"),
        (date(2026, 3, 2), 'm"月"d"日"', "3月2日"),
        (time(0, 4, 5), "mm:ss", "04:05"),
        (timedelta(minutes=95, seconds=3), "[mm]:ss", "95:03"),
        (0.5, "# ?/?", "1/2"),
        (True, "General", "TRUE"),
        (time(9, 30), "h:mm", "09:30"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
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


def test_a_negative_amount_has_its_own_word() -> None:
    assert [display(value, '0 "Dr";0 "Cr"') for value in (40, -40)] == ["40 Dr", "40 Cr"]


@pytest.mark.parametrize("shared", [False, True])
def test_struck_text_and_comments_stay_out_and_are_counted(shared):
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    changed = CellRichText(TextBlock(InlineFont(strike=True), "$25"), " $40")
    for row in (["Item", "Limit"], ["Taxi", changed], ["Minibar", 15], ["Hotel", 185]):
        sheet.append(row)
    sheet["A3"].font = sheet["B3"].font = Font(strike=True)
    sheet["B4"].comment = Comment("Should be 200", "Ann")
    workbook.save(stream := io.BytesIO())
    data = stream.getvalue()
    if shared:  # as Excel saves it
        runs = b'<r><rPr><strike/></rPr><t>$25</t></r><r><rPr/><t xml:space="preserve"> $40</t></r>'
        with zipfile.ZipFile(stream) as package:
            cell = re.search(rb'<c r="B2".*?</c>', package.read("xl/worksheets/sheet1.xml"))[0]
        data = edited(data, cell, b'<c r="B2" t="s"><v>0</v></c>')
        data = with_shared_string(data, runs)
    document = parse(data)
    assert [block.text for block in document.blocks] == ["Item: Taxi; Limit: $40", "Item: Hotel; Limit: 185"]
    assert document.omissions == ("comments left out: 1", "pieces of struck-out text left out: 3")
