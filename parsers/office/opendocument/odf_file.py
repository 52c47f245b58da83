"""OpenDocument texts, spreadsheets and presentations."""

import re
from dataclasses import replace

from lxml.etree import _Element as Element

from parsers import limits
from parsers.hidden_content import Hidden, noted
from parsers.office.headers_footers import with_margins
from parsers.office.opendocument.styles import DRAW, OFFICE, PRESENTATION, STYLE, SVG, TABLE, TEXT, Styles, points
from parsers.office.opendocument.text import Story
from parsers.office.outline import outlined
from parsers.office.powerpoint.reading_order import Box, reading_order
from parsers.office.text_runs import join_blocks
from parsers.office.zip_container import ONLY_PICTURES, PROTECTED, opened
from parsers.tables import find_tables
from schema.documents import Block, Document
from schema.errors import UnreadableError

_MARGINS = [STYLE + name + side for name in ("header", "footer") for side in ("", "-left", "-first")]
_FURNITURE = ("date-time", "footer", "header", "page-number")


def parse(data: bytes) -> Document:
    kind = re.search(rb"opendocument\.(spreadsheet|presentation)", data[:200])
    with opened(data, ".odt" if not kind else ".ods" if kind[1] == b"spreadsheet" else ".odp") as (package, _):
        if b"encryption-data" in (package.read("META-INF/manifest.xml") or b""):
            raise UnreadableError(PROTECTED)
        content = package.xml("content.xml")
        shared = package.xml("styles.xml") if package.read("styles.xml") else content
        body = content.find(OFFICE + "body")[0]
        styles = Styles(shared, content)
        if body.tag == OFFICE + "spreadsheet":
            document = _spreadsheet(body, styles)
        elif body.tag in (OFFICE + "presentation", OFFICE + "drawing"):
            document = _presentation(body, styles)
        else:
            document = _text(body, styles, shared)
    if not document.blocks and not document.title and next(body.iter(DRAW + "image"), None) is not None:
        raise UnreadableError(ONLY_PICTURES)
    return document


def _text(body: Element, styles: Styles, shared: Element) -> Document:
    story = Story(styles)
    blocks = list(story.blocks(body))
    title, blocks = outlined(blocks, story.bold, story.title)
    margins = (each for each in shared.iter(*_MARGINS) if each.get(STYLE + "display") != "false")
    margin = Story(Styles(shared), margin=True)
    lines = (block.text for each in margins for block in margin.blocks(each))
    document = Document(blocks=tuple(with_margins(blocks, lines, title)), title=title)
    return noted(document, story.hidden.notes("in the document"))


def _spreadsheet(body: Element, styles: Styles) -> Document:
    sheets, notes = [], []
    story = Story(styles, sheet=True)
    for number, table in enumerate(body.iterchildren(TABLE + "table"), 1):
        if styles.get("table", table.get(TABLE + "style-name"), TABLE + "display") == "false":
            notes.append(f"sheet {number} is hidden")
            continue
        name = " ".join(table.get(TABLE + "name", "").split())
        story.hidden = Hidden()
        sheets.append((name, find_tables.blocks(story.grid(table), sheet=name)))
        notes += story.hidden.notes(f"on sheet {number}")
    return noted(Document(blocks=tuple(find_tables.named(sheets))), notes)


def _presentation(body: Element, styles: Styles) -> Document:
    slides = body.findall(DRAW + "page")
    limits.check(len(slides), limits.PAGES, "slides")
    blocks: list[Block] = []
    hidden: list[str] = []
    notes: list[str] = []
    title = None
    for page, slide in enumerate(slides, 1):
        if styles.get("drawing-page", slide.get(DRAW + "style-name"), PRESENTATION + "visibility") == "hidden":
            hidden.append(str(page))
            continue
        story = Story(styles, titled=False)
        shapes = [each for each in _shapes(slide, story) if each.get(PRESENTATION + "class") not in _FURNITURE]
        titles = [shape for shape in shapes if shape.get(PRESENTATION + "class") == "title"]
        heading = " ".join(join_blocks(story.blocks(shape)).text for shape in titles).strip()
        if page == len(hidden) + 1:
            title = heading or None
        elif heading:
            blocks.append(Block(kind="heading", text=heading, level=1, page=page))
        shapes = [shape for shape in shapes if shape not in titles]
        shapes = [shapes[index] for index in reading_order(list(map(_box, shapes)))]
        shapes += slide.findall(f"{PRESENTATION}notes/*[@{PRESENTATION}class='notes']")
        blocks += [replace(block, page=page) for shape in shapes for block in story.blocks(shape)]
        notes += story.hidden.notes(f"on slide {page}")
    notes += [f"hidden slides: {', '.join(hidden)}"] if hidden else []
    return noted(Document(blocks=tuple(blocks), title=title), notes)


def _shapes(parent: Element, story: Story) -> list[Element]:
    """Those with text. Shapes in a group have their places on the slide like any other."""
    found = []
    for shape in parent.iterchildren(DRAW + "*"):
        if story.hides(shape):
            continue
        if shape.tag in (DRAW + "g", DRAW + "a"):
            found += _shapes(shape, story)
        elif any("".join(paragraph.itertext()) for paragraph in shape.iter(TEXT + "p", TEXT + "h")):
            found.append(shape)
    return found


def _box(shape: Element) -> Box:
    def length(name: str) -> float:
        return points(shape.get(SVG + name)) or 0

    return Box(left=length("x"), top=length("y"), width=length("width"), height=length("height"))
