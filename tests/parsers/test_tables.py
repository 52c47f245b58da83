"""A row is complete when it is read alone: with its caption, headers, section and unit."""

import csv
import io

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook
from pptx import Presentation

from parsers import formats, media_types
from parsers.personal_data.detection import personal_data
from parsers.redaction.documents import redact
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, plain

CAPTION, UNIT = "Table 2: Balance sheet", "(in € thousands)"
# "<" is merged with the cell to its left.
STATEMENT = [
    ["", "Group", "<", "Parent", "<"],
    ["", "2025", "2024", "2025", "2024"],
    ["Current assets", "", "", "", ""],
    ["Cash", "1,200", "900", "40", "30"],
    ["Other", "5", "6", "7", "8"],
    ["Total current assets", "1,205", "906", "47", "38"],
    ["Goodwill", "70", "70", "1", "1"],
    ["Liabilities", "", "", "", ""],
    ["Other", "(15)", "(16)", "(17)", "(18)"],
]


def unmerged(rows):
    return [["" if text == "<" else text for text in row] for row in rows]


def spans(row):
    return [(text, 1 + (row[at + 1 : at + 2] == ["<"])) for at, text in enumerate(row) if text != "<"]


def saved(file):
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def fill(table, rows):
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            if text == "<":
                table.cell(y, x - 1).merge(table.cell(y, x))
            else:
                table.cell(y, x).text = text


def as_word(lines, rows):
    file = docx.Document()
    for line in lines:
        file.add_paragraph(line)
    fill(file.add_table(len(rows), len(rows[0])), rows)
    return media_types.WORD, saved(file)


def as_slides(lines, rows):
    file = Presentation()
    shapes = file.slides.add_slide(file.slide_layouts[6]).shapes
    shapes.add_textbox(0, 0, 5_000_000, 500_000).text_frame.text = "\n".join(lines)
    fill(shapes.add_table(len(rows), len(rows[0]), 0, 900_000, 5_000_000, 3_000_000).table, rows)
    return media_types.SLIDES, saved(file)


def as_workbook(lines, rows):
    file = Workbook()
    sheet = file.worksheets[0]
    for row in [*([line] for line in lines), *rows]:
        sheet.append([text or None for text in row])
    for cell in [cell for row in sheet.rows for cell in row if cell.value == "<"]:
        sheet.merge_cells(None, cell.row, cell.column - 1, cell.row, cell.column)
    return media_types.SHEETS, saved(file)


def as_csv(lines, rows):
    csv.writer(stream := io.StringIO()).writerows([*([line] for line in lines), *unmerged(rows)])
    return media_types.CSV, stream.getvalue().encode()


def as_html(lines, rows):
    body = "".join("<tr>" + "".join(f"<td colspan={n}>{text}" for text, n in spans(row)) for row in rows)
    return media_types.HTML, ("<html>" + "".join(f"<p>{line}</p>" for line in lines) + f"<table>{body}").encode()


def as_markdown(lines, rows):
    first, *rest = ["| " + " | ".join(row) + " |" for row in unmerged(rows)]
    return media_types.MARKDOWN, "\n".join([*(f"{x}\n" for x in lines), first, "|-" * len(rows[0]), *rest]).encode()


def as_rtf(lines, rows):
    text = r"{\rtf1\ansi " + "".join(rf"\pard {line}\par " for line in lines)
    for row in rows:
        edges = "".join(r"\clmrg" * (cell == "<") + rf"\cellx{1000 * at}" for at, cell in enumerate(row, 1))
        text += rf"\trowd{edges}" + "".join(rf"\pard\intbl {cell}\cell " for cell in unmerged([row])[0]) + r"\row "
    return media_types.RTF, f"{text}}}".replace("€", r"\'80").encode()


def as_aligned_text(lines, rows):
    table = [
        row[0].ljust(24) + "".join(text.rjust(16).ljust(22) if n > 1 else text.rjust(11) for text, n in spans(row)[1:])
        for row in rows
    ]
    return media_types.TEXT, "\n".join(["Dear all,\n", *(f"{line}\n" for line in lines), *table]).encode()


def as_mail(lines, rows):
    head = b"From: ann@a.example\nMIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n"
    return media_types.MAIL, head + as_html(lines, rows)[1]


def read(kind, data, kinds=("caption", "row")):
    data = data.encode() if isinstance(data, str) else data
    return [block.text for block in formats.parse(kind, data).blocks if block.kind in kinds]


WRITERS = [as_word, as_slides, as_workbook, as_csv, as_html, as_markdown, as_rtf, as_mail]


