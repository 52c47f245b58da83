"""Counts the list items and headings of OpenDocument content, and gives each its label."""

import re

from lxml.etree import _Element as Element

from parsers import symbols
from parsers.numbering import numeral
from parsers.office.opendocument.styles import FO, LOEXT, STYLE, TEXT, OdfStyles

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_Counts = dict[int, int]  # by level, from 1


class OdfLists:
    """Call `open` for each outermost list, and the other methods for its items and for headings, all in order."""

    def __init__(self, styles: OdfStyles) -> None:
        self._styles = styles
        self._headings: _Counts = {}
        self._by_id: dict[str | None, _Counts] = {}
        self._by_style: dict[str | None, _Counts] = {}

    def open(self, element: Element) -> _Counts:
        """The list's counts, which it shares with any list that it continues."""
        style, counts = element.get(TEXT + "style-name"), None
        if earlier := element.get(TEXT + "continue-list"):
            counts = self._by_id.get(earlier)
        elif element.get(TEXT + "continue-numbering") == "true":
            counts = self._by_style.get(style)
        self._by_id[element.get(_XML_ID)] = self._by_style[style] = counts = {} if counts is None else counts
        return counts

    def item(self, item: Element, style: str | None, level: int, counts: _Counts) -> str:
        style = item.get(TEXT + "style-override") or style or self._list_style(item[0])
        return self._next(self._styles.list_levels(style), level, counts, item.get(TEXT + "start-value"))

    def heading(self, heading: Element, level: int) -> str:
        if heading.get(TEXT + "is-list-header") == "true" or self._list_style(heading) == "":
            return ""
        restart = heading.get(TEXT + "start-value", "1") if heading.get(TEXT + "restart-numbering") == "true" else None
        return self._next(self._styles.outline, level, self._headings, restart)

    def _list_style(self, paragraph: Element) -> str | None:
        return self._styles.get("paragraph", paragraph.get(TEXT + "style-name"), STYLE + "list-style-name")

    def _next(self, levels: dict[int, Element], level: int, counts: _Counts, restart: str | None) -> str:
        for deeper in [counted for counted in counts if counted > level]:
            del counts[deeper]
        if level in counts:
            counts[level] += 1
        for at in levels:
            if at <= level:
                counts.setdefault(at, int(levels[at].get(TEXT + "start-value", 1)))
        if restart:
            counts[level] = int(restart)
        if (own := levels.get(level)) is None:
            return ""
        if character := own.get(TEXT + "bullet-char"):
            fonts = (part.get(FO + "font-family") or part.get(STYLE + "font-name") for part in own)
            return symbols.bullet(character, next(filter(None, fonts), "").strip("'"))

        def written(at: int) -> str:
            first = levels[at].get(STYLE + "num-format", "").partition(",")[0] if at in levels and at <= level else ""
            if first and own.get(LOEXT + "is-legal") == "true" and not first.isdigit():
                first = "1"
            return first and numeral(counts[at], first, doubled=levels[at].get(STYLE + "num-letter-sync") == "true")

        if pattern := own.get(LOEXT + "num-list-format") or own.get(STYLE + "num-list-format"):
            return re.sub(r"%(\d+)%", lambda place: written(int(place[1])), pattern)
        shown = sorted(at for at in levels if level - int(own.get(TEXT + "display-levels", 1)) < at <= level)
        number = ".".join(filter(None, map(written, shown)))
        return (
            f"{own.get(STYLE + 'num-prefix', '')}{number}{own.get(STYLE + 'num-suffix', '')}" if written(level) else ""
        )
