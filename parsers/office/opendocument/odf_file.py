"""Reads OpenDocument texts, spreadsheets and presentations.

No library is used, because Pandoc and odfdo return hidden text, and odfdo also hidden rows, columns and sheets.
"""

import re
from dataclasses import replace
from itertools import filterfalse

from lxml.etree import _Element as Element

from parsers import limits
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.left_out import LeftOut, Part
from parsers.office.headers_footers import with_headers_and_footers
from parsers.office.opendocument import unread_parts
from parsers.office.opendocument.styles import DRAW, OFFICE, PRESENTATION, STYLE, SVG, TABLE, TEXT, OdfStyles, points
from parsers.office.opendocument.text import ContentReader
from parsers.office.outline import title_and_blocks
from parsers.office.powerpoint.reading_order import ShapeBox, reading_order
from parsers.office.text_runs import join_blocks
from parsers.office.zip_container import PROTECTED, opened, reported
from parsers.pictures.placing import placed, placed_after
from parsers.tables import find_tables
from schema.documents import Block, Document, Picture
from schema.errors import UnreadableError

_MARGINS = [STYLE + name + side for name in ("header", "footer") for side in ("", "-left", "-first")]
_SLIDE_MARGINS = ("date-time", "footer", "header", "page-number")


def parse(data: bytes) -> Document:
    kind = re.search(rb"opendocument\.(spreadsheet|presentation)", data[:200])
    with opened(data, ".odt" if not kind else ".ods" if kind[1] == b"spreadsheet" else ".odp") as (package, _):
        if b"encryption-data" in (package.read("META-INF/manifest.xml") or b""):
            raise UnreadableError(PROTECTED)
        content = package.xml("content.xml")
        shared = package.xml("styles.xml") if package.read("styles.xml") else content
        body = content.find(OFFICE + "body")[0]
        styles, left_out = OdfStyles(shared, content), unread_parts.count(body, package)
        if body.tag == OFFICE + "spreadsheet":
            document = _spreadsheet(body, styles, left_out)
        elif body.tag in (OFFICE + "presentation", OFFICE + "drawing"):
            document = _presentation(body, styles, left_out)
        else:
            document = _text(body, styles, shared, left_out)
    return reported(document, left_out)


def _text(body: Element, styles: OdfStyles, shared: Element, left_out: LeftOut) -> Document:
    reader = ContentReader(styles)
    blocks = list(placed(reader.blocks(body), reader.pictures))
    title, blocks = title_and_blocks(blocks, reader.bold, reader.title)
    margins = (part for part in shared.iter(*_MARGINS) if part.get(STYLE + "display") != "false")
    margin = ContentReader(OdfStyles(shared), margin=True)
    lines = (block.text for part in margins for block in margin.blocks(part))
    document = Document(blocks=tuple(with_headers_and_footers(blocks, lines, title)), title=title)
    left_out[Part.STRUCK] = reader.struck
    return with_hidden_notes(document, reader.hidden.notes("in the document"))


def _spreadsheet(body: Element, styles: OdfStyles, left_out: LeftOut) -> Document:
    sheets, notes = [], []
    reader = ContentReader(styles, sheet=True)
    for number, table in enumerate(body.iterchildren(TABLE + "table"), 1):
        if styles.get("table", table.get(TABLE + "style-name"), TABLE + "display") == "false":
            notes.append(f"sheet {number} is hidden")
            continue
        name = " ".join(table.get(TABLE + "name", "").split())
        reader.hidden = HiddenContent()
        sheets.append((name, find_tables.blocks(reader.grid(table), sheet=name)))
        notes += reader.hidden.notes(f"on sheet {number}")
    left_out[Part.STRUCK] = reader.struck
    return with_hidden_notes(Document(blocks=tuple(find_tables.named(sheets))), notes)


def _presentation(body: Element, styles: OdfStyles, left_out: LeftOut) -> Document:
    slides = body.findall(DRAW + "page")
    limits.check(len(slides), limits.PAGES, "slides")
    blocks: list[Block] = []
    hidden: list[str] = []
    notes: list[str] = []
    title = None
    pictures: dict[int, list[Picture]] = {}  # by how many blocks come before them
    for page, slide in enumerate(slides, 1):
        if styles.get("drawing-page", slide.get(DRAW + "style-name"), PRESENTATION + "visibility") == "hidden":
            hidden.append(str(page))
            continue
        reader = ContentReader(styles, titled=False)
        shapes = [shape for shape in _shapes(slide, reader) if shape.get(PRESENTATION + "class") not in _SLIDE_MARGINS]
        titles = [shape for shape in shapes if shape.get(PRESENTATION + "class") == "title"]
        heading = " ".join(join_blocks(reader.blocks(shape)).text for shape in titles).strip()
        if page == len(hidden) + 1:
            title = heading or None
        elif heading:
            blocks.append(Block(kind="heading", text=heading, level=1, page=page))
        shapes = [shape for shape in shapes if shape not in titles]
        shapes = [shapes[index] for index in reading_order(list(map(_box, shapes)))]
        shapes += slide.findall(f"{PRESENTATION}notes/*[@{PRESENTATION}class='notes']")
        blocks += [replace(block, page=page) for shape in shapes for block in reader.frame(shape)]
        for frame in filterfalse(ContentReader(styles).hides, slide.iterchildren(DRAW + "frame")):
            pictures.setdefault(len(blocks), []).extend(unread_parts.picture(frame, styles))
        left_out[Part.STRUCK] += reader.struck
        notes += reader.hidden.notes(f"on slide {page}")
    notes += [f"hidden slides: {', '.join(hidden)}"] if hidden else []
    return with_hidden_notes(Document(blocks=tuple(placed_after(blocks, pictures)), title=title), notes)


def _shapes(parent: Element, reader: ContentReader) -> list[Element]:
    """Returns the visible shapes that have text or a description, including those inside groups."""
    found = []
    for shape in parent.iterchildren(DRAW + "*"):
        if reader.hides(shape):
            continue
        if shape.tag in (DRAW + "g", DRAW + "a"):
            found += _shapes(shape, reader)
        elif unread_parts.description(shape) or any(
            "".join(paragraph.itertext()) for paragraph in shape.iter(TEXT + "p", TEXT + "h")
        ):
            found.append(shape)
    return found


def _box(shape: Element) -> ShapeBox:
    def length(name: str) -> float:
        return points(shape.get(SVG + name)) or 0

    return ShapeBox(left=length("x"), top=length("y"), width=length("width"), height=length("height"))
