"""Turns pages and passages into HTML in which source text stays text, and nothing loads from elsewhere."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from compiler.render import picture_marks
from compiler.render.statements import NOTICE_MARK
from schema.api.responses import Citation, Page
from text.anchors import HeadingAnchors
from text.snippets import from_best_match
from text.words import shorten, terms

SNIPPET_LENGTH = 320
Linker = Callable[[Citation], str]
_FOOTNOTE = re.compile(r"\[\^(\d+)\]")
_PAGE_FILE = re.compile(r"([^/:#?]+)\.md(#.*)?")
_ANCHOR = re.compile(r'<a id="([\w.:-]+)"></a>')
# Keeps a source's anchors apart from the ids of the screen around it.
ANCHOR_PREFIX = "s-"
_TAGS = {"a", "blockquote", "br", "code", "em", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "strong"}
_TAGS |= {"img", "s", "table", "tbody", "td", "th", "thead", "tr", "ul"}
_ATTRIBUTES = {"a": {"href", "class", "title", "aria-label", "id"}, "ol": {"start"}, "blockquote": {"class"}}
_ATTRIBUTES |= {"img": {"src", "alt", "loading"}}
_ATTRIBUTES |= {f"h{level}": {"id"} for level in range(2, 7)}


@dataclass(frozen=True, kw_only=True)
class Heading:
    anchor: str
    text: str
    level: int


@dataclass(frozen=True, kw_only=True)
class Article:
    byline: str
    html: Markup
    contents: list[Heading]


def _footnote(state: StateInline, silent: bool) -> bool:
    if not (match := _FOOTNOTE.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("footnote", "", 0).content = match[1]
    state.pos = match.end()
    return True


def _anchor(state: StateInline, silent: bool) -> bool:
    if not (match := _ANCHOR.match(state.src, state.pos)):
        return False
    if not silent:
        state.push("html_inline", "", 0).content = f'<a id="{ANCHOR_PREFIX}{match[1]}"></a>'
    state.pos = match.end()
    return True


def _picture(state: StateInline, silent: bool) -> bool:
    if not (match := picture_marks.MARK.match(state.src, state.pos)):
        return False
    if not silent:
        address = f"/source/{match[1]}/pictures/{match[3]}?revision={match[2]}"
        state.push("html_inline", "", 0).content = f'<img src="{address}" alt="A picture in the source" loading="lazy">'
    state.pos = match.end()
    return True


_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
_parser.inline.ruler.before("link", "footnote", _footnote)
_parser.inline.ruler.before("link", "anchor", _anchor)
_parser.inline.ruler.before("link", "picture", _picture)


def article(page: Page, folder: str, link: Linker) -> Article:
    """Renders a page without its title, page lists and footnotes, which the screen shows itself."""
    text = page.markdown.split("\n---\n", 1)[1]
    _, byline, *rest = (text.rpartition("\n\n[^1]: ")[0] or text).strip().split("\n\n", 2)
    tokens = _without_page_lists(_box_notices("".join(rest)), page)
    contents = _name_headings(tokens, page.title)
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "footnote":
            child.type, child.content = "html_inline", str(citation_mark(page.citations, int(child.content), link))
        elif child.type == "link_open" and (file := _PAGE_FILE.fullmatch(str(child.attrGet("href")))):
            child.attrSet("href", f"{folder}/{file[1]}{_prefixed(file[2] or '')}")
        elif child.type == "link_open":
            child.attrSet("href", _prefixed(str(child.attrGet("href"))))
    html = _parser.renderer.render(tokens, _parser.options, {})
    clean = nh3.clean(html, tags=_TAGS, attributes=_ATTRIBUTES, url_schemes={"http", "https", "mailto"})
    return Article(byline=byline, html=Markup(clean), contents=contents)


def _prefixed(href: str) -> str:
    return f"#{ANCHOR_PREFIX}{href[1:]}" if href.startswith("#") else href


def _name_headings(tokens: list[Token], title: str) -> list[Heading]:
    """Gives each heading the anchor that it has in git, and returns those for the table of contents."""
    anchors, contents = HeadingAnchors(), []
    anchors.add(title)
    for token, inside in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(child.content for child in inside.children or () if child.type == "text")
            token.attrSet("id", anchor := ANCHOR_PREFIX + anchors.add(words))
            contents += [Heading(anchor=anchor, text=words, level=int(token.tag[1]))] * (token.tag in ("h2", "h3"))
    return contents


def _box_notices(markdown: str) -> list[Token]:
    """Parses a page. The wiki's notices get a class, which tells them from a source's quotations."""
    lines, tokens = markdown.split("\n"), _parser.parse(markdown)
    for token, inside in zip(tokens, tokens[2:], strict=False):
        if token.type == "blockquote_open" and token.map and lines[token.map[0]] == f"> {NOTICE_MARK}":
            token.attrSet("class", "notice")
            inside.children = (inside.children or [])[2:]
    return tokens


def _without_page_lists(tokens: list[Token], page: Page) -> list[Token]:
    # Each list is a heading and a paragraph, of three tokens each.
    lists = [pages for pages in (page.related, page.backlinks) if pages]
    return tokens[: len(tokens) - 6 * len(lists)]


def snippet(text: str, query: str) -> Markup:
    """A result's most relevant part, with the query's words in bold."""
    query_terms, rest = set(terms(query)), from_best_match(text, query, SNIPPET_LENGTH)
    parts = re.split(r"(\w+)", shorten(rest, SNIPPET_LENGTH) + ("…" if len(rest) > SNIPPET_LENGTH else ""))
    return Markup().join(
        Markup("<b>{}</b>").format(part) if query_terms.intersection(terms(part)) else part for part in parts
    )


def citation_mark(citations: Sequence[Citation], n: int, link: Linker) -> Markup:
    if not 1 <= n <= len(citations):
        return Markup()
    cited = citations[n - 1]
    status = "approved" if cited.approval else "unconfirmed" if cited.unconfirmed else ""
    mark = Markup('<a class="cite {3}" href="{0}" title="{2}" aria-label="Source {1}: {2}">{1}</a>')
    return mark.format(link(cited), n, cited.source.title + (f" ({status})" if status else ""), status)
