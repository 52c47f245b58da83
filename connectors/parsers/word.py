"""Word documents. The XML is walked directly, since python-docx hides insertions and content controls."""

import re
from collections.abc import Iterator
from dataclasses import replace

import docx
from docx.document import Document as WordFile
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from lxml.etree import _Element as Element

from connectors.parsers.office import opened
from connectors.parsers.rows import table
from connectors.parsers.runs import Run, could_be_heading, join_runs
from connectors.parsers.word_styles import Styles, W, is_on, setting
from schema.documents import Block, Document

# A fallback repeats the drawing beside it for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNREAD = {W + "del", W + "moveFrom", W + "pPr", W + "rPr", W + "rt", _FALLBACK}
_CHARACTERS = {W + "tab": " ", W + "ptab": " ", W + "br": " ", W + "cr": " ", W + "noBreakHyphen": "-"}
_TEXT = {W + "t", qn("m:t")}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


def parse(data: bytes) -> Document:
    with opened(data, ".docx") as stream:
        return _Reader(docx.Document(stream)).read()


class _Reader:
    def __init__(self, file: WordFile) -> None:
        relations = file.part.rels
        numbering = [each for each in relations.values() if each.reltype == RELATIONSHIP_TYPE.NUMBERING]
        self._body = file.element.body
        self._styles = Styles(file.styles.element, numbering[0].target_part.element if numbering else None)
        self._urls = {key: each.target_ref for key, each in relations.items() if each.is_external}
        self._fields: list[str] = []  # the instruction of each field that is open
        self._bold: set[Block] = set()
        self._title: str | None = None

    def read(self) -> Document:
        blocks = list(self._blocks(self._body))
        ranks = [block.level for block in blocks if block.kind == "heading"]
        if not ranks:
            # Many authors never use heading styles, and make a short line bold instead.
            blocks = [replace(b, kind="heading", level=1) if b in self._bold else b for b in blocks]
        elif self._title is None and blocks[0].kind == "heading" and min(ranks[1:], default=10) > ranks[0]:
            self._title = blocks.pop(0).text
        return Document(blocks=tuple(blocks), title=self._title)

    def _blocks(self, container: Element) -> Iterator[Block]:
        for element in _find(container, "p", "tbl"):
            if element.tag == W + "tbl":
                yield from self._table(element)
                continue
            yield from self._paragraph(element)
            for box in _find(element, "txbxContent"):
                yield from self._blocks(box)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        text, links = join_runs(self._runs(paragraph, None))
        if not text and setting(paragraph, "pPr", "rPr", "del") is not None:
            return  # a deleted item takes no number
        role = self._styles.role(paragraph)
        if not text or re.fullmatch(r"toc (\d|heading)", role.style):
            return
        if role.style == "title" and self._title is None:
            self._title = text
        elif role.rank or role.style == "title":
            yield Block(kind="heading", text=text, level=role.rank or 1, links=links)
        elif role.depth:
            yield Block(kind="item", text=text, level=role.depth, number=role.number, links=links)
        else:
            block = Block(kind="paragraph", text=text, links=links)
            if could_be_heading(text) and _is_bold(paragraph):
                self._bold.add(block)
            yield block

    def _runs(self, parent: Element, url: str | None) -> Iterator[Run]:
        for element in parent:
            tag = element.tag
            if tag in _TEXT or tag in _CHARACTERS:
                field = next(filter(None, map(_field_url, self._fields)), None)
                yield _CHARACTERS.get(tag) or element.text or "", url or field
            elif tag == W + "fldChar":
                if element.get(W + "fldCharType") == "begin":
                    self._fields.append("")
                elif element.get(W + "fldCharType") == "end" and self._fields:
                    self._fields.pop()
            elif tag == W + "instrText" and self._fields:
                self._fields[-1] += element.text or ""
            elif tag == W + "hyperlink":
                target, anchor = self._urls.get(element.get(qn("r:id"))), element.get(W + "anchor")
                yield from self._runs(element, f"{target}#{anchor}" if target and anchor else target)
            elif tag == W + "fldSimple":
                yield from self._runs(element, _field_url(element.get(W + "instr", "")) or url)
            elif tag != W + "txbxContent" and _is_shown(element):
                yield from self._runs(element, url)

    def _table(self, element: Element) -> Iterator[Block]:
        rows = [row for row in _find(element, "tr") if setting(row, "trPr", "del") is None]
        cells = [list(_find(row, "tc")) for row in rows]
        if len(rows) == 1 or all(len(row) == 1 for row in cells):
            # A frame around ordinary text, with no headers to speak of.
            yield from (block for row in cells for cell in row for block in self._blocks(cell))
            return
        grid: list[list[str]] = []
        for row, row_cells in zip(rows, cells, strict=True):
            values = [""] * _columns(setting(row, "trPr", "gridBefore"), 0)
            for cell in row_cells:
                text = " ".join(filter(None, (self._cell_text(each) for each in _find(cell, "p"))))
                # A cell merged downwards belongs to each of its rows.
                if setting(cell, "tcPr", "vMerge") in ("", "continue") and grid:
                    text = text or "".join(grid[-1][len(values) : len(values) + 1])
                values += [text] + [""] * (_columns(setting(cell, "tcPr", "gridSpan"), 1) - 1)
            grid.append(values)
        yield from table(grid)

    def _cell_text(self, paragraph: Element) -> str:
        self._styles.role(paragraph)  # a list may run through the table
        return join_runs(self._runs(paragraph, None))[0]


def _find(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost descendants with these names, looking through wrappers such as content controls."""
    tags = [W + name for name in names]
    for element in parent:
        if element.tag in tags:
            yield element
        elif len(element) and _is_shown(element):
            yield from _find(element, *names)


def _is_shown(element: Element) -> bool:
    if element.tag == W + "r":
        return not is_on(element, "rPr", "vanish")
    if element.tag == W + "sdt":
        return not is_on(element, "sdtPr", "showingPlcHdr")  # "Click here to enter text"
    return element.tag not in _UNREAD


def _is_bold(paragraph: Element) -> bool:
    return all(is_on(run, "rPr", "b") for run in _find(paragraph, "r") if run.findtext(W + "t", "").strip())


def _field_url(instruction: str) -> str | None:
    match = _LINK_FIELD.match(instruction)
    return match[1] if match else None


def _columns(value: str | None, default: int) -> int:
    return min(int(value or default), 63)  # Word's own limit
