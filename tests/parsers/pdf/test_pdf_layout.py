"""Columns and tables, on pages whose true reading is known because they were made from it."""

import io
import random
import textwrap
from collections import Counter

import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle

from parsers.pdf.layout.structure import lay_out
from parsers.pdf.page import Line, PageContent, Rule
from parsers.pdf.pdf_file import parse
from tests.parsers.pdf.test_pdf import PROSE, Text, at, drawn, make, texts, write

SEEDS = range(20)
WORDS = " ".join(PROSE).lower().replace(",", "").replace(".", "").split()
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOLD = [("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold")]
RULINGS = {
    "grid": GRID,
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "header": [("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")],
    "columns": [
        ("BOX", (0, 0), (-1, -1), 1, "black"),
        ("LINEBELOW", (0, 0), (-1, 0), 1, "black"),
        ("LINEAFTER", (0, 0), (-1, -1), 1, "black"),
    ],
    "none": [],
}


def sentence(chance, least, most):
    return " ".join(chance.choices(WORDS, k=chance.randint(least, most))).capitalize()


def built(*story, size=(700, 792)):
    platypus.SimpleDocTemplate(stream := io.BytesIO(), pagesize=size).build(list(story))
    return stream.getvalue()


def records(data):
    rows = [block for block in parse(data).blocks if block.kind == "row"]
    return [[(cell.header, row.text[cell.start : cell.end]) for cell in row.cells] for row in rows]


