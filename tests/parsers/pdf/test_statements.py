"""Financial statements, and tables that run over pages: each figure keeps its year, its unit and its line."""

import random
import textwrap

import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle

from parsers.pdf.pdf_file import parse
from parsers.tables.captions import attach
from tests.parsers.pdf.test_pdf import PROSE, at, drawn, make, write
from tests.parsers.pdf.test_pdf_layout import BOLD, GRID, RULINGS, built, records

LONG = "Depreciation and amortization of property, equipment and acquired intangible assets, net of Federal grants"
LINES = [
    ("Revenue", ["Products", "Services", "Total revenue"]),
    ("Expenses", ["Cost of sales", LONG, "Other (income) expense, net", "Total expenses"]),
    ("", ["Net income", "Balance at December 31, 2020"]),
]
UNIT = "in millions, except per share"


def fields(data):
    rows = [block for block in attach(parse(data).blocks) if block.kind == "row"]
    return [
        {cell.header: row.text[cell.start : cell.end] for cell in row.cells if cell.end > cell.start} for row in rows
    ]


def statement(chance):
    """A statement in one of the ways in which they are typeset, and its true rows."""
    years = ["2024", "2023", "2022"][: chance.choice([2, 3])]
    rights = [720 - 75 * column for column in reversed(range(len(years)))]
    step, colon, leaders = chance.choice([12, 15]), chance.choice(["", ":"]), chance.random() < 0.3
    unit_place, span_place = chance.choice(["title", "stub", "below"]), chance.choice(["centre", "right", "ruled"])
    beside, cut = chance.choice([0, 0.5, 1]), chance.choice([None, 4, 6])
    pages, wanted = [[]], []

    def put(method, *arguments, bold=False):
        font = "Helvetica-Bold" if bold else "Helvetica"
        pages[-1].append(lambda canvas: (canvas.setFont(font, 10), getattr(canvas, method)(*arguments)))

    put("drawCentredString", 396, 600, "Statements of Operations", bold=True)
    unit = {"title": (396, 587), "stub": (140, 548), "below": ((rights[0] + rights[-1] - 60) / 2, 536)}[unit_place]
    put("drawCentredString", *unit, f"({UNIT})")
    if span_place == "right":
        put("drawRightString", rights[-1], 562, "Year ended December 31,")
    else:
        put("drawCentredString", (rights[0] + rights[-1] - 60) / 2, 562, "Year ended December 31,")
    if span_place == "ruled":
        put("line", rights[0] - 60, 559, rights[-1], 559)
    for year, right in zip(years, rights, strict=True):
        put("drawRightString", right - (0 if span_place == "right" else 18), 548, year)
    y = 520
    for section, labels in LINES:
        if section:
            put("drawString", 72, y, section + colon, bold=not colon)
            y -= step
        for label in labels:
            if len(wanted) == cut:
                pages.append([])
                y = 600
                if chance.random() < 0.5:
                    put("drawString", 72, 618, "Statements of Operations (continued)", bold=True)
            parts, x = textwrap.wrap(label, 100 if len(years) == 2 else 84), 84 if section else 72
            for row, part in enumerate(parts):
                dots = " ." * 12 if leaders and len(parts) == 1 else ""
                put("drawString", x + 8 * row, y - 11.5 * row, part + dots)
            level = y - 11.5 * (len(parts) - 1) * beside
            wanted.append({"": label, "Unit": UNIT} | ({"Section": section} if section else {}))
            for year, right in zip(years, rights, strict=True):
                digits = f"{chance.randint(1, 10 ** chance.randint(1, 5)):,}"
                figure = chance.choice([digits, digits, f"({digits})", "—" if year != "2024" else digits])
                sign = "$" if label in ("Products", "Net income") else ""
                put("drawString", right - 62, level, sign)
                put("drawRightString", right + (3.3 if "(" in figure else 0), level, figure)
                wanted[-1][f"Year ended December 31, {year}"] = sign + figure
            y -= step + 11.5 * (len(parts) - 1)
    return drawn(*(lambda canvas, page=page: [draw(canvas) for draw in page] for page in pages)), wanted


@pytest.mark.parametrize("seed", range(24))
def test_each_figure_keeps_its_year_unit_and_line(seed):
    data, wanted = statement(random.Random(seed))
    assert fields(data) == wanted


