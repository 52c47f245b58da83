"""Writes a stretch of a document's block as Markdown, with its links, emphasis and citation marks."""

import re
import string
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from schema.documents import Block, Emphasis, Hyperlink
from text import markup
from text.markup import escape
from text.words import URL

_DELIMITERS = {frozenset(["strong"]): "**", frozenset(["italic"]): "*", frozenset(["strong", "italic"]): "***"}
# Backslashes do nothing in a code span, so code that a table, a footnote or a plugin would act on stays plain text.
_UNFIT_CODE = re.compile(r"[`|]|<%|\{[{%]|\[[\[^]|\]\(|^\s*\$?=")
_DOLLAR = re.compile(r"\\.|`[^`]*`|\]\([^)]*\)|(\$)")
_BEFORE_BRACKET = re.compile(r"\\.|`[^`]*`|(!)(?=\[)")
LINE_BREAK = "\\\n"


def write(block: Block, start: int, end: int, href: Callable[[str], str | None], marks: Mapping[int, str]) -> str:
    """`href` gives a link's target, or None to leave it as text. `marks` follow the characters before their offsets."""
    text = block.text
    if not (block.links or block.formatting or marks or "://" in text or "$" in text):  # as most are
        return escape(text[start:end])
    links = [link for link in _links(block, href) if start <= link.start and link.end <= end]
    emphasis: Sequence[Emphasis] = block.formatting.emphasis if block.formatting else ()
    # A mark that falls inside a link goes after it.
    after: dict[int, str] = {}
    for offset, mark in sorted(item for item in marks.items() if start < item[0] <= end):
        at = next((link.end for link in links if link.start < offset < link.end), offset)
        after[at] = after.get(at, "") + mark
    linked = {link.start: link for link in links}
    around = _around_links(text, links, emphasis, start, end) if links and emphasis else {}
    emphasis = [span for span in emphasis if span.style not in ("strong", "italic") or span.start not in around]
    pieces = [around.get(start, "")]
    for a, b in pairwise(sorted({start, end, *after, *around, *linked, *(link.end for link in links)})):
        words = _emphasised(text, a, b, emphasis) if emphasis else escape(text[a:b])
        pieces += [markup.link(words, linked[a].url) if a in linked else words, around.get(b, "")]
        # After a mark, a bracket would make a link of it, and a colon a footnote.
        pieces.append(after[b] + "\\" * (b < end and text[b] in "(:") if b in after else "")
    written = "".join(pieces)
    if "![" in written:  # it would be an image
        written = _BEFORE_BRACKET.sub(lambda match: r"\!" if match[1] else match[0], written)
    if text.count("$") > 1:
        written = _DOLLAR.sub(lambda match: r"\$" if match[1] else match[0], written)
    return written


def _links(block: Block, href: Callable[[str], str | None]) -> list[Hyperlink]:
    """In order, with their targets. A web address in the text is a link too, unless it is code."""
    text, stated = block.text, list(block.links)
    if "://" in text:
        code = [span for span in block.formatting.emphasis if span.style == "code"] if block.formatting else []
        bare = (Hyperlink(start=match.start(), end=match.end(), url=match[0]) for match in URL.finditer(text))
        stated += (link for link in bare if not any(span.start <= link.start < span.end for span in code))
    found: list[Hyperlink] = []
    for link in sorted(stated, key=lambda link: link.start):
        if (found[-1].end if found else 0) <= link.start < link.end and (target := href(link.url)):
            found.append(Hyperlink(start=link.start, end=link.end, url=target))
    return found


def _around_links(
    text: str, links: Sequence[Hyperlink], emphasis: Sequence[Emphasis], start: int, end: int
) -> dict[int, str]:
    """By their offsets, the asterisks of emphasis that can simply enclose its links. Other emphasis stops at each."""
    found: dict[int, str] = {}
    stressed = [span for span in emphasis if span.style in ("strong", "italic")]
    for span in (span for span in stressed if start <= span.start and span.end <= end):
        touching = [other for other in stressed if other.start <= span.end and span.start <= other.end]
        crossed = [link for link in links if link.start < span.end and span.start < link.end]
        if (
            all((other.start, other.end) == (span.start, span.end) for other in touching)
            and all(span.start <= link.start and link.end <= span.end for link in crossed)
            and any(link.end - link.start < span.end - span.start for link in crossed)
            and not (text[span.start].isspace() or text[span.end - 1].isspace())
            and _may_border(text[span.start - 1] if span.start > start else " ", "[")
            and _may_border(text[span.end] if span.end < end else " ", ")")
        ):
            found[span.start] = found[span.end] = _DELIMITERS[frozenset(other.style for other in touching)]
    return found


def _emphasised(text: str, start: int, end: int, emphasis: Sequence[Emphasis]) -> str:
    near = [span for span in emphasis if span.start < end and span.end > start]
    edges = {start, end, *(edge for span in near for edge in (span.start, span.end) if start < edge < end)}
    pieces, closed = [], -1
    for a, b in pairwise(sorted(edges)):
        styles, piece = {span.style for span in near if span.start <= a < span.end}, text[a:b]
        core = piece.strip()
        if not core:
            pieces.append(LINE_BREAK if "break" in styles and start < a and b < end else " ")
            continue
        first, last = b - len(piece.lstrip()), a + len(piece.rstrip())
        before, following = text[first - 1] if first > start else " ", text[last] if last < end else " "
        words, delimiter = escape(core), _DELIMITERS.get(frozenset(styles), "")
        if "code" in styles and not _UNFIT_CODE.search(core):
            words, delimiter = core, "`"
        elif not (_may_border(before, core[0]) and _may_border(following, core[-1])):
            delimiter = ""
        if delimiter and first > closed:  # two that touch would read as one
            words, closed = f"{delimiter}{words}{delimiter}", last
        elif delimiter:
            words = escape(core)
        pieces.append(" " * (first > a) + words + " " * (last < b))
    return "".join(pieces)


def _may_border(outer: str, inner: str) -> bool:
    """Whether Markdown takes asterisks between these two characters for emphasis."""
    return inner.isalnum() or outer == " " or outer in string.punctuation or unicodedata.category(outer)[0] == "P"
