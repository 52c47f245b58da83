"""Looks up what an OpenDocument style says, through the styles that it is based on."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

OFFICE, STYLE, TEXT, TABLE, DRAW, PRESENTATION, SVG, FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "text", "table", "drawing", "presentation", "svg-compatible", "xsl-fo-compatible")
)
LOEXT = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"
HREF = "{http://www.w3.org/1999/xlink}href"
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12}


def points(length: str | None) -> float | None:
    """Converts a length such as "2.5cm" to points."""
    match = re.fullmatch(r"(-?\d*\.?\d+)([a-z]+)", length or "")
    return float(match[1]) * _POINTS.get(match[2], 1) if match else None


def _levels(style: Element | None) -> dict[int, Element]:
    return {} if style is None else {int(level.get(TEXT + "level", 1)): level for level in style}


class OdfStyles:
    def __init__(self, *roots: Element) -> None:
        """Each root is a file of the document. A style in a later one replaces an earlier style of the same name."""
        groups = [
            group for root in roots for group in root.iterchildren(OFFICE + "styles", OFFICE + "automatic-styles")
        ]
        self._styles = {
            (style.get(STYLE + "family", "list"), style.get(STYLE + "name")): style
            for group in groups
            for style in group.iterchildren(STYLE + "style", TEXT + "list-style")
        }
        self.outline = _levels(next((style for group in groups for style in group.iter(TEXT + "outline-style")), None))
        self._known: dict[tuple[str, str | None, str], str | None] = {}

    def get(self, family: str, name: str | None, attribute: str) -> str | None:
        key = (family, name, attribute)
        if key not in self._known:
            values = (part.get(attribute) for style in self._ancestry(family, name) for part in (style, *style))
            self._known[key] = next((value for value in values if value is not None), None)
        return self._known[key]

    def name(self, paragraph_style: str | None) -> str:
        """The name of the style that the author chose, such as "Title", not of the automatic style (P1) based on it."""
        styles = self._ancestry("paragraph", paragraph_style)
        named = (style.get(STYLE + "name") for style in styles if style.getparent().tag == OFFICE + "styles")
        return next(named, paragraph_style or "").replace("_20_", " ")

    def list_levels(self, list_style: str | None) -> dict[int, Element]:
        """The definition of each level of a list style, from 1. `outline` has those of the headings."""
        return _levels(self._styles.get(("list", list_style)))

    def _ancestry(self, family: str, name: str | None) -> Iterator[Element]:
        seen = set()
        while name not in seen and (style := self._styles.get((family, name))) is not None:
            yield style
            seen.add(name)
            name = style.get(STYLE + "parent-style-name")
