"""Walks the part of an HTML tree that a reader sees as content."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bs4 import Tag
from bs4.element import NavigableString, PageElement, PreformattedString

HEADINGS = {f"h{rank}": rank for rank in range(1, 7)}
LISTS = frozenset({"ul", "ol", "menu"})
BREAKS = frozenset(
    {*HEADINGS, *LISTS, "address", "article", "aside", "blockquote", "caption", "center", "dd", "details"}
    | {"div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"}
    | {"li", "main", "p", "pre", "section", "summary", "table", "td", "th", "tr"}
)
_SKIPPED_TAGS = frozenset(
    {"audio", "canvas", "iframe", "nav", "noscript", "object", "script", "select", "style", "svg"}
    | {"template", "textarea", "title", "video"}
)
_SKIPPED_ROLES = frozenset({"banner", "contentinfo", "navigation", "search"})
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BOLD = re.compile(r"font-weight\s*:\s*(\w+)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class TextRun:
    text: str
    url: str | None
    bold: bool


@dataclass(frozen=True, kw_only=True)
class Edge:
    tag: Tag
    side: Literal["open", "close"]


def walk(root: Tag, *, skip: set[int] | None = None) -> Iterator[TextRun | Edge]:
    """Yields the text and tags inside `root`, in order. Add a tag's `id()` to `skip` as it opens to skip its content.

    Not recursive, because tags that were never closed nest thousands deep.
    """
    stack: list[tuple[Tag, Iterator[PageElement], str | None, bool]] = [(root, root.children, None, False)]
    while stack:
        tag, children, url, bold = stack[-1]
        child = None if skip and id(tag) in skip else next(children, None)
        if child is None:
            stack.pop()
            if stack:
                yield Edge(tag=tag, side="close")
        elif isinstance(child, Tag):
            if not is_hidden(child):
                yield Edge(tag=child, side="open")
                stack.append((child, child.children, _url(child) or url, _is_bold(child, bold)))
        elif isinstance(child, NavigableString) and not isinstance(child, PreformattedString):
            yield TextRun(text=str(child), url=url, bold=bold)


def attribute(tag: Tag, name: str) -> str:
    value = tag.get(name)
    return value.strip() if isinstance(value, str) else ""


def integer(tag: Tag, name: str, default: int) -> int:
    value = attribute(tag, name)
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else default


def is_hidden(tag: Tag) -> bool:
    return (
        tag.name in _SKIPPED_TAGS
        or attribute(tag, "aria-hidden") == "true"
        or attribute(tag, "role") in _SKIPPED_ROLES
        or is_concealed(tag)
    )


def is_concealed(tag: Tag) -> bool:
    """Whether the page's author hid the tag from everyone."""
    return tag.has_attr("hidden") or bool(_HIDDEN_STYLE.search(attribute(tag, "style")))


def _url(tag: Tag) -> str:
    url = attribute(tag, "href") if tag.name == "a" else ""
    return "" if url.lower().startswith(("javascript:", "vbscript:", "data:")) else url


def _is_bold(tag: Tag, inherited: bool) -> bool:
    if weight := _BOLD.search(attribute(tag, "style")):
        return weight[1].lower() in ("bold", "bolder", "600", "700", "800", "900")
    return inherited or tag.name in ("b", "strong")
