import io

import pptx
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import CONTENT_TYPE
from pptx.oxml.ns import nsdecls
from pptx.presentation import Presentation
from pptx.util import Inches

from parsers.office import drawings, zip_container
from parsers.office.powerpoint.pptx_file import parse
from parsers.office.powerpoint.reading_order import ShapeBox, reading_order
from schema.documents import Document

INCH = Inches(1)


def read(deck: Presentation) -> Document:
    stream = io.BytesIO()
    deck.save(stream)
    return parse(stream.getvalue())


def test_titles_lists_groups_tables_and_notes() -> None:
    deck = pptx.Presentation()
    cover, hidden, slide = (deck.slides.add_slide(deck.slide_layouts[index]) for index in (0, 1, 1))
    cover.shapes.title.text, cover.placeholders[1].text = "Roadmap", "Spring edition"
    hidden.shapes.title.text = "Dropped plans"
    hidden.element.set("show", "0")
    slide.shapes.title.text = "Launch\vplan"
    slide.placeholders[1].text = "Pilot\nTwo sites"
    slide.placeholders[1].text_frame.paragraphs[1].level = 1
    table = slide.shapes.add_table(2, 2, INCH, Inches(6), INCH, INCH).table
    for cell, text in zip(table.iter_cells(), ["Site", "Robots", "Oslo", "4"], strict=True):
        cell.text = text
    slide.shapes.add_group_shape().shapes.add_textbox(INCH, Inches(5), INCH, INCH).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Dates may slip."
    document = read(deck)
    assert document.title == "Roadmap"
    assert [(block.page, block.kind, block.level, block.text) for block in document.blocks] == [
        (1, "paragraph", 0, "Spring edition"),
        (3, "heading", 1, "Launch plan"),
        (3, "item", 1, "Pilot"),
        (3, "item", 2, "Two sites"),
        (3, "paragraph", 0, "Grouped"),
        (3, "row", 0, "Site: Oslo; Robots: 4"),
        (3, "paragraph", 0, "Dates may slip."),
    ]


def test_links_and_bold_lines() -> None:
    deck = pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(INCH, INCH, INCH, INCH).text_frame
    frame.text = "Results\nThe report\nSales rose by half"
    first, second, third = (paragraph.runs[0] for paragraph in frame.paragraphs)
    first.font.bold = third.font.bold = True
    second.hyperlink.address = "https://a.example/report"
    blocks = read(deck).blocks
    assert [block.kind for block in blocks] == ["heading", "paragraph", "paragraph"]
    assert [link.url for link in blocks[1].links] == ["https://a.example/report"]


def test_a_show_with_a_chart_and_a_hidden_slide() -> None:
    deck = pptx.Presentation()
    deck.part._content_type = CONTENT_TYPE.PML_SLIDESHOW_MAIN
    data = CategoryChartData(number_format="0%")
    data.categories = ["Oslo"]
    data.add_series("Share", [0.25])
    slide, hidden = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, INCH, INCH, INCH, INCH, data).chart.chart_title.text_frame.text = "Sales"
    hidden.element.set("show", "0")
    document = read(deck)
    assert [(block.page, block.text) for block in document.blocks] == [(1, "Sales"), (1, "Oslo; Share: 25%")]
    assert document.omissions == ("hidden slides: 2",)


def test_smartart_keeps_its_hierarchy() -> None:
    names = f'xmlns="http://schemas.openxmlformats.org/drawingml/2006/diagram" {nsdecls("a", "r")}'
    points = "".join(f'<pt modelId="{name}"><t><a:p><a:t>{name}</a:t></a:p></t></pt>' for name in ("Bo", "Ann"))
    model = f'<dataModel {names}>{points}<cxn srcId="Ann" destId="Bo"/></dataModel>'.encode()
    blocks = drawings.graphic(zip_container.xml(f'<relIds {names} r:dm="a"/>'.encode()), {"a": model}.get)
    assert [(block.level, block.text) for block in blocks] == [(1, "Ann"), (2, "Bo")]


@settings(derandomize=True, database=None, deadline=None, max_examples=20)
@given(st.permutations(range(6)))
def test_cards_are_read_one_at_a_time_in_any_stacking_order(order: list[int]) -> None:
    boxes = [ShapeBox(left=n // 2 * 150, top=n % 2 * 25, width=100, height=20) for n in order]
    assert [order[index] for index in reading_order(boxes)] == list(range(6))
