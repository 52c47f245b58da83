"""PowerPoint presentations: each visible slide's title, text, tables, charts and notes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.package import Package
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.slide import Slide
from pptx.table import Table
from pptx.text.text import TextFrame

from parsers import limits
from parsers.hidden_content import with_hidden_notes
from parsers.office import drawings
from parsers.office.powerpoint.reading_order import ShapeBox, reading_order
from parsers.office.text_runs import Run, could_be_heading, join_blocks, join_runs
from parsers.office.zip_container import ONLY_PICTURES, opened
from parsers.tables import merged_cells
from parsers.tables.rows import Value
from schema.documents import Block, Document
from schema.errors import UnreadableError

_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE}
_MARGINS = {PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER}
_OFF = ("0", "false")
_BULLETS = tuple(qn(f"a:{name}") for name in ("buNone", "buAutoNum", "buChar", "buBlip"))


def parse(data: bytes) -> Document:
    title = None
    blocks: list[Block] = []
    hidden_parts: list[str] = []
    with opened(data, ".pptx") as (_, stream):
        # Not pptx.Presentation, which turns templates and shows away.
        slides: list[Slide] = list(Package.open(stream).presentation_part.presentation.slides)
        limits.check(len(slides), limits.PAGES, "slides")
        shown = {page: slide for page, slide in enumerate(slides, 1) if slide.element.get("show") not in _OFF}
        for page, slide in shown.items():
            _choose_content(slide)
            if count := _remove_hidden(slide):
                hidden_parts.append(f"hidden shapes on slide {page}: {count}")
            titles = [shape for shape in slide.shapes if isinstance(shape, Shape) and _placeholder(shape) in _TITLES]
            heading = " ".join(word for shape in titles for word in shape.text_frame.text.split())
            if page == next(iter(shown)):
                title = heading or None
            elif heading:
                blocks.append(Block(kind="heading", text=heading, level=1, page=page))
            body = list(_shapes([shape for shape in slide.shapes if shape not in titles], slide, page))
            # A bold line with nothing under it is a callout, and as a heading it would be lost.
            for block, following in zip_longest(body, body[1:]):
                alone = block.kind == "heading" and (following is None or following.kind == "heading")
                blocks.append(replace(block, kind="paragraph", level=0) if alone else block)
            if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
                blocks += _text(notes, [], page)
    if not blocks and not title and any(slide.element.xpath(".//p:pic") for slide in shown.values()):
        raise UnreadableError(ONLY_PICTURES)
    hidden = ", ".join(str(page) for page in range(1, len(slides) + 1) if page not in shown)
    hidden_parts += [f"hidden slides: {hidden}"] if hidden else []
    return with_hidden_notes(Document(blocks=tuple(blocks), title=title), hidden_parts)


def _remove_hidden(slide: Slide) -> int:
    """Removes hidden shapes, and returns how many of them had text, a chart or a diagram."""
    hidden = slide.element.xpath(".//p:spTree//*[*/p:cNvPr[@hidden='1' or @hidden='true']]")
    for shape in hidden:
        shape.getparent().remove(shape)
    return sum(bool(drawings.lines(shape)) or shape.tag == qn("p:graphicFrame") for shape in hidden)


def _choose_content(slide: Slide) -> None:
    """Unwraps shapes with equations. Each is wrapped with a picture of itself, and python-pptx would see neither."""
    for wrapper in slide.element.xpath("(.//p:spTree | .//p:grpSp)/*[local-name()='AlternateContent']"):
        for shape in wrapper.findall(f"{{*}}Choice[1]/{qn('p:sp')}"):
            wrapper.addprevious(shape)


def _placeholder(shape: BaseShape) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _shapes(shapes: Iterable[BaseShape], slide: Slide, page: int) -> Iterator[Block]:
    # Shapes are stored back to front. Placeholders follow their layout's reading order, which
    # keeps a column with its caption; anything drawn by hand is read by its place.
    ordered = [shape for shape in shapes if _is_read(shape)]
    if not all(shape.is_placeholder for shape in ordered):
        boxes = [
            ShapeBox(left=shape.left or 0, top=shape.top or 0, width=shape.width or 0, height=shape.height or 0)
            for shape in ordered
        ]
        ordered = [ordered[index] for index in reading_order(boxes)]

    def part(key: str) -> bytes | None:
        relation = slide.part.rels.get(key)
        return None if relation is None or relation.is_external else bytes(relation.target_part.blob)

    for shape in ordered:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, slide, page)
        elif isinstance(shape, Shape):
            yield from _text(shape.text_frame, _list_styles(shape, slide), page)
        elif isinstance(shape, GraphicFrame) and shape.has_table:
            yield from merged_cells.blocks(_grid(shape.table), page=page)
        else:
            yield from drawings.graphic(shape.element, part, page)


def _is_read(shape: BaseShape) -> bool:
    if isinstance(shape, Shape):
        return _placeholder(shape) not in _MARGINS and bool(shape.text_frame.text.strip())
    return isinstance(shape, GroupShape | GraphicFrame)


def _grid(source: Table) -> merged_cells.Grid:
    grid: merged_cells.Grid = []
    for row in source.rows:
        values: list[Value] = []
        for column, cell in enumerate(row.cells):
            if cell._tc.vMerge and grid and column < len(grid[-1]):
                values.append(grid[-1][column])
            elif cell._tc.hMerge and values:
                values.append(values[-1])
            else:
                values.append(join_blocks(_text(cell.text_frame, [], 0)))
        grid.append(values)
    return grid


def _list_styles(shape: Shape, slide: Slide) -> list[Any]:
    """Where a paragraph inherits its bullet from, nearest first."""
    styles = list(shape.element.xpath("p:txBody/a:lstStyle"))
    if shape.is_placeholder:
        layout, index = slide.slide_layout, shape.placeholder_format.idx
        styles += layout.element.xpath(f".//p:sp[p:nvSpPr/p:nvPr/p:ph/@idx={index}]/p:txBody/a:lstStyle")
        if _placeholder(shape) != PP_PLACEHOLDER.SUBTITLE:
            styles += layout.slide_master.element.xpath("p:txStyles/p:bodyStyle")
    return styles


def _text(frame: TextFrame, styles: list[Any], page: int) -> Iterator[Block]:
    counts: dict[int, int] = {}
    for paragraph in frame.paragraphs:
        text, links = join_runs(_runs(paragraph._p, frame.part))
        if not text:
            continue
        depth = paragraph.level + 1
        sources = [paragraph._p.pPr, *(style.find(qn(f"a:lvl{depth}pPr")) for style in styles)]
        bullets = (mark for source in sources if source is not None for mark in source.iter(*_BULLETS))
        bullet = next(bullets, None)
        previous = counts.get(depth)
        counts = {level: count for level, count in counts.items() if level < depth}
        if bullet is None or bullet.tag == qn("a:buNone"):
            if could_be_heading(text) and all(run.font.bold for run in paragraph.runs if run.text.strip()):
                yield Block(kind="heading", text=text, level=2, page=page, links=links)
            else:
                yield Block(kind="paragraph", text=text, page=page, links=links)
            continue
        if bullet.tag == qn("a:buAutoNum"):
            counts[depth] = previous + 1 if previous else int(bullet.get("startAt", 1))
        yield Block(kind="item", text=text, level=depth, number=counts.get(depth), page=page, links=links)


def _runs(paragraph: Any, part: Any) -> Iterator[Run]:
    for element in paragraph.iterchildren(qn("a:r"), qn("a:fld"), qn("a:br")):
        if element.find(qn("a:rPr")) is not None and element.find(qn("a:rPr")).get("strike", "noStrike") != "noStrike":
            continue  # withdrawn
        link = element.find(f"{qn('a:rPr')}/{qn('a:hlinkClick')}")
        relation = None if link is None else part.rels.get(link.get(qn("r:id")))
        text = " " if element.tag == qn("a:br") else element.findtext(qn("a:t"), "")
        yield text, relation.target_ref if relation and relation.is_external else None
