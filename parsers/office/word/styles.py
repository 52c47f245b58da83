"""Tells from a Word paragraph's style and numbering whether it is a title, a heading or a list item."""

import re
from dataclasses import dataclass

from lxml.etree import _Element as Element

from parsers.office.word.lists import WordLists
from parsers.office.word.properties import W, setting

_BODY_TEXT = 9  # the outline level that means "not a heading"


@dataclass(frozen=True, kw_only=True)
class ParagraphRole:
    style: str  # its name in lower case; built-in names are English in every language
    rank: int  # of a heading, else 0
    depth: int  # in a list, else 0
    label: str  # as "2.1" or "(a)"; empty for a bullet


class WordStyles:
    """A document's styles and lists. Call `role` once for each paragraph, in order, because it counts list numbers."""

    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {} if styles is None else {style.get(W + "styleId"): style for style in styles.iter(W + "style")}
        self._lists = WordLists(numbering, self._styles)
        self._default = next((key for key, style in self._styles.items() if _is_default(style)), None)
        self._ancestries: dict[str | None, list[Element]] = {}

    def role(self, paragraph: Element) -> ParagraphRole:
        styles = self._ancestry(setting(paragraph, "pPr", "pStyle") or self._default)
        name = (setting(styles[0], "name") or "").lower() if styles else ""

        def inherited(*path: str) -> str | None:
            return next(filter(None, (setting(source, "pPr", *path) for source in (paragraph, *styles))), None)

        outline = int(inherited("outlineLvl") or _BODY_TEXT)
        rank = outline + 1 if outline < _BODY_TEXT else 0
        if named := re.fullmatch(r"heading ([1-9])", name):
            rank = int(named[1])
        list_id = inherited("numPr", "numId")
        if list_id is None or list_id not in self._lists:
            return ParagraphRole(style=name, rank=rank, depth=0, label="")
        own = setting(paragraph, "pPr", "numPr", "ilvl")
        tied = None if own else self._lists.level_of_style(list_id, [style.get(W + "styleId") for style in styles])
        level = int(inherited("numPr", "ilvl") or 0) if tied is None else tied
        # "List Bullet 2" looks nested, but is the first level of a list of its own.
        nested = re.fullmatch(r"list (?:bullet|number) (\d)", name)
        depth = max(level + 1, int(nested[1]) if nested else 0)
        return ParagraphRole(style=name, rank=rank, depth=depth, label=self._lists.next_label(list_id, level))

    def formatting(self, run: Element, paragraph: Element) -> dict[str, Element]:
        """The run's properties by name, whether they are its own or come from a style."""
        own, outer = setting(run, "rPr", "rStyle"), setting(paragraph, "pPr", "pStyle")
        sources = (run, *self._ancestry(own), *self._ancestry(outer))
        return {
            element.tag.removeprefix(W): element
            for source in reversed(sources)
            for properties in source.iterchildren(W + "rPr")
            for element in properties
        }

    def _ancestry(self, style_id: str | None) -> list[Element]:
        if style_id not in self._ancestries:
            found = self._ancestries[style_id] = []
            key = style_id
            while key and (style := self._styles.get(key)) is not None and style not in found:
                found.append(style)
                key = setting(style, "basedOn")
        return self._ancestries[style_id]


def _is_default(style: Element) -> bool:
    return style.get(W + "type") == "paragraph" and style.get(W + "default") in ("1", "true")