@pytest.mark.parametrize("ruled", [False, True])
def test_two_periods_each_span_their_own_years(ruled):
    rows = [["", "Three months ended", "", "Nine months ended", ""], ["", "June 30,", "", "June 30,", ""]]
    rows += [["", "2024", "2023", "2024", "2023"], ["Sales", "1,100", "1,200", "3,300", "3,400"]]
    rows += [["Costs", "(500)", "(600)", "(1,700)", "(1,800)"]]
    style = [("SPAN", (x, y), (x + 1, y)) for x in (1, 3) for y in (0, 1)]
    style += [("ALIGN", (1, 0), (-1, 1), "CENTER"), ("ALIGN", (1, 2), (-1, -1), "RIGHT")]
    style += [("LINEBELOW", (1, 1), (-1, 2), 0.5, "black")] if ruled else []
    names = ["", *(f"{span} months ended June 30, {year}" for span in ("Three", "Nine") for year in (2024, 2023))]
    assert records(built(platypus.Table(rows, 80, style=style))) == [
        list(zip(names, row, strict=True)) for row in rows[3:]
    ]


def test_a_long_section_name_is_not_the_start_of_its_first_label():
    name = "Weighted average shares used in computing net income per share"
    page = at(700, "2024", x=400) + at(700, "2023", x=470) + at(688, name)
    for y, label in ((676, "Basic"), (664, "Diluted")):
        page += at(y, label, x=84) + at(y, "1,100", x=400) + at(y, "1,200", x=470)
    assert [(row[""], row["Section"]) for row in fields(make(page))] == [("Basic", name), ("Diluted", name)]


@pytest.mark.parametrize("x", [40, 420])
def test_a_table_in_one_column_of_a_page_takes_nothing_from_the_other(x):
    prose = textwrap.wrap(" ".join(PROSE * 4), 60)
    table = at(700, "2024", x=x + 200) + at(700, "2023", x=x + 270)
    for y, label in ((688, "Goods"), (676, "Services"), (664, "Total")):
        table += at(y, label, x=x) + at(y, "1,100", x=x + 200) + at(y, "1,200", x=x + 270)
    text = at(724, *prose, x=460 - x)
    data = make(table + text if x == 40 else text + table)
    assert fields(data) == [{"": label, "2024": "1,100", "2023": "1,200"} for label in ("Goods", "Services", "Total")]
    assert " ".join(prose) in [block.text for block in parse(data).blocks]


def test_a_note_mark_that_is_drawn_last_stays_in_its_row():
    page = at(700, "2024", x=400) + at(700, "2023", x=470)
    for y, label in ((685, "Goods"), (670, "Other"), (655, "Total")):
        page += at(y, label) + at(y, "1,100", x=400) + at(y, "1,200", x=470)
    assert [row[""] for row in fields(make(page + at(675, "(1)", x=99, size=6)))] == ["Goods", "Other (1)", "Total"]


@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("ruling", ["grid", "rows"])
def test_a_row_that_a_page_break_cuts_stays_whole(ruling, repeat):
    notes = " ".join(PROSE * 3)
    body = [[f"Rule {number}", f"{number} days", notes] for number in range(1, 9)]
    style = ParagraphStyle("cell", fontSize=10, leading=12)
    cells = [[*row[:2], platypus.Paragraph(notes, style)] for row in body]
    style = [*RULINGS[ruling], *BOLD, ("VALIGN", (0, 0), (-1, -1), "TOP")]
    header = ["Rule", "Notice", "Notes"]
    table = platypus.Table([header, *cells], [80, 80, 200], style=style, repeatRows=repeat, splitInRow=1, splitByRow=0)
    data = built(table)
    assert records(data) == [list(zip(header, row, strict=True)) for row in body]
    assert [block.page for block in parse(data).blocks] == [1, 1, 1, 1, 1, 2, 2, 2]


