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

from parsers import limits, symbols
from parsers.hidden_content import with_hidden_notes
from parsers.left_out import LeftOut, Part
from parsers.numbering import labelled, numeral
from parsers.office import drawings
from parsers.office.headers_footers import with_headers_and_footers
from parsers.office.powerpoint.reading_order import ShapeBox, reading_order
from parsers.office.text_runs import Run, could_be_heading, join_blocks, join_runs
from parsers.office.zip_container import opened, reported, xml
from parsers.pictures.placing import placed_after
from parsers.tables import merged_cells
from parsers.tables.rows import Bold, Value
from schema.documents import Block, Document, Picture

_TITLES = {PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE, PP_PLACEHOLDER.VERTICAL_TITLE}
_MARGINS = {PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.SLIDE_NUMBER}
_OFF = ("0", "false")
_BULLETS = tuple(qn(f"a:{name}") for name in ("buNone", "buAutoNum", "buChar", "buBlip"))
# A numbering scheme's name, such as "alphaLcParenBoth", begins with its series and ends with its punctuation.
_SERIES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I", "circleNum": "①"}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}


def parse(data: bytes) -> Document:
    title = None
    blocks: list[Block] = []
    hidden_parts: list[str] = []
    footers: list[str] = []
    left_out = LeftOut()
    pictures: dict[int, list[Picture]] = {}  # by how many blocks come before them
    with opened(data, ".pptx") as (_, stream):
        # Not pptx.Presentation, which turns templates and shows away.
        slides: list[Slide] = list(Package.open(stream).presentation_part.presentation.slides)
        limits.check(len(slides), limits.PAGES, "slides")
        shown = {page: slide for page, slide in enumerate(slides, 1) if slide.element.get("show") not in _OFF}
        for page, slide in shown.items():
            _choose_content(slide)
            if count := _remove_hidden(slide):
                hidden_parts.append(f"hidden shapes on slide {page}: {count}")
            _as_shown(slide, left_out)
            footers += [
                shape.text_frame.text for shape in slide.placeholders if _placeholder(shape) == PP_PLACEHOLDER.FOOTER
            ]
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
            pictures.setdefault(len(blocks), []).extend(_pictures(slide))
            if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
                _format_runs(notes._txBody, left_out)
                blocks += _text(notes, [], page)
    hidden = ", ".join(str(page) for page in range(1, len(slides) + 1) if page not in shown)
    hidden_parts += [f"hidden slides: {hidden}"] if hidden else []
    blocks = placed_after(blocks, pictures)
    document = Document(blocks=tuple(with_headers_and_footers(blocks, footers, title)), title=title)
    return reported(with_hidden_notes(document, hidden_parts), left_out)


def _pictures(slide: Slide) -> Iterator[Picture]:
    """Leaves out a picture that another shape lies over, since authors black out parts of a screenshot that way."""

    def member(key: str) -> str:
        relation = slide.part.rels.get(key)
        return "" if relation is None or relation.is_external else str(relation.target_part.partname).lstrip("/")

    shapes = list(slide.shapes)
    for at, shape in enumerate(shapes):
        if shape.element.tag == qn("p:pic") and not any(_overlap(shape, later) for later in shapes[at + 1 :]):
            yield from drawings.picture(shape.element, member)


def _overlap(one: BaseShape, other: BaseShape) -> bool:
    def meet(start: str, size: str) -> bool:
        a, b, c, d = (getattr(shape, name) or 0 for shape in (one, other) for name in (start, size))
        return bool(a < c + d and c < a + b)

    return not other.is_placeholder and meet("left", "width") and meet("top", "height")


def _as_shown(slide: Slide, left_out: LeftOut) -> None:
    """Rewrites the slide's text as its formatting shows it, and counts what is not read."""
    for fallback in list(slide.element.iter("{*}Fallback")):
        fallback.clear()
    _format_runs(slide.element, left_out)
    left_out.update(drawings.unread(slide.element))
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/comments") and not relation.is_external:
            left_out[Part.COMMENT] += sum(1 for _ in xml(relation.target_part.blob).iter("{*}cm", "{*}reply"))


