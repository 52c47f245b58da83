"""Checkboxes, ticks and crosses keep their meaning, however they are printed."""

import pytest
from reportlab import platypus

from tests.parsers.pdf.test_pdf import at, drawn, mapped, texts, write
from tests.parsers.pdf.test_pdf_layout import BOLD, GRID, built


@pytest.mark.parametrize(
    ("font", "codes", "marks"),
    [
        ("Wingdings-Regular", "\uf0fe\uf0a8\uf0fc\uf0fb", "☑☐✓✗"),
        ("ABCDEF+Wingdings", "þoüx", "☑☐✓☒"),
        ("Wingdings2", "R£PO", "☑☐✓✗"),
        ("OpenSymbol", "\uf0fe\uf0a8\uf0fc\uf0fb", "☑☐✓✗"),
        ("DejaVuSans", "☒□✔✘", "☒☐✔✘"),
    ],
)
def test_glyphs_of_symbol_fonts(font, codes, marks):
    labels = ["Laptop", "Phone", "Badge", "Car"]
    drawing = " ".join(
        f"BT /F 10 Tf 72 {700 - 14 * row} Td ({code}) Tj /H 10 Tf 18 0 Td ({label}) Tj ET"
        for row, (code, label) in enumerate(zip("abcd", labels, strict=True))
    )
    data = mapped("abcd", codes, drawing).replace(b"/Courier", f"/{font}/FirstChar 97/Widths[800 800 800 800]".encode())
    data = data.replace(b"/F 4 0 R", b"/F 4 0 R/H<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
    assert texts(data) == [f"{mark} {label}" for mark, label in zip(marks, labels, strict=True)]


@pytest.mark.parametrize("ruling", [GRID, []])
def test_ticks_in_narrow_columns(ruling):
    rows = [["Role", "Dev", "Live"], ["Staff", "✓", "✓"], ["Contractor", "✓", "✗"], ["Guest", "✗", "✗"]]
    style = [*ruling, *BOLD, ("FONTNAME", (1, 1), (-1, -1), "ZapfDingbats")]
    assert texts(built(platypus.Table(rows, style=style))) == [
        f"Role: {role}; Dev: {dev}; Live: {live}" for role, dev, live in rows[1:]
    ]


def tick(canvas, x, y):
    path = canvas.beginPath()
    path.moveTo(x + 2, y + 5)
    path.lineTo(x + 4, y + 2)
    path.lineTo(x + 8, y + 8)
    canvas.drawPath(path)


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize(
    ("fill", "mark"),
    [
        (tick, "☑"),
        (lambda canvas, x, y: canvas.lines([(x + 2, y + 2, x + 4, y + 5), (x + 4, y + 5, x + 9, y + 5)]), None),
        (lambda canvas, x, y: canvas.lines([(x + 2, y + 5, x + 4, y + 2), (x + 4, y + 2, x + 8, y + 8)]), "☑"),
        (lambda canvas, x, y: (canvas.line(x + 2, y + 5, x + 4, y + 2), canvas.line(x + 4, y + 2, x + 8, y + 8)), "☑"),
        (lambda canvas, x, y: (canvas.line(x, y, x + 10, y + 10), canvas.line(x, y + 10, x + 10, y)), "☒"),
        (lambda canvas, x, y: write(canvas, at(y + 1.5, "X", x=x + 1.5)), "☒"),
        (lambda canvas, x, y: canvas.circle(x + 5, y + 5, 2.5, fill=1), "☑"),
        (lambda canvas, x, y: None, "☐"),
    ],
)
def test_drawn_boxes(fill, mark, turn):
    def draw(canvas):
        for y, label in ((700, "Needs a desk"), (680, "Drives"), (660, "Cycles")):
            canvas.rect(72, y - 1, 10, 10)
            write(canvas, at(y, label, x=90))
        fill(canvas, 72, 699)

    first = f"{mark} Needs a desk" if mark else "Needs a desk"  # a scribble is not taken for an empty box
    assert texts(drawn(draw, turn=turn)) == [first, "☐ Drives", "☐ Cycles"]


def test_the_key_of_a_chart_has_no_checkboxes():
    def draw(canvas):
        for y, label, colour in ((700, "Sales", "red"), (670, "Costs", "blue"), (640, "Profit", "white")):
            canvas.setFillColor(colour)
            canvas.rect(72, y - 1, 10, 10, fill=1)
            canvas.setFillGray(0)
            write(canvas, at(y, label, x=90))

    assert texts(drawn(draw)) == ["Sales", "Costs", "Profit"]


def test_a_field_takes_the_nearer_label_and_replaces_its_printed_box():
    def draw(canvas):
        write(canvas, at(700, "Yes") + at(700, "No", x=125))
        for x, name in ((92, "a"), (141, "b")):
            canvas.rect(x, 698, 10, 10)
            canvas.acroForm.checkbox(name=name, checked=name == "b", x=x, y=698, size=10)

    assert texts(drawn(draw)) == ["Yes: not checked", "No: checked"]


def test_boxes_outlive_their_form():
    def draw(canvas):
        write(canvas, at(700, "Needs a desk", x=95) + at(670, "Drives", x=95))
        canvas.acroForm.checkbox(name="a", checked=True, x=72, y=696, size=14)
        canvas.acroForm.checkbox(name="b", x=72, y=666, size=14)

    assert texts(drawn(draw).replace(b"/AcroForm", b"/LostForm")) == ["Needs a desk: checked", "Drives: not checked"]


def test_the_white_backgrounds_of_cells_are_no_boxes():
    def draw(canvas):
        for y, label in ((700, "Sales"), (670, "Costs")):
            canvas.setFillGray(1)
            canvas.rect(72, y - 1, 10, 10, stroke=0, fill=1)
            canvas.setFillGray(0)
            write(canvas, at(y, label, x=90))

    assert texts(drawn(draw)) == ["Sales", "Costs"]