def test_the_rest_of_the_last_row_may_be_alone_on_its_page():
    def first(canvas):
        canvas.grid([70, 170, 400], [300, 284, 268, 252])
        write(canvas, at(288, "Rule", bold=True) + at(288, "Notes", x=174, bold=True))
        write(canvas, at(272, "Badges") + at(272, "Red for guests.", x=174))
        write(canvas, at(256, "Parking") + at(256, "Free for staff who work in", x=174))

    def second(canvas):
        canvas.grid([70, 170, 400], [600, 584])
        write(canvas, at(588, "Leeds or York.", x=174))

    assert fields(drawn(first, second))[1] == {"Rule": "Parking", "Notes": "Free for staff who work in Leeds or York."}


def test_a_section_and_a_caption_hold_past_a_note_that_the_table_goes_on():
    def table(*rows, header):
        return platypus.Table(rows, 90, style=GRID + (BOLD if header else []) + [("SPAN", (0, 1), (-1, 1))] * header)

    data = built(
        platypus.Paragraph("Table 2: Daily rates"),
        table(["City", "Rate"], ["Europe", ""], ["Oslo", "90"], header=True),
        platypus.PageBreak(),
        platypus.Paragraph("Table 2 (continued)"),
        table(["Rome", "70"], ["Porto", "60"], header=False),
    )
    assert [block.text for block in attach(parse(data).blocks)] == [
        "Table 2: Daily rates",
        *(f"City: {city}; Rate: {rate}; Section: Europe" for city, rate in (("Oslo", 90), ("Rome", 70), ("Porto", 60))),
    ]


def test_a_new_table_on_the_next_page_keeps_its_own_header():
    one, two = [["City", "Rate"], ["Oslo", "90"]], [["Grade", "Days"], ["Senior", "30"]]
    first, second = (platypus.Table(rows, 90, style=GRID + BOLD) for rows in (one, two))
    assert fields(built(first, platypus.PageBreak(), second)) == [
        {"City": "Oslo", "Rate": "90"},
        {"Grade": "Senior", "Days": "30"},
    ]


def test_bold_lines_over_a_statement_are_headings_and_page_numbers_go():
    pages = [
        at(600, "Larkmoor Ltd", f"Note {number} - Leases", bold=True)
        + at(570, *PROSE)
        + at(500 - 30 * number, str(number), x=390)
        for number in (7, 8, 9)
    ]
    blocks = parse(make(*pages)).blocks
    assert [(block.kind, block.text) for block in blocks[:3]] == [
        ("heading", "Larkmoor Ltd"),
        ("heading", "Note 7 - Leases"),
        ("paragraph", " ".join(PROSE)),
    ]
    assert len(blocks) == 9


@pytest.mark.parametrize("count", [2, 5])
def test_a_title_unit_and_years_that_repeat_are_no_running_header(count):
    def page(number):
        top = at(760, "Schedule of costs", x=350, bold=True) + at(748, "(in thousands)", x=355)
        top += at(728, "2024", x=600) + at(728, "2023", x=680) + at(700, f"Region {number}:")
        for y in (685, 670, 655):
            top += at(y, f"Site {number}-{y}", x=84) + at(y, f"1,{y}", x=597) + at(y, f"2,{y}", x=677)
        return top

    data = make(*map(page, range(count)))
    assert fields(data) == [
        {
            "": f"Site {number}-{y}",
            "2024": f"1,{y}",
            "2023": f"2,{y}",
            "Section": f"Region {number}",
            "Unit": "in thousands",
        }
        for number in range(count)
        for y in (685, 670, 655)
    ]


@pytest.mark.parametrize(("places", "goes_on"), [((72, 200), True), ((100, 228), True), ((72, 212), False)])
def test_a_header_is_carried_only_to_columns_that_line_up(places, goes_on):
    first = at(300, "Office", bold=True) + at(300, "Country", x=200, bold=True)
    first += at(288, "Leeds", "Oslo", "Rome") + at(288, "England", "Norway", "Italy", x=200)
    second = [
        text
        for y in (600, 588, 576)
        for text in at(y, f"Room {y}", x=places[0]) + at(y, "Free until noon", x=places[1])
    ]
    assert ("Country" in fields(make(first, second))[-1]) == goes_on


def test_a_few_words_right_over_a_table_are_its_caption():
    table = platypus.Table([["City", "Rate"], ["Oslo", "90"]], 90, style=GRID + BOLD)
    for words, kind in (("Daily rates abroad", "caption"), ("Rates rose in May.", "paragraph")):
        assert parse(built(platypus.Paragraph(words), table)).blocks[0].kind == kind
