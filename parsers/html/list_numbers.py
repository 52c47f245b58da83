"""Works out the labels that a browser puts before list items, and before whatever CSS counters number."""

import re

from bs4 import Tag

from parsers.html.stylesheets import Styles
from parsers.html.visible_content import attribute, integer, is_hidden
from parsers.numbering import numeral

# Each of the styles, by how it writes 1.
_FIRST = {"decimal": "1", "decimal-leading-zero": "01", "lower-roman": "i", "upper-roman": "I", "lower-greek": "α"}
_FIRST |= {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_CONTENT = re.compile(r"""(["'])(.*?)\1|counter(s?)\(\s*([\w-]+)\s*(?:,\s*["'](.*?)["']\s*)?(?:,\s*([\w-]+)\s*)?\)""")
_COUNTER = re.compile(r"([A-Za-z_][\w-]*)(?:\s+(-?[0-9]{1,9}))?")


class Numbers:
    """Call `label` for every tag that shows, in the page's order."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._next: dict[int, int] = {}  # by the id of a list
        self._counters: dict[str, list[tuple[int, int]]] = {}  # by name, each nested scope's depth and value

    def label(self, tag: Tag, depth: int) -> str:
        before = self._styles.before(tag)
        for scopes in self._counters.values():
            scopes[:] = [scope for scope in scopes if scope[0] <= depth]
        self._count(self._styles.of(tag), depth)
        self._count(before, depth + 1)
        marker = self._marker(tag, tag.parent) if tag.name == "li" and tag.parent and tag.parent.name == "ol" else ""
        if "counter" not in (content := before.get("content", "")):
            return marker
        return " ".join("".join(map(self._written, _CONTENT.finditer(content))).split())

    def _marker(self, item: Tag, parent: Tag) -> str:
        backwards = parent.has_attr("reversed")
        if id(parent) not in self._next:
            items = sum(not is_hidden(tag) for tag in parent.find_all("li", recursive=False)) if backwards else 1
            self._next[id(parent)] = integer(parent, "start", items)
        count = integer(item, "value", self._next[id(parent)])
        self._next[id(parent)] = count + (-1 if backwards else 1)
        for tag in (item, parent):
            style = self._styles.of(tag)
            names = style.get("list-style-type", style.get("list-style", "")).lower().split()
            if first := next((_FIRST[name] for name in names if name in _FIRST), attribute(tag, "type")):
                return f"{numeral(count, first, doubled=False)}."
        return f"{count}."

    def _count(self, style: dict[str, str], depth: int) -> None:
        for name, value in _COUNTER.findall(style.get("counter-reset", "")):
            outer = [scope for scope in self._counters.get(name, []) if scope[0] < depth]
            self._counters[name] = [*outer, (depth, int(value or 0))]
        for name, step in _COUNTER.findall(style.get("counter-increment", "")):
            *outer, (at, value) = self._counters.get(name) or [(depth, 0)]
            self._counters[name] = [*outer, (at, value + int(step or 1))]

    def _written(self, part: re.Match[str]) -> str:
        quote, literal, nested, name, separator, style = part.groups()
        if quote:
            return re.sub(r"\\[0-9a-fA-F]{1,6} ?", " ", literal)  # escapes in labels are kinds of space
        values = [value for _, value in self._counters.get(name) or [(0, 0)]]
        first = _FIRST.get(style, "1")
        return (separator or "").join(numeral(value, first, doubled=False) for value in values[0 if nested else -1 :])
