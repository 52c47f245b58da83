"""Struck-out text is left out, and no other line is taken for a strike."""

import io

import pytest
from PIL import Image, ImageChops
from reportlab import platypus
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfbase.pdfmetrics import stringWidth

from parsers.pdf import page_image
from parsers.pdf.pdf_file import parse
from schema.errors import UnreadableError
from tests.parsers.pdf.test_pdf import PROSE, at, drawn, texts, write
from tests.parsers.pdf.test_pdf_layout import GRID, built


def annotate(canvas, kind, corners, **entries):
    arrays = {name: PDFArray(value) for name, value in entries.items()}
    canvas._addAnnotation(PDFDictionary({"Subtype": PDFName(kind), "Rect": PDFArray(corners), **arrays}))


def bar(canvas, left, right, y, thickness=0.6):
    canvas.rect(left, y, right - left, thickness, stroke=0, fill=1)


STRIKES = {
    "line": lambda canvas, left, right, y: canvas.line(left, y + 2.5, right, y + 2.5),
    "thick line": lambda canvas, left, right, y: (canvas.setLineWidth(2), canvas.line(left, y + 3, right, y + 3)),
    "rectangle": lambda canvas, left, right, y: bar(canvas, left, right, y + 2.6),
    "double": lambda canvas, left, right, y: [bar(canvas, left, right, y + up) for up in (1.8, 3.4)],
    "one path": lambda canvas, left, right, y: canvas.lines([(left, y + 3, right, y + 3), (72, 20, 300, 20)]),
}
ANNOTATIONS = {
    "strike-out": lambda canvas, left, right, y: annotate(
        canvas, "StrikeOut", [0, 0, 792, 792], QuadPoints=[left, y + 9, right, y + 9, left, y - 2, right, y - 2]
    ),
    "line tool": lambda canvas, left, right, y: annotate(
        canvas, "Line", [left, y, right, y + 6], L=[left, y + 2.5, right, y + 3.5]
    ),
}


def redline(lines, strike=STRIKES["rectangle"], **settings):
    """A page of lines, on which what stands in square brackets is struck out."""

    def draw(canvas):
        for row, line in enumerate(lines):
            x, y = 72, 700 - 12 * row
            write(canvas, at(y, line.replace("[", "").replace("]", "")))
            for index, part in enumerate(line.replace("]", "[").split("[")):
                right = x + stringWidth(part, "Helvetica", 10)
                if index % 2:
                    strike(canvas, x, right, y)
                x = right

    return drawn(draw, **settings)


@pytest.mark.parametrize(
    ("kind", "turn"), [*((kind, 0) for kind in STRIKES | ANNOTATIONS), *zip(STRIKES, (90, 180, 270), strict=False)]
)
def test_struck_text_is_left_out_and_reported(kind, turn):
    lines = ["The fee is $[25]40 for [six whole] three week[s], from 1[1] May [or later]."]
    document = parse(redline(lines, (STRIKES | ANNOTATIONS)[kind], turn=turn))
    assert [block.text for block in document.blocks] == ["The fee is $40 for three week, from 1 May."]
    assert document.omissions == ("struck-out text on page 1 is left out, because it is not in force",)


@pytest.mark.parametrize("strike", [STRIKES["line"], ANNOTATIONS["strike-out"]])
def test_a_page_that_the_viewer_turns(strike):
    def turned(canvas, *place):
        canvas.setPageRotation(90)
        strike(canvas, *place)

    assert texts(redline(["The fee is $[25]40."], turned)) == ["The fee is $40."]


def test_a_sentence_stays_whole_around_struck_lines():
    lines = ["Every visitor signs in at the front desk [and wears a badge for as long as]", f"[{PROSE[1]}]"]
    lines += ["[They also wear a helmet and] Monday to Friday waits there for their host."]
    assert texts(redline(lines)) == [
        "Every visitor signs in at the front desk Monday to Friday waits there for their host."
    ]


def test_a_struck_item_leaves_no_number_behind():
    blocks = parse(redline(["1. Sign in.", "2. [Wear a badge.]", "3. Sign out."])).blocks
    assert [(block.number, block.text) for block in blocks] == [(1, "Sign in."), (3, "Sign out.")]