@pytest.mark.parametrize("write", [*WRITERS, as_aligned_text])
def test_a_figure_keeps_its_year_unit_and_line(write):
    def row(label, figures, section):
        names = ["Group 2025", "Group 2024", "Parent 2025", "Parent 2024"]
        cells = [f"{name}: {figure}" for name, figure in zip(names, figures, strict=True)]
        return "; ".join([label, *cells, *([f"Section: {section}"] if section else []), "Unit: in € thousands"])

    sections = {3: "Current assets", 4: "Current assets", 5: "Current assets", 6: "", 8: "Liabilities"}
    rows = [row(STATEMENT[at][0], STATEMENT[at][1:], section) for at, section in sections.items()]
    assert read(*write([CAPTION, UNIT], STATEMENT)) == [f"{CAPTION} · {UNIT}", *rows]


@pytest.mark.parametrize("write", WRITERS)
def test_labels_and_values_have_no_header(write):
    rows = [["Owner", "Ann Lee"], ["Department", "Finance"], ["Status", "Approved"], ["Next review", "1 May 2027"]]
    assert read(*write([], rows)) == [f"{label}: {value}" for label, value in rows]


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ("Plant,Leeds\nOpened,2019-04-01\nStaff,120\nCanteen,Yes", "Canteen: Yes"),
        ("Employee,Maria Santos\nStart date,3 March 2026\nBand,B", "Band: B"),
        ("Landlord,Brightwell Ltd\nTenant,Halden\nRent,£900", "Rent: £900"),
        ("Model,X200\nWeight,1.2 kg\nColour,Grey", "Colour: Grey"),
        ("Client,Halden,Date,1 May 2026\nSite,Oslo,Owner,Ann", "Owner: Ann"),
        ("Step,Due\nKickoff,2026-01-05\nBuild,3 months\nLaunch,Autumn", "Step: Launch; Due: Autumn"),
        ("Name,Job Title\nAnn Lee,Lead\nBob Ray,Clerk", "Name: Bob Ray; Job Title: Clerk"),
        ("Area,Q1\n2025,\nNorth,1\n2026,\nNorth,2", "Area: North; Q1: 2; Section: 2026"),
        (",Q1,Q2\nCosts:\nRent,1,2\nNet income,3,4", "Net income; Q1: 3; Q2: 4"),
        (",Q1,Q2\nRent,1,2\nTax on\nland,3,4", "Tax on land; Q1: 3; Q2: 4"),
        (",Q1,Q2\nDebt,1,2\nCommitments (Note 15)\nShares,3,4", "Shares; Q1: 3; Q2: 4"),
        ("Desks,40\nRooms,6", "Rooms: 6"),
        ("Client:,Halden,Code:,A7\nSite:,Oslo,Floor:,3", "Floor: 3"),
        ("Name,Role\nAnn,Lead\nBob,Clerk", "Name: Bob; Role: Clerk"),
        ("Perk,Amount\nGym,$50\nLeave,20 days\nTea,Free", "Perk: Tea; Amount: Free"),
        ("Line,2025\nRent,9\nPay,8", "Line: Pay; 2025: 8"),
        ("Oslo,9,5\nRome,8,4", "Rome; 8; 4"),
        ("Grade,1,2\nClerk,8,9", "Grade: Clerk; 1: 8; 2: 9"),
        ("PO-17,Open,Oslo\nPO-18,Paid,Rome", "PO-18; Paid; Rome"),
        (
            "In millions of CHF,,,2025\n,North,South,East\nSales,1,2,3",
            "Sales; North: 1; South: 2; East: 3; Period: 2025; Unit: In millions of CHF",
        ),
        (",2025,2024\n(in millions)\nSales,12,10", "Sales; 2025: 12; 2024: 10; Unit: in millions"),
        ("Tea,3.50,4.00\nCake,4.50,5.00", "Cake; 4.50; 5.00"),
        (
            "Name,Contact,,Desk,\n,Phone,Mail,City,Floor\nAnn,1,a,b,2",
            "Name: Ann; Contact Phone: 1; Contact Mail: a; Desk City: b; Desk Floor: 2",
        ),
        ("City,Plan,Plan,Spent\n,Q1,Q2,\nOslo,1,2,3", "City: Oslo; Plan Q1: 1; Plan Q2: 2; Spent: 3"),
        (",2025,2026\n,Actual,Budget\nRent,1,2", "Rent; 2025 Actual: 1; 2026 Budget: 2"),
        ("£m,2025,2024\nSales,12,10", "Sales; 2025: 12; 2024: 10; Unit: £m"),
        ("(in millions)\n,2025,2024\nSales,12,10\nMargin,5%,4%", "Margin; 2025: 5%; 2024: 4%"),
        ("Area,City,Cap\nNorth,Oslo,9\n,Bergen,8\nSouth,Rome,7\n,Bari,6", "Area: South; City: Bari; Cap: 6"),
        ("Id,City,Cap\n1,Oslo,9\n,Bergen,8\n3,Rome,7\n,Bari,6", "City: Bari; Cap: 6"),
        ("Name,Desk,Floor\nAnn,1,2\nBob,,\nEve,3,4", "Name: Eve; Desk: 3; Floor: 4"),
        ("Line,Plan,Spent\nSTAFF\nPay,9,5\nOFFICE\nRent,3,2\nTotal,12,7", "Line: Total; Plan: 12; Spent: 7"),
        (",Q1,Q2\nASSETS\nFixed:\nLand,1,2\nCurrent:\nCash,3,4", "Cash; Q1: 3; Q2: 4; Section: ASSETS › Current"),
        (",Q1,Q2\nASSETS\nFixed:\nLand,1,2\nEQUITY\nShares,3,4", "Shares; Q1: 3; Q2: 4; Section: EQUITY"),
    ],
)
def test_what_a_row_takes_from_above(content, last):
    assert read(media_types.CSV, content)[-1] == last


