"""Counts a Word document's numbered paragraphs, and gives each its label."""

import re
from collections.abc import Mapping, Sequence

from lxml.etree import _Element as Element

from parsers import symbols
from parsers.numbering import numeral
from parsers.office.word.properties import W, is_on, setting

# Each of Word's formats, by how it writes 1. Any other is written in digits.
_FIRST = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}
_FIRST |= {"ordinal": "1st", "cardinalText": "One", "ordinalText": "First", "russianLower": "а", "russianUpper": "А"}
_FIRST |= {"decimalEnclosedCircle": "①", "decimalEnclosedCircleChinese": "①", "ideographTraditional": "甲"}
_FIRST |= {"aiueoFullWidth": "ア", "ganada": "가"}
_FIRST |= dict.fromkeys(("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting"), "一")
_LEVELS = range(9)


class WordLists:
    def __init__(self, numbering: Element | None, styles: Mapping[str, Element]) -> None:
        definitions = [] if numbering is None else list(numbering)
        self._lists = {element.get(W + "numId"): element for element in definitions if element.tag == W + "num"}
        self._templates = {
            element.get(W + "abstractNumId"): element for element in definitions if element.tag == W + "abstractNum"
        }
        self._styles = styles
        self._levels: dict[str, list[Element | None]] = {}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def __contains__(self, list_id: str) -> bool:
        return list_id in self._lists

    def level_of_style(self, list_id: str, style_ids: Sequence[str]) -> int | None:
        """The level that the list ties to the nearest of these styles."""
        tied = [setting(definition, "pStyle") for definition in self._definitions(list_id)]
        return next((tied.index(style) for style in style_ids if style in tied), None)

    def next_label(self, list_id: str, level: int) -> str:
        """Counts a paragraph, and returns its label. An ordinary bullet gives ""."""
        level = min(max(level, 0), _LEVELS[-1])
        definitions = self._definitions(list_id)
        definition, counts = definitions[level], self._count(list_id, level)
        pattern = setting(definition, "lvlText")
        if definition is None or _format(definition) == "bullet":
            fonts = None if definition is None else definition.find(f"{W}rPr/{W}rFonts")
            return symbols.bullet(pattern or "", "" if fonts is None else fonts.get(W + "ascii", ""))

        def written(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            form = _format(definitions[at])
            if at > level or form in ("none", "bullet"):
                return ""
            # Legal numbering writes "Section 4.01" under "Article IV".
            legal = is_on(definition, "isLgl") and form != "decimalZero"
            return numeral(counts[at], "1" if legal else _FIRST.get(form, form))

        label = re.sub(r"%([1-9])", written, f"%{level + 1}." if pattern is None else pattern)
        return "" if is_on(definition, "rPr", "vanish") else label

    def _count(self, list_id: str, level: int) -> dict[int, int]:
        # Lists made from one template count on from each other, unless one says where it starts.
        definitions, counts = self._definitions(list_id), self._counts.setdefault(self._template(list_id), {})
        for deeper in [counted for counted in counts if counted > level]:
            if level < int(setting(definitions[deeper], "lvlRestart") or deeper):
                del counts[deeper]
        for at in range(level + 1):
            restart = setting(_at_level(self._lists[list_id], "lvlOverride", at), "startOverride")
            if at not in counts or (restart and (list_id, at) not in self._begun):
                counts[at] = int(restart or setting(definitions[at], "start") or 0)
            elif at == level:
                counts[at] += 1
            self._begun.add((list_id, at))
        return counts

    def _template(self, list_id: str) -> str | None:
        """The id of the list's template. One that only names a list style stands for that style's template."""
        own = setting(self._lists[list_id], "abstractNumId")
        style = self._styles.get(setting(self._templates.get(own), "numStyleLink") or "")
        return setting(self._lists.get(setting(style, "pPr", "numPr", "numId")), "abstractNumId") or own

    def _definitions(self, list_id: str) -> list[Element | None]:
        if list_id not in self._levels:
            template = self._templates.get(self._template(list_id))
            own = (_at_level(_at_level(self._lists[list_id], "lvlOverride", at), "lvl", at) for at in _LEVELS)
            self._levels[list_id] = [
                _at_level(template, "lvl", at) if definition is None else definition
                for at, definition in enumerate(own)
            ]
        return self._levels[list_id]


def _format(definition: Element | None) -> str:
    """The name of a level's format or, for a custom one such as "001, 002, 003, ...", its first number."""
    form = None if definition is None else next(definition.iter(W + "numFmt"), None)
    return "decimal" if form is None else str(form.get(W + "format", form.get(W + "val", ""))).partition(",")[0]


def _at_level(parent: Element | None, tag: str, level: int) -> Element | None:
    return None if parent is None else parent.find(f"{W}{tag}[@{W}ilvl='{level}']")
