"""Applies the few rules of a page's own style sheets that change what its text says."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bs4 import Tag
from soupsieve import SelectorSyntaxError

from parsers.html.visible_content import attribute

_MEANINGFUL = re.compile(r"(?i)line-through|vertical-align\s*:\s*super|list-style|counter|[bg]dings")
_BEFORE = re.compile(r"::?before$")
_MAX_RULES = 500  # each is a search of the whole page


class Styles:
    def __init__(self, page: Tag) -> None:
        self._declared: dict[tuple[int, bool], dict[str, str]] = {}
        rules = [rule for sheet in page.find_all("style") for rule in _rules(sheet.get_text())]
        used = {name for tag in page.find_all(class_=True) for name in classes(tag)} if rules else set()
        rules = [rule for rule in rules if used.issuperset(re.findall(r"\.([\w-]+)", rule[0].lower()))]
        # The more specific selector wins, and of two alike the later.
        for selector, body in sorted(rules[:_MAX_RULES], key=lambda rule: (rule[0].count("#"), rule[0].count("."))):
            with suppress(SelectorSyntaxError, NotImplementedError):
                for tag in page.select(_BEFORE.sub("", selector)):
                    key = (id(tag), bool(_BEFORE.search(selector)))
                    self._declared[key] = self._declared.get(key, {}) | _declarations(body)

    def of(self, tag: Tag) -> dict[str, str]:
        return self._declared.get((id(tag), False), {}) | _declarations(attribute(tag, "style"))

    def before(self, tag: Tag) -> dict[str, str]:
        """The style of what is generated before the tag's content."""
        return self._declared.get((id(tag), True), {})


def classes(tag: Tag) -> list[str]:
    return [name.lower() for name in tag.get_attribute_list("class") if name]


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector with its declarations. Rules inside @media and the like apply only at times, and are skipped."""
    opened: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)|<!--|-->", "", sheet)):
        if brace == "{":
            opened.append(text.rpartition(";")[2].strip())
        elif brace and opened:
            selectors = opened.pop()
            if not opened and not selectors.startswith("@") and _MEANINGFUL.search(text):
                yield from ((selector.strip(), text) for selector in selectors.split(","))


def _declarations(body: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in body.split(";") if declaration)
    return {name.strip().lower(): value.removesuffix("!important").strip() for name, _, value in pairs}
