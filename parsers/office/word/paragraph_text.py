"""The text of a Word paragraph as it is shown, with tracked changes accepted."""

import re
from collections.abc import Iterator, Mapping

from lxml.etree import _Element as Element

from parsers.office.headers_footers import PAGE_NUMBER
from parsers.office.text_runs import Run, symbol
from parsers.office.word.styles import W, is_on, setting
from parsers.office.zip_container import R, Relation

_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
# A fallback repeats the drawing beside it for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNREAD = {W + "del", W + "moveFrom", W + "pPr", W + "rPr", W + "rt", _FALLBACK}
# Struck-out text was withdrawn; without its line it would read as true.
_HIDING = (W + "strike", W + "dstrike")
_CHARACTERS = {W + "tab": " ", W + "ptab": " ", W + "br": " ", W + "cr": " ", W + "noBreakHyphen": "-"}
_OPERATORS = {_M + "den": "/", _M + "sup": "^"}
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
_PAGE_FIELD = re.compile(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", re.IGNORECASE)


class RunReader:
    """Reads the paragraphs of one part in order, because a field may run through several."""

    def __init__(self, relations: Mapping[str, Relation], *, margin: bool = False) -> None:
        self.notes: list[tuple[str, str]] = []  # the kind and id of each that was referred to
        self._urls = {key: relation.target for key, relation in relations.items() if relation.external}
        self._margin = margin
        self._fields: list[str] = []  # the instruction of each field that is open
        self._last = ""

    def of(self, paragraph: Element) -> Iterator[Run]:
        self._last = ""
        for text, url in self._runs(paragraph, None):
            self._last = text or self._last
            yield text, url

    def _runs(self, parent: Element, url: str | None) -> Iterator[Run]:
        for element in parent:
            tag = element.tag
            if tag in (W + "t", _M + "t") or tag in _CHARACTERS:
                if not (self._margin and any(map(_PAGE_FIELD.match, self._fields))):
                    field = next(filter(None, map(_field_url, self._fields)), None)
                    yield _CHARACTERS.get(tag) or self._text(element), url or field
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

    def _text(self, element: Element) -> str:
        text: str = element.text or ""
        # An exponent or a typed footnote mark run into the number before it would make another number.
        joins = self._last[-1:].isdigit() and text[:1].isdigit()
        return f"^{text}" if joins and setting(element.getparent(), "rPr", "vertAlign") == "superscript" else text

    def _field_mark(self, mark: Element) -> str:
        if mark.get(W + "fldCharType") == "begin":
            self._fields.append("")
            if (box := mark.find(f"{W}ffData/{W}checkBox")) is not None:
                return "☒" if is_on(box, "default" if setting(box, "checked") is None else "checked") else "☐"
            if (menu := mark.find(f"{W}ffData/{W}ddList")) is not None:
                entries = [entry.get(W + "val", "") for entry in menu.iter(W + "listEntry")]
                return "".join(entries[int(setting(menu, "result") or 0) :][:1])
        elif mark.get(W + "fldCharType") == "end" and self._fields:
            return PAGE_NUMBER if _PAGE_FIELD.match(self._fields.pop()) and self._margin else ""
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
    if element.tag == W + "r":
        marks = (mark for look in element.iterchildren(W + "rPr") for mark in look.iterchildren(*_HIDING))
        return not any(map(is_on, marks))
    if element.tag == W + "sdt":
        return not is_on(element, "sdtPr", "showingPlcHdr")  # "Click here to enter text"
    return element.tag not in _UNREAD


def _field_url(instruction: str) -> str | None:
    match = _LINK_FIELD.match(instruction)
    return match[1] if match else None
