"""Tells from a Word paragraph's style and numbering whether it is a title, a heading or a list item."""

import re
from dataclasses import dataclass

from lxml.etree import _Element as Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY_TEXT = 9  # the outline level that means "not a heading"


def setting(element: Element | None, *path: str) -> str | None:
    """The `w:val` of the descendant at `path`; an empty string if it is there without one."""
    for name in path:
        element = None if element is None else next(element.iterchildren(W + name), None)
    return None if element is None else str(element.get(W + "val", ""))


def is_on(element: Element | None, *path: str) -> bool:
    return setting(element, *path) not in (None, "0", "false", "off")


@dataclass(frozen=True, kw_only=True)
class ParagraphRole:
    style: str  # its name in lower case; built-in names are English in every language
    rank: int  # of a heading, else 0
    depth: int  # in a list, else 0
    number: int | None


class WordStyles:
    """A document's styles and lists. Call `role` once for each paragraph, in order, because it counts list numbers."""

    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {} if styles is None else {style.get(W + "styleId"): style for style in styles.iter(W + "style")}
        definitions = [] if numbering is None else list(numbering)
        self._lists = {element.get(W + "numId"): element for element in definitions if element.tag == W + "num"}
        self._templates = {
            element.get(W + "abstractNumId"): element for element in definitions if element.tag == W + "abstractNum"
        }
        self.any_hidden = any(is_on(style, "rPr", "vanish") for style in self._styles.values())
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def role(self, paragraph: Element) -> ParagraphRole:
        styles = self._ancestry(setting(paragraph, "pPr", "pStyle"))
        name = (setting(styles[0], "name") or "").lower() if styles else ""

        def inherited(*path: str) -> str | None:
            return next(filter(None, (setting(source, "pPr", *path) for source in (paragraph, *styles))), None)

        outline = int(inherited("outlineLvl") or _BODY_TEXT)
        rank = outline + 1 if outline < _BODY_TEXT else 0
        if named := re.fullmatch(r"heading ([1-9])", name):
            rank = int(named[1])
        list_id = inherited("numPr", "numId")
        if list_id is None or list_id not in self._lists:
            return ParagraphRole(style=name, rank=rank, depth=0, number=None)
        level = int(inherited("numPr", "ilvl") or 0)
        # "List Bullet 2" looks nested, but is the first level of a list of its own.
        nested = re.fullmatch(r"list (?:bullet|number) (\d)", name)
        depth = max(level + 1, int(nested[1]) if nested else 0)
        return ParagraphRole(style=name, rank=rank, depth=depth, number=self._count(list_id, level))

    def hides(self, run: Element, paragraph: Element) -> bool:
        """Whether the run is hidden text, by its own formatting or by a style."""
        own, outer = setting(run, "rPr", "rStyle"), setting(paragraph, "pPr", "pStyle")
        sources = (run, *self._ancestry(own), *self._ancestry(outer))
        return is_on(
            next((source for source in sources if setting(source, "rPr", "vanish") is not None), None), "rPr", "vanish"
        )

    def _ancestry(self, style_id: str | None) -> list[Element]:
        found: list[Element] = []
        while style_id and (style := self._styles.get(style_id)) is not None and style not in found:
            found.append(style)
            style_id = setting(style, "basedOn")
        return found

    def _count(self, list_id: str, level: int) -> int | None:
        # Lists made from one template count on from each other, unless one says where it starts.
        template = setting(self._lists[list_id], "abstractNumId")
        counts = self._counts.setdefault(template, {})
        for deeper in [counted for counted in counts if counted > level]:
            del counts[deeper]
        override = _at_level(self._lists[list_id], "lvlOverride", level)
        definition = _at_level(override, "lvl", level)
        if definition is None:
            definition = _at_level(self._templates.get(template), "lvl", level)
        if (list_id, level) not in self._begun and (restart := setting(override, "startOverride")):
            counts[level] = int(restart)
        elif level in counts:
            counts[level] += 1
        else:
            counts[level] = int(setting(definition, "start") or 1)
        self._begun.add((list_id, level))
        return None if setting(definition, "numFmt") in (None, "bullet", "none") else counts[level]


def _at_level(parent: Element | None, tag: str, level: int) -> Element | None:
    return None if parent is None else parent.find(f"{W}{tag}[@{W}ilvl='{level}']")
