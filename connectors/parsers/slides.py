"""PowerPoint presentations: each visible slide's title, text, tables and notes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml.ns import qn
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape
from pptx.slide import Slide
from pptx.table import Table
from pptx.text.text import TextFrame

from connectors.parsers.office import opened
from connectors.parsers.rows import table
from connectors.parsers.runs import Run, could_be_heading, join_runs
from schema.documents import Block, Document

_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE}
_MARGINS = {PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER}
_BULLETS = tuple(qn(f"a:{name}") for name in ("buNone", "buAutoNum", "buChar", "buBlip"))


def parse(data: bytes) -> Document:
    title = None
    blocks: list[Block] = []
    with opened(data, ".pptx") as stream:
        slides = enumerate(pptx.Presentation(stream).slides, 1)
        shown = [(page, slide) for page, slide in slides if slide.element.get("show") not in ("0", "false")]
        for page, slide in shown:
            titles = [s for s in slide.shapes if isinstance(s, Shape) and _placeholder(s) in _TITLES]
            heading = " ".join(word for shape in titles for word in shape.text_frame.text.split())
            if page == shown[0][0]:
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
    return Document(blocks=tuple(blocks), title=title)


def _placeholder(shape: BaseShape) -> PP_PLACEHOLDER | None:
    return shape.placeholder_format.type if shape.is_placeholder else None


def _shapes(shapes: Iterable[BaseShape], slide: Slide, page: int) -> Iterator[Block]:
    # Shapes are stored back to front. Placeholders follow their layout's reading order, which
    # keeps a column with its caption; anything drawn by hand is read from the top.
    ordered = list(shapes)
    if not all(shape.is_placeholder for shape in ordered):
        ordered.sort(key=lambda shape: (shape.top or 0, shape.left or 0))
    for shape in ordered:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, slide, page)
        elif isinstance(shape, GraphicFrame) and shape.has_table:
            yield from table(_grid(shape.table), page=page)
        elif isinstance(shape, Shape) and _placeholder(shape) not in _MARGINS:
            yield from _text(shape.text_frame, _list_styles(shape, slide), page)


def _grid(source: Table) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in source.rows:
        values = ["" if cell.is_spanned else " ".join(cell.text.split()) for cell in row.cells]
        for column, cell in enumerate(row.cells):
            # A cell merged downwards belongs to each of its rows.
            if cell._tc.vMerge and grid:
                values[column] = grid[-1][column]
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
        bullets = (each for source in sources if source is not None for each in source.iter(*_BULLETS))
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
        link = element.find(f"{qn('a:rPr')}/{qn('a:hlinkClick')}")
        relation = None if link is None else part.rels.get(link.get(qn("r:id")))
        text = " " if element.tag == qn("a:br") else element.findtext(qn("a:t"), "")
        yield text, relation.target_ref if relation and relation.is_external else None
