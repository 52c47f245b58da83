"""Word documents. The XML is walked directly, since python-docx hides insertions, notes and content controls."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lxml.etree import _Element as Element

from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.html import html_file
from parsers.left_out import LeftOut, Part
from parsers.mail import eml_file
from parsers.numbering import labelled
from parsers.office import drawings
from parsers.office.headers_footers import with_headers_and_footers
from parsers.office.outline import note, title_and_blocks
from parsers.office.text_runs import Run, could_be_heading, join_blocks, join_runs
from parsers.office.word.as_shown import as_shown, count_drawings, description, may_be_covered
from parsers.office.word.paragraph_text import RunReader, find
from parsers.office.word.properties import W, is_on, setting
from parsers.office.word.styles import WordStyles
from parsers.office.zip_container import Package, R, opened, reported
from parsers.pictures.placing import placed
from parsers.tables import merged_cells
from parsers.tables.rows import EMPTY, Bold, Value
from schema.documents import Block, Document, Picture


def parse(data: bytes) -> Document:
    with opened(data, ".docx") as (package, _):
        return _document(package, package.related("", "officeDocument")[0])


def _document(package: Package, main: str) -> Document:
    def related(kind: str) -> Element | None:
        return next(map(package.xml, package.related(main, kind)), None)

    def shown(name: str) -> Element:
        return as_shown(package.xml(name), styles, hidden, left_out)

    styles, hidden, left_out = WordStyles(related("styles"), related("numbering")), HiddenContent(), LeftOut()
    notes: dict[tuple[str, str], Value] = {}
    for kind in ("footnote", "endnote"):
        for name in package.related(main, f"{kind}s"):
            reader = _PartReader(package, name, styles, left_out)
            notes |= {(kind, element.get(W + "id")): reader.value(element) for element in shown(name)}

    body = shown(main).find(W + "body")
    count_drawings(body, left_out)
    reader = _PartReader(package, main, styles, left_out, notes=notes)
    blocks = list(placed(reader.blocks(body), reader.pictures))
    title, blocks = title_and_blocks(blocks, reader.bold, reader.title)
    left_out[Part.COMMENT] = 0 if (comments := related("comments")) is None else len(comments.findall(W + "comment"))

    relations = package.relations(main)
    margins = (relations[key].target for key in _header_footer_ids(body, related("settings")) if key in relations)
    lines = (
        block.text
        for name in dict.fromkeys(margins)
        for block in _PartReader(package, name, styles, left_out, margin=True).blocks(shown(name))
    )
    document = Document(blocks=tuple(with_headers_and_footers(blocks, lines, title)), title=title)
    document = with_hidden_notes(document, hidden.notes("in the document"))
    return reported(replace(document, omissions=(*document.omissions, *reader.omissions)), left_out)


def _header_footer_ids(body: Element, settings: Element | None) -> Iterator[str]:
    """The headers and footers in use. Word keeps those for first and even pages after they are switched off."""
    for section in body.iter(W + "sectPr"):
        shown = {"first": is_on(section, "titlePg"), "even": is_on(settings, "evenAndOddHeaders")}
        for reference in section.iterchildren(W + "headerReference", W + "footerReference"):
            if shown.get(reference.get(W + "type"), True):
                yield reference.get(R + "id")


class _PartReader:
    """Reads one part: the body, the notes, a header or a footer."""

    def __init__(
        self,
        package: Package,
        name: str,
        styles: WordStyles,
        left_out: LeftOut,
        *,
        notes: dict[tuple[str, str], Value] | None = None,
        margin: bool = False,
    ) -> None:
        self.title: str | None = None
        self.bold: set[Block] = set()
        self.omissions: list[str] = []  # of embedded web pages
        self.pictures: list[Picture] = []
        self._left_out = left_out
        self._begun = False
        self._package, self._styles, self._notes = package, styles, notes or {}
        self._relations = package.relations(name)
        self._runs = RunReader(self._relations, left_out, margin=margin)
        self._margin = margin
        self._nesting = 0  # of cells and notes, which are read as one line
        self._notes_written = 0

    def blocks(self, container: Element) -> Iterator[Block]:
        carried: list[Run] = []
        for element in find(container, "p", "tbl", "altChunk"):
            if element.tag == W + "p":
                carried += self._runs.of(element)
                # Deleting a paragraph's end joins it to the next, and a deleted item takes no number.
                following = element.getnext()
                if _is_deleted(element, "pPr", "rPr") and following is not None and following.tag == W + "p":
                    yield from self._anchored(element)
                    continue
                found = list(self._paragraph(element, carried))
                carried = []
                yield from found
                yield from self._new_notes(found[0].level if found and found[0].kind == "item" else 0)
                yield from self._anchored(element)
            else:
                yield from self._table(element) if element.tag == W + "tbl" else self._imported(element)
                yield from self._new_notes(0)

    def value(self, container: Element) -> Value:
        self._nesting += 1
        value = join_blocks(self.blocks(container))
        self._nesting -= 1
        return value

    def _paragraph(self, paragraph: Element, runs: Iterable[Run]) -> Iterator[Block]:
        text, links = join_runs(runs)
        if not text and (_is_deleted(paragraph, "pPr", "rPr") or is_on(paragraph, "pPr", "rPr", "vanish")):
            return
        role = self._styles.role(paragraph)
        # A table's first column may hold nothing but automatic numbers.
        only_label = role.label and self._nesting and len(paragraph.getparent().findall(W + "p")) == 1
        if not (text or only_label) or re.fullmatch(r"toc (\d|heading)", role.style):
            return
        self._begun = True
        if role.style == "title" and self.title is None and not self._nesting and not self._margin:
            self.title = text
        elif role.rank or role.style == "title":
            yield labelled(Block(kind="heading", text=text, level=role.rank or 1, links=links), role.label)
        elif role.style == "caption" and not self._nesting:
            yield replace(labelled(Block(kind="heading", text=text, links=links), role.label), kind="caption")
        elif role.depth:
            yield labelled(Block(kind="item", text=text, level=role.depth, links=links), role.label)
        else:
            block = Block(kind="paragraph", text=text, links=links)
            if not self._nesting and could_be_heading(text) and _is_bold(paragraph):
                self.bold.add(block)
            yield block

    def _new_notes(self, level: int) -> Iterator[Block]:
        while not self._nesting and self._notes_written < len(self._runs.notes):
            value = self._notes.get(self._runs.notes[self._notes_written], EMPTY)
            self._notes_written += 1
            if value.text:
                yield note(self._notes_written, value, level)

    def _anchored(self, paragraph: Element) -> Iterator[Block]:
        """The text boxes, charts and diagrams that hang from a paragraph."""
        if next(paragraph.iter(W + "drawing", W + "pict"), None) is None:
            return
        for frame in list(find(paragraph, "drawing", "pict")):
            for box in list(find(frame, "txbxContent")):
                yield from self.blocks(box)
                box.clear()  # or its charts would be read again below
            yield from drawings.graphic(frame, self._part)
            # A picture above all text is a logo, and would take the title's place.
            described = [description(frame)] if self._begun and not self._margin else []
            if described and drawings.is_picture(frame) and not may_be_covered(paragraph):
                self.pictures += drawings.picture(frame, self._member)
            texts = (*drawings.word_art(frame), *drawings.lines(frame), *described)
            yield from (Block(kind="paragraph", text=text) for text in texts if text)

    def _part(self, key: str) -> bytes | None:
        return self._package.read(self._member(key))

    def _member(self, key: str) -> str:
        relation = self._relations.get(key)
        return "" if relation is None or relation.external else relation.target

    def _imported(self, chunk: Element) -> Iterator[Block]:
        """Reads an embedded web page. Exporters wrap one in a document, and leave it to Word to convert."""
        key = chunk.get(R + "id", "")
        content = self._part(key)
        extension = self._relations[key].target.rpartition(".")[2].lower() if content else ""
        if not content or extension not in ("htm", "html", "xhtml", "mht", "mhtml"):
            self._left_out[Part.OBJECT] += 1
            return
        page = eml_file.saved_page(content) if extension.startswith("mht") else html_file.parse(content)
        self.omissions += page.omissions
        if page.title:
            yield Block(kind="heading", text=page.title, level=1)
        yield from page.blocks

    def _table(self, element: Element) -> Iterator[Block]:
        rows = [row for row in find(element, "tr") if not _is_deleted(row, "trPr")]
        cells = [[cell for cell in find(row, "tc") if setting(cell, "tcPr", "cellDel") is None] for row in rows]
        if self._margin or len(rows) == 1 or all(len(row) == 1 for row in cells):
            # A frame around ordinary text, with no headers to speak of.
            yield from (
                block for row in cells for cell in row if not _is_covered(cell, "vMerge") for block in self.blocks(cell)
            )
            return
        grid: merged_cells.Grid = []
        for row, row_cells in zip(rows, cells, strict=True):
            values = [EMPTY] * _columns(setting(row, "trPr", "gridBefore"), 0)
            # Shading sets a header or a label apart, as bold type does, unless it only stripes the rows.
            is_stripe = bool(grid) and all(map(_is_shaded, row_cells))
            for cell in row_cells:
                value = self.value(cell)
                kind = Bold if value.text and (_is_bold(cell) or (_is_shaded(cell) and not is_stripe)) else Value
                value = kind(text=value.text, links=value.links, indent=0 if values else _indent(cell))
                if _is_covered(cell, "vMerge") and grid:
                    value = next(iter(grid[-1][len(values) :]), value)
                elif _is_covered(cell, "hMerge") and values:
                    value = values[-1]
                values += [value] * _columns(setting(cell, "tcPr", "gridSpan"), 1)
            grid.append(values)
        # Rows that repeat on each page are the header, unless the author marked them all.
        marked = next((index for index, row in enumerate(rows) if not is_on(row, "trPr", "tblHeader")), 0)
        look = element.find(f"{W}tblPr/{W}tblLook")
        is_form = look is not None and (look.get(W + "firstRow"), look.get(W + "firstColumn")) == ("0", "1")
        is_form = is_form and all(len(row) <= 2 for row in cells) and not isinstance(grid[0][-1], Bold)
        yield from merged_cells.blocks(grid, header_rows=marked or (0 if is_form else None))


def _is_deleted(element: Element, *path: str) -> bool:
    return any(setting(element, *path, mark) is not None for mark in ("del", "moveFrom"))


def _is_covered(cell: Element, merge: str) -> bool:
    """Whether it continues a merged cell, in which case Word shows none of its own text."""
    return setting(cell, "tcPr", merge) in ("", "continue")


def _is_bold(paragraph: Element) -> bool:
    return all(is_on(run, "rPr", "b") for run in find(paragraph, "r") if run.findtext(W + "t", "").strip())


def _is_shaded(cell: Element) -> bool:
    shading = cell.find(f"{W}tcPr/{W}shd")
    return shading is not None and shading.get(W + "fill", "auto").upper() not in ("AUTO", "FFFFFF")


def _indent(cell: Element) -> int:
    indent = cell.find(f"{W}p/{W}pPr/{W}ind")
    twips = "" if indent is None else indent.get(W + "left") or indent.get(W + "start") or ""
    return int(twips) if twips.isdecimal() else 0


def _columns(value: str | None, default: int) -> int:
    return min(max(int(value or default), default), 63)  # Word's own limit