@pytest.mark.parametrize("seed", SEEDS)
def test_columns_are_read_in_order_however_they_were_drawn(seed):
    chance = random.Random(seed)
    count = chance.choice([2, 3])
    page = at(740, " ".join(PROSE), x=40)
    wanted = [" ".join(PROSE)]
    for column in range(count):
        y = 700 - chance.choice([0, 0, 5])
        for _ in range(chance.randint(1, 3)):
            wanted.append(sentence(chance, 45, 70) + ".")
            lines = textwrap.wrap(wanted[-1], 120 // count)
            page += at(y, *lines, x=40 + column * 660 / count)
            y -= 12 * len(lines) + 10
    order = chance.choice([lambda text: chance.random(), lambda text: -text[1], lambda text: -text[0], lambda text: 0])
    assert texts(make(sorted(page, key=order), turn=chance.choice([0, 90, 180, 270]))) == wanted


@pytest.mark.parametrize("seed", SEEDS)
def test_every_row_keeps_its_headers(seed):
    chance = random.Random(seed)
    headers = ["Name", *chance.sample(["Unit price", "Stock", "Owner", "Notes", "Region"], chance.randint(1, 4))]
    kinds = [lambda: f"{chance.randint(1, 99999):,}", lambda: sentence(chance, 1, 2), lambda: sentence(chance, 1, 12)]
    makers = [chance.choice(kinds) for _ in headers[1:]]
    body = [[f"Part {number}", *(maker() for maker in makers)] for number in range(chance.choice([3, 8, 45]))]
    style = ParagraphStyle("cell", fontSize=10, leading=12)
    cells = [[platypus.Paragraph(text, style) if len(text) > 18 else text for text in row] for row in body]
    ruling = (
        RULINGS[chance.choice(list(RULINGS))] + BOLD + [("VALIGN", (0, 0), (-1, -1), chance.choice(["TOP", "MIDDLE"]))]
    )
    table = platypus.Table([headers, *cells], 108, style=ruling, repeatRows=chance.choice([0, 1]))
    prose = [platypus.Paragraph(" ".join(PROSE * 2), style), platypus.Spacer(1, 14)]
    assert records(built(*prose, table)) == [list(zip(headers, row, strict=True)) for row in body]


@pytest.mark.parametrize("seed", SEEDS)
def test_prose_and_lists_are_no_tables(seed):
    chance = random.Random(seed)
    style = ParagraphStyle("text", alignment=4, leftIndent=30, spaceAfter=chance.choice([0, 8]))
    label = chance.choice(["", "•", "{}.", "({})", "4.{}"])
    story = [
        platypus.Paragraph(sentence(chance, 3, 60) + ".", style, bulletText=label.format(number))
        for number in range(1, 7)
    ]
    assert records(built(*story, size=(chance.choice([290, 400, 612]), 792))) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_no_layout_loses_a_word(seed):
    chance = random.Random(seed)
    lines = []
    for order in range(chance.randint(2, 120)):
        left, baseline = (
            chance.randrange(50, 500, chance.choice([1, 90])),
            chance.randrange(200, 600, chance.choice([1, 14])),
        )
        place = {"left": left, "right": left + chance.randint(10, 120), "baseline": baseline}
        lines.append(
            Line(
                text=f"word{order}", page=1, size=chance.choice([8, 10, 10]), order=order, bold=order % 7 == 0, **place
            )
        )
    across, down = (
        [Rule(chance.randrange(40, 620, 30), 40, chance.choice([300, 620])) for _ in range(seed % 9)] for _ in "ad"
    )
    title, blocks = lay_out([PageContent(number=1, height=792, lines=lines, across=across, down=down)])
    found = Counter(" ".join([title or "", *(block.text for block in blocks)]).replace("word", " word").split())
    assert {word.strip(":;") for word in found} - {"Section", "›", "·"} == {line.text for line in lines}


@pytest.mark.parametrize("ruling", ["grid", "none"])
def test_headers_of_several_rows_are_joined(ruling):
    rows = [["", "Last year", "", "This year", ""], ["Region", "Spring", "Autumn", "Spring", "Autumn"]]
    rows += [["North", "1", "2", "3", "4"], ["South", "5", "", "7", "8"]]
    style = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")]
    style += [("FONTNAME", (0, 0), (-1, 1), "Helvetica-Bold"), *RULINGS[ruling]]
    headers = ["Region", "Last year Spring", "Last year Autumn", "This year Spring", "This year Autumn"]
    assert records(built(platypus.Table(rows, 90, style=style))) == [
        list(zip(headers, row, strict=True)) for row in rows[2:]
    ]


def test_a_merged_cell_holds_for_each_row_that_it_covers():
    rows = [["Pay scale", "", ""], ["Team", "Grade", "Pay"], ["Sales", "Junior", "40"], ["", "Senior", "60"]]
    style = [*GRID, ("SPAN", (0, 0), (-1, 0)), ("SPAN", (0, 2), (0, 3))]
    assert texts(built(platypus.Table(rows, style=style))) == [
        "Pay scale",
        "Team: Sales; Grade: Junior; Pay: 40",
        "Team: Sales; Grade: Senior; Pay: 60",
    ]


def test_labels_down_the_side_are_no_header():
    rows = [["Invoice:", "A-17"], ["Customer:", "Larkmoor"], ["Due:", "3 May"]]
    assert texts(built(platypus.Table(rows, style=GRID))) == [" ".join(row) for row in rows]


def test_a_table_drawn_column_by_column_is_read_by_rows():
    page = at(700, "Item", bold=True) + at(688, "Desk", "Lamp", "Chair")
    page += at(700, "Price", x=200, bold=True) + at(688, "300", "40", "120", x=200)
    assert texts(make(page)) == ["Item: Desk; Price: 300", "Item: Lamp; Price: 40", "Item: Chair; Price: 120"]


def test_a_frame_around_columns_is_no_table():
    chance = random.Random(0)
    columns = [sentence(chance, 320, 330) + "." for _ in range(2)]

    def draw(canvas):
        canvas.grid([60, 320, 580], [100, 720])
        for x, text in zip((72, 332), columns, strict=True):
            write(canvas, at(700, *textwrap.wrap(text, 48), x=x))

    assert texts(drawn(draw)) == columns


def test_a_turned_table_on_an_upright_page_is_read():
    def draw(canvas):
        write(canvas, at(740, *PROSE))
        canvas.rotate(90)
        for row, (name, price) in enumerate([("Item", "Price"), ("Desk", "300"), ("Lamp", "40")]):
            write(
                canvas, at(-300 - 14 * row, name, x=200, bold=not row) + at(-300 - 14 * row, price, x=300, bold=not row)
            )

    assert texts(drawn(draw)) == [" ".join(PROSE), "Item: Desk; Price: 300", "Item: Lamp; Price: 40"]


def test_a_table_drawn_column_by_column_keeps_its_rows() -> None:
    page = at(700, "Item", bold=True) + at(700, "Now", x=300, bold=True) + at(700, "Before", x=400, bold=True)
    page += at(688, "Revenue:", "Goods", "Services", "Rent", "Fees")
    page += at(676, "110", "120", "130", "140", x=300) + at(676, "210", "220", "230", "240", x=400)
    assert "Item: Rent; Now: 130; Before: 230; Section: Revenue" in texts(make(page))


def test_a_header_carries_over_to_a_page_where_one_column_is_empty() -> None:
    def page(*rows: str) -> list[Text]:
        cells = [(y, x, cell) for y, row in enumerate(rows) for x, cell in enumerate(row.split(",")) if cell]
        return [(72 + 120 * x, 500 - 16 * y, cell, 10, rows[y].startswith("Payee")) for y, x, cell in cells]

    first = page("Payee,Paid out,Paid in,Balance", "Rent,10.00,,90.00", "Sale,,30.00,120.00", "Power,20.00,,100.00")
    second = page("Refund,,15.00,115.00", "Grant,,25.00,140.00", "Interest,,10.00,150.00")
    assert "Payee: Grant; Paid in: 25.00; Balance: 140.00" in texts(make(first, second))
