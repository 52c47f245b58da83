"""The text of a Word paragraph as it is shown, with tracked changes accepted."""

import re
from collections.abc import Iterator, Mapping

from lxml.etree import _Element as Element

from parsers.left_out import LeftOut, Part
from parsers.office.headers_footers import PAGE_NUMBER
from parsers.office.text_runs import Run
from parsers.office.word.properties import W, is_on, setting
from parsers.office.zip_container import R, Relation
from parsers.symbols import CHECKED, UNCHECKED, symbol

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_UNREAD = {W + "pPr", W + "rPr", W + "rt"}
_CHARACTERS = {W + "tab": " ", W + "ptab": " ", W + "br": " ", W + "cr": " ", W + "noBreakHyphen": "-"}
_OPERATORS = {_M + "den": "/", _M + "sup": "^"}
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
# Word works these out as it shows the page, and saves no result.
_NUMBER_FIELD = re.compile(r"\s*(?:LISTNUM|AUTONUM)", re.IGNORECASE)
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)


class RunReader:
    """Reads the paragraphs of one part in order, because a field may run through several."""

    def __init__(self, relations: Mapping[str, Relation], left_out: LeftOut, *, margin: bool = False) -> None:
        self.notes: list[tuple[str, str]] = []  # the kind and id of each that was referred to
        self._urls = {key: relation.target for key, relation in relations.items() if relation.external}
        self._margin = margin
        self._fields: list[str] = []  # the instruction of each field that is open
        self._left_out = left_out

    def of(self, paragraph: Element) -> Iterator[Run]:
        return self._runs(paragraph, None)

    def _runs(self, parent: Element, url: str | None) -> Iterator[Run]:
        for element in parent:
            tag = element.tag
            if tag in (W + "t", _M + "t") or tag in _CHARACTERS:
                if not (self._margin and any(map(_PAGE_FIELD.match, self._fields))):
                    field = next(filter(None, map(_field_url, self._fields)), None)
                    yield _CHARACTERS.get(tag) or element.text or "", url or field
            elif tag == W + "fldChar":
                yield self._field_mark(element), None
            elif tag == W + "instrText" and self._fields:
                self._fields[-1] += element.text or ""
            elif tag == W + "hyperlink":
                target, anchor = self._urls.get(element.get(R + "id")), element.get(W + "anchor")
                yield from self._runs(element, f"{target}#{anchor}" if target and anchor else target)
            elif tag == W + "fldSimple":
                if self._margin and _PAGE_FIELD.match(element.get(W + "instr", "")):
                    yield PAGE_NUMBER, None
                else:
                    yield from self._runs(element, _field_url(element.get(W + "instr", "")) or url)
            elif tag == W + "sym":
                yield symbol(element.get(W + "font", ""), int(element.get(W + "char", "20"), 16)), url
            elif tag in _NOTES:
                self.notes.append((_NOTES[tag], element.get(W + "id")))
                yield f"[{len(self.notes)}]", None
            elif tag != W + "txbxContent" and is_shown(element):
                if tag in _OPERATORS and len(element):
                    yield _OPERATORS[tag], url
                yield from self._runs(element, url)

    def _field_mark(self, mark: Element) -> str:
        if mark.get(W + "fldCharType") == "begin":
            self._fields.append("")
            if (box := mark.find(f"{W}ffData/{W}checkBox")) is not None:
                return CHECKED if is_on(box, "default" if setting(box, "checked") is None else "checked") else UNCHECKED
            if (menu := mark.find(f"{W}ffData/{W}ddList")) is not None:
                entries = [entry.get(W + "val", "") for entry in menu.iter(W + "listEntry")]
                return "".join(entries[int(setting(menu, "result") or 0) :][:1])
        elif mark.get(W + "fldCharType") == "end" and self._fields:
            instruction = self._fields.pop()
            self._left_out[Part.FIELD_NUMBER] += bool(_NUMBER_FIELD.match(instruction))
            return PAGE_NUMBER if _PAGE_FIELD.match(instruction) and self._margin else ""
        return ""


def find(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost descendants with these names, looking through wrappers such as content controls."""
    tags = [W + name for name in names]
    for element in parent:
        if element.tag in tags:
            yield element
        elif len(element) and is_shown(element):
            yield from find(element, *names)


def is_shown(element: Element) -> bool:
    if element.tag == W + "sdt":
        return not is_on(element, "sdtPr", "showingPlcHdr")  # "Click here to enter text"
    return element.tag not in _UNREAD


def _field_url(instruction: str) -> str | None:
    match = _LINK_FIELD.match(instruction)
    return match[1] if match else None