def test_former_numbers_go():
    blocks = parse(drawn(lambda canvas: write(canvas, at(700, "1. Sign in.") + at(680, "2.[3.] Sign out.")))).blocks
    assert [(block.number, block.text) for block in blocks] == [(1, "Sign in."), (2, "Sign out.")]


def test_a_strike_may_take_in_tabs():
    assert texts(redline(["Sign in[          twice          ] today."])) == ["Sign in today."]


def test_a_file_that_is_all_struck_out_says_so():
    with pytest.raises(UnreadableError, match="struck-out text"):
        parse(redline(["[Nothing here holds.]"]))


@pytest.mark.parametrize("style", [GRID, []])
def test_strikes_in_cells_do_not_part_the_table(style):
    rows = [["<b>Item</b>", "<b>Price</b>"], ["Desk", "<strike>300</strike> <u>350</u>"]]
    rows += [["<strike>Lamp</strike>", "<strike>40</strike>"], ["Chair", "120"]]
    table = platypus.Table([[platypus.Paragraph(text) for text in row] for row in rows], 90, style=style)
    assert texts(built(table)) == ["Item: Desk; Price: 350", "Item: Chair; Price: 120"]


def covered(canvas):
    canvas.line(70, 703, 150, 703)
    canvas.setFillGray(1)
    canvas.rect(71, 696, 78, 14, stroke=0, fill=1)


@pytest.mark.parametrize(
    "draw",
    [
        lambda canvas: canvas.line(72, 699, 146, 699),
        lambda canvas: canvas.line(72, 708, 146, 708),
        lambda canvas: canvas.line(148, 703, 300, 703),
        lambda canvas: (canvas.setFillColor("yellow"), bar(canvas, 72, 146, 698, 10)),
        lambda canvas: (canvas.setStrokeGray(1), canvas.line(72, 703, 146, 703)),
        lambda canvas: [canvas.line(60, y, 170, y) for y in (663, 683, 703)],
        lambda canvas: canvas.line(20, 703, 700, 703),
        lambda canvas: canvas.rect(70, 603, 80, 100),
        lambda canvas: annotate(canvas, "Underline", [72, 698, 146, 709]),
        covered,
    ],
    ids=["under", "over", "leader", "highlight", "white", "rules", "axis", "frame", "annotation", "covered"],
)
def test_other_lines_strike_nothing(draw):
    def page(canvas):
        draw(canvas)
        canvas.setFillGray(0)
        write(canvas, at(700, "The fee is $40."))

    document = parse(drawn(page))
    assert ([block.text for block in document.blocks], document.omissions) == (["The fee is $40."], ())


def test_an_axis_from_label_to_label_strikes_neither():
    def draw(canvas):
        write(canvas, at(700, "10") + at(700, "20", x=400))
        canvas.line(77, 703, 405, 703)

    assert texts(drawn(draw)) == ["10 20"]


def test_a_fraction_bar_strikes_nothing():
    def draw(canvas):
        write(
            canvas, at(700, "Pay") + at(704, "13", x=92, size=7) + at(696.5, "20", x=92, size=7) + at(700, "now", x=103)
        )
        canvas.line(92, 702.5, 100, 702.5)

    assert "".join(texts(drawn(draw))).replace(" ", "") == "Pay1320now"


def test_balloons_in_the_margin_are_left_out():
    balloons = at(700, "Deleted: a red hat and", "a scarf", "Commented [AB1]: Too strict?", x=560, size=7)
    document = parse(drawn(lambda canvas: write(canvas, at(700, *PROSE) + balloons)))
    assert [block.text for block in document.blocks] == [" ".join(PROSE)]
    assert document.omissions == ("comments and tracked changes in the margin of page 1 are left out",)


def test_a_quote_is_marked_across_struck_text():
    data = redline(["The fee is $[25]40 a day."])
    marked, plain = (Image.open(io.BytesIO(page_image.draw(data, 1, quotes))) for quotes in ([("", "is $40", "")], []))
    assert ImageChops.difference(marked, plain).getbbox()