def test_signs_in_columns_of_their_own_rejoin_their_figures():
    page = """<table><tr><td><td colspan=7>Year ended June 30,
        <tr><td><td colspan=3>2025<td><td colspan=3>2024
        <tr><td>Sales<td>$<td>1,200<td><td><td>$<td>(900<td>)
        <tr><td>Costs<td colspan=2>(70<td>)<td><td colspan=2>60<td></table>"""
    assert read(media_types.HTML, page) == [
        "Sales; Year ended June 30, 2025: $1,200; Year ended June 30, 2024: $(900)",
        "Costs; Year ended June 30, 2025: (70); Year ended June 30, 2024: 60",
    ]


def test_a_section_in_header_cells_is_no_header():
    page = "<table><tr><th>City<th>Cap<tr><th colspan=2>Europe<tr><td>Oslo<td>9<tr><th colspan=2>Asia<tr><td>Pune<td>4"
    assert read(media_types.HTML, page) == ["City: Oslo; Cap: 9; Section: Europe", "City: Pune; Cap: 4; Section: Asia"]


def test_captions_below_stay_with_their_own_tables():
    table = "|City|Cap|\n|-|-|\n|{}|9|\n\nTable {}\n\n"
    text = table.format("Oslo", "1: Hotels") + table.format("Rome", "2: Meals") + "Table 2 shows the meals."
    assert read(media_types.MARKDOWN, text) == [
        *("Table 1: Hotels", "City: Oslo; Cap: 9"),
        *("Table 2: Meals", "City: Rome; Cap: 9"),
    ]


@pytest.mark.parametrize(
    ("above", "unit"),
    [
        ("## Sales (USD millions)", "; Unit: USD millions"),
        ("Sales were as follows (in thousands):", "; Unit: in thousands"),
        ("Sales rose to $4 million.", ""),
        ("We are trusted in millions of homes.", ""),
    ],
)
def test_a_unit_in_the_text_above(above, unit):
    text = f"# Report\n\n{above}\n\n|City|Sales|\n|-|-|\n|Oslo|9|"
    assert read(media_types.MARKDOWN, text) == [f"City: Oslo; Sales: 9{unit}"]


@pytest.mark.parametrize(("line", "expected"), [("Hotel limits", ["Hotel limits"]), ("Figure 1: Our hotels", [])])
def test_a_caption_in_words_own_style(line, expected):
    file = docx.Document()
    file.add_paragraph(line, style="Caption")
    fill(file.add_table(2, 2), [["City", "Cap"], ["Oslo", "9"]])
    assert read(media_types.WORD, saved(file)) == [*expected, "City: Oslo; Cap: 9"]


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (
            media_types.HTML,
            "<figure><table><tr><th>City<th>Cap<tr><td>Oslo<td>9</table><figcaption>Hotels</figcaption>",
        ),
        (media_types.HTML, "<table><caption>Hotels</caption><tr><td>City<td>Cap<tr><td>Oslo<td>9</table>"),
        (
            media_types.RTF,
            r"{\rtf1{\stylesheet{\s1 caption;}}\pard\s1 Hotels\par\trowd\cellx900\cellx1800"
            r"\pard\intbl City\cell Cap\cell\row\intbl Oslo\cell 9\cell\row}",
        ),
    ],
)
def test_a_caption_that_the_format_marks(kind, content):
    assert read(kind, content) == ["Hotels", "City: Oslo; Cap: 9"]


def test_bold_labels_in_rtf_make_a_form():
    rows = [[r"{\b Colour}", "Red"], [r"{\b Finish}", "Matt"]]
    assert read(*as_rtf([], rows)) == ["Colour: Red", "Finish: Matt"]