def _format_runs(parent: Any, left_out: LeftOut) -> None:
    for look in parent.iter(qn("a:rPr")):
        if (element := look.getparent().find(qn("a:t"))) is None:
            continue
        text = element.text or ""
        # Struck-out text was withdrawn; without its line it would read as true.
        if look.get("strike", "noStrike") != "noStrike":
            left_out[Part.STRUCK] += bool(text.strip())
            text = ""
        fonts = {font.tag: font.get("typeface", "") for font in look}
        text = symbols.in_font(text, fonts.get(qn("a:latin"), ""))
        # The symbol font applies only to the private characters that stand for symbols.
        text = "".join(
            symbols.in_font(sign, fonts.get(qn("a:sym"), "")) if ord(sign) >> 8 == 0xF0 else sign for sign in text
        )
        element.text = symbols.raised(text) if look.get("baseline", "0")[:1] not in "0-" else text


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
            is_form = shape.table.first_col and not shape.table.first_row and len(shape.table.columns) == 2
            yield from merged_cells.blocks(_grid(shape.table), header_rows=0 if is_form else None, page=page)
        elif text := _description(shape):
            yield Block(kind="paragraph", text=text, page=page)
        else:
            yield from drawings.graphic(shape.element, part, page)


def _is_read(shape: BaseShape) -> bool:
    if isinstance(shape, Shape):
        return _placeholder(shape) not in _MARGINS and bool(shape.text_frame.text.strip())
    return isinstance(shape, GroupShape | GraphicFrame) or bool(_description(shape))


def _description(shape: BaseShape) -> str:
    """What the author wrote about a picture. An icon says nothing apart from what it is placed beside."""
    described = "".join(shape.element.xpath("p:nvPicPr/p:cNvPr/@descr"))
    return "" if symbols.icon(described) else symbols.picture_text(described, in_text=False)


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
                value = join_blocks(_text(cell.text_frame, [], 0))
                runs = [run for paragraph in cell.text_frame.paragraphs for run in paragraph.runs if run.text.strip()]
                is_bold = value.text and all(run.font.bold for run in runs)
                values.append(Bold(text=value.text, links=value.links) if is_bold else value)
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
    counts: dict[int, tuple[object, int]] = {}  # by depth, the numbering scheme and the last number
    for paragraph in frame.paragraphs:
        text, links = join_runs(_runs(paragraph._p, frame.part))
        if not text and not paragraph.runs:  # one that was struck out still takes a number
            continue
        depth = paragraph.level + 1
        sources = [paragraph._p.pPr, *(style.find(qn(f"a:lvl{depth}pPr")) for style in styles)]
        bullets = (mark for source in sources if source is not None for mark in source.iter(*_BULLETS))
        bullet = next(bullets, None)
        previous = counts.get(depth)
        counts = {level: count for level, count in counts.items() if level < depth}
        if bullet is None or bullet.tag == qn("a:buNone"):
            if text and could_be_heading(text) and all(run.font.bold for run in paragraph.runs if run.text.strip()):
                yield Block(kind="heading", text=text, level=2, page=page, links=links)
            elif text:
                yield Block(kind="paragraph", text=text, page=page, links=links)
            continue
        if bullet.tag == qn("a:buAutoNum"):
            scheme = (bullet.get("type", ""), int(bullet.get("startAt", 1)))
            counts[depth] = (scheme, previous[1] + 1 if previous and previous[0] == scheme else scheme[1])
            label = _label(scheme[0], counts[depth][1])
        else:
            font = bullet.getparent().find(qn("a:buFont"))
            label = symbols.bullet(bullet.get("char", ""), "" if font is None else font.get("typeface", ""))
        if text:
            yield labelled(Block(kind="item", text=text, level=depth, page=page, links=links), label)


def _label(scheme: str, count: int) -> str:
    first = next((first for name, first in _SERIES.items() if scheme.startswith(name)), "1")
    return next((form for name, form in _PUNCTUATION.items() if scheme.endswith(name)), "{}.").format(
        numeral(count, first)
    )


def _runs(paragraph: Any, part: Any) -> Iterator[Run]:
    for element in paragraph.iterchildren(qn("a:r"), qn("a:fld"), qn("a:br")):
        link = element.find(f"{qn('a:rPr')}/{qn('a:hlinkClick')}")
        relation = None if link is None else part.rels.get(link.get(qn("r:id")))
        text = " " if element.tag == qn("a:br") else element.findtext(qn("a:t"), "")
        yield text, relation.target_ref if relation and relation.is_external else None