@pytest.mark.parametrize(("language", "rows"), [("", ["City: Oslo; Cap: 9"]), ("markdown", [])])
def test_a_table_in_a_code_block(language, rows):
    assert read(media_types.MARKDOWN, f"```{language}\n| City | Cap |\n|--|--|\n| Oslo | 9 |\n```") == rows


def test_rows_keep_their_pages():
    rows = [["", "Q1", "Q2"], ["Costs:", "", ""], ["Rent", "1", "2"], ["", "Q1", "Q2"], ["Pay", "3", "4"]]
    blocks = merged_cells.blocks([list(map(plain, row)) for row in rows], pages=[1, 1, 1, 2, 2])
    assert [(block.page, block.text[-14:]) for block in blocks] == [(1, "Section: Costs"), (2, "Section: Costs")]


@pytest.mark.parametrize(
    "table",
    [
        "City\tCap\tNote\nOslo\t9\tby rail\nRome\t8\t",
        "City\t\tCap\tNote\nOslo\t9\tby rail\nRome\t8\t-",
        "City | Cap | Note\n-----|-----|-----\nOslo | 9 | by rail",
        "+------+-----+------+\n| City | Cap | Note |\n+======+=====+======+\n| Oslo | 9   | by   |\n"
        "|      |     | rail |\n+------+-----+------+\n| Rome | 8   |      |\n+------+-----+------+",
        "┌────┬───┬───────┐\n│City│Cap│Note   │\n├────┼───┼───────┤\n│Oslo│9  │by rail│\n└────┴───┴───────┘",
        "City   Cap  Note\n-----  ---  ----\nOslo     9  by\n            rail\nRome    18",
    ],
    ids=["tabs", "more tabs", "bars", "grid", "box", "spaces"],
)
def test_typed_tables(table):
    found = read(media_types.TEXT, f"The limits are these.\n{table}\nAsk Ann.", ("paragraph", "row"))
    assert [*found[:2], found[-1]] == ["The limits are these.", "City: Oslo; Cap: 9; Note: by rail", "Ask Ann."]


@pytest.mark.parametrize(
    "text",
    [
        "It rained.  We stayed in and\nread the papers.  Then we\nleft.  Nobody came.",
        "1.  Open the door\n2.  Go in\n3.  Sit down",
        "1.\tOpen the door\n2.\tGo in\n3.\tSit down",
        "Ann Lee | Finance\nann@a.example | 555 0100",
    ],
)
def test_other_text_is_no_table(text):
    assert read(media_types.TEXT, text) == []


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (media_types.CSV, "Wifi password:\nsunflower9\nA,B,C\n1,2,3"),
        (media_types.CSV, "ROUTER,\nUser:,admin\nPassword:,sunflower9\nSERVER,\nUser:,root"),
        (media_types.TEXT, "Host  User   Password\ndb1   admin  sunflower9\ndb2   root   sunflower9"),
        (media_types.TEXT, "mysql  -psunflower9  one\nmysql  -psunflower9  two\nmysql  -psunflower9  six"),
    ],
)
def test_a_secret_in_or_above_a_table_is_masked(kind, content):
    document, _ = redact(formats.parse(kind, content.encode()))
    assert "sunflower9" not in repr(list(document.blocks))


def test_a_list_of_pay_is_known_by_a_line_of_its_caption():
    document = formats.parse(media_types.CSV, b"Acme\nSalaries\nMaria Santos,$90000\nBob Ray,$80000")
    assert personal_data("list.csv", document) == ["pay"]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "", "w{}x", "W{}X:", "9{}9", "Total w{}x", "<", "$"]), max_size=5), max_size=7
    ),
    st.sampled_from([None, "|", "\t", " "]),
)
def test_no_table_loses_a_value(shape, separator):
    rows = [[cell.format(f"{y}{x}") for x, cell in enumerate(cells)] for y, cells in enumerate(shape)]
    if separator:
        lines = (separator.join(text.ljust(12) for text in row) for row in unmerged(rows))
        blocks = formats.parse(media_types.TEXT, "\n".join([*lines, "", "End."]).encode())
        blocks, title = blocks.blocks, blocks.title or ""
    else:
        grid = [[] for _ in rows]
        for values, row in zip(grid, rows, strict=True):
            for text in row:
                values.append(plain(text) if text != "<" else values[-1] if values else EMPTY)
        blocks, title = merged_cells.blocks(grid), ""
    kept = title + " ".join(block.text + "".join(cell.header for cell in block.cells) for block in blocks)
    assert all(text.rstrip(":") in kept for row in rows for text in row if len(text) > 1)
