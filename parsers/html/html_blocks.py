"""Reads the flow of an HTML tree as blocks. Markdown arrives here too, once rendered."""

import re
import warnings
from collections import Counter
from dataclasses import replace

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

from parsers.html import html_tables
from parsers.html.as_shown import as_shown
from parsers.html.visible_content import BREAKS, HEADINGS, LISTS, TextRun, attribute, integer, walk
from parsers.left_out import LeftOut
from parsers.line_builder import LineBuilder
from parsers.pictures import placing
from parsers.tables import typed
from schema.documents import Block, BlockKind, EmphasisStyle, Formatting, Picture

# The rank of text that only looks like a heading, so that it never closes a real section.
MINOR_RANK = 6
_MAX_MINOR_HEADING = 80
_STYLES: dict[str, EmphasisStyle] = {"em": "italic", "i": "italic", "code": "code", "kbd": "code", "tt": "code"}
_ANCHOR = re.compile(r"[\w.:-]{1,100}")
_PLAIN = Formatting()
# The parser would drop whatever follows these; browsers carry on.
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


def tree(markup: str) -> BeautifulSoup:
    """Parses HTML, however malformed it is."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnusualUsageWarning)
        return BeautifulSoup(_EARLY_END.sub("", markup).encode(errors="replace"), "lxml", from_encoding="utf-8")


def item_number(item: Tag) -> int | None:
    """The number that `as_shown` gave to a list's item."""
    return integer(item, "value", 0) if item.has_attr("value") else None


def read(page: Tag, left_out: LeftOut | None = None) -> list[Block]:
    """Reads a whole page, and counts in `left_out` what it does not read."""
    as_shown(page, LeftOut() if left_out is None else left_out)
    return read_rewritten(page)


def read_rewritten(root: Tag) -> list[Block]:
    """Reads any part of a page that `as_shown` has rewritten."""
    return _BlockReader().read(root)


def split_title(blocks: list[Block], stated: str | None) -> tuple[str | None, list[Block]]:
    """The title and the remaining blocks. A leading heading that nothing outranks can be the title."""
    if not blocks or blocks[0].kind != "heading":
        return stated, blocks
    first, *rest = blocks
    if stated:
        return stated, rest if rest and first.text.casefold() == stated.casefold() else blocks
    ranks = [block.level for block in rest if block.kind == "heading"]
    # Below rank 1, a heading with peers is only the first section.
    if first.level == 1 or all(rank > first.level for rank in ranks):
        return first.text, rest
    return None, blocks


class _BlockReader:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._line = LineBuilder()
        self._depth = 0  # of lists
        self._ranks: list[int] = []
        self._item_pending = False  # an item has opened and has no text yet
        self._number: int | None = None
        self._is_lifted = False  # that item stands for the empty one around it
        self._after_break = False
        self._term_pending = False  # the line holds a term, which its definition will join
        self._skip: set[int] = set()
        self._styles = Counter[EmphasisStyle]()  # how many tags of each are open
        self._quotes: list[int] = []  # for each open quotation, the depth of lists around it
        self._anchors: list[str] = []  # for the next block
        self._above: list[Picture] = []  # likewise
        self._met: list[Picture] = []  # after the first words of the current line

    def read(self, root: Tag) -> list[Block]:
        for event in walk(root, skip=self._skip):
            if isinstance(event, TextRun):
                styles = [style for style, count in self._styles.items() if count]
                self._line.add(
                    event.text, url=event.url, bold=event.bold, styles=[*styles, "strong"] if event.bold else styles
                )
                if event.text.strip():
                    self._after_break = self._term_pending = False
            elif event.side == "open":
                self._open(event.tag)
                self._note_anchor(event.tag)
            else:
                self._close(event.tag)
        self._flush()
        below = [replace(picture, is_below=True) for picture in self._above]
        return [*self._blocks[:-1], *(placing.with_pictures(last, below) for last in self._blocks[-1:])]

    def _note_anchor(self, tag: Tag) -> None:
        if tag.attrs and (tag.name == "a" or tag.name in HEADINGS):
            self._anchors += filter(_ANCHOR.fullmatch, (attribute(tag, "id"), attribute(tag, "name")))

    def _open(self, tag: Tag) -> None:
        if tag.name in _STYLES:
            self._styles[_STYLES[tag.name]] += 1
        if tag.name == "img":
            (self._met if self._line.value().text else self._above).extend(placing.at_address(attribute(tag, "src")))
        if tag.name == "br":
            # Two in a row are how some editors write a paragraph break.
            if self._after_break and not self._ranks:
                self._flush()
            self._line.break_line()
            self._after_break = True
        if tag.name not in BREAKS:
            return
        if self._term_pending and tag.name in ("dd", "p", "div"):
            return
        self._flush()
        if tag.name in HEADINGS or tag.name == "summary":
            self._ranks.append(HEADINGS.get(tag.name, MINOR_RANK))
        elif tag.name in LISTS:
            self._depth += 1
        elif tag.name == "blockquote":
            self._quotes.append(self._depth)
        elif tag.name == "li":
            # "- 1. Pack" is one item whose text begins with a number, though Markdown makes two lists of it.
            only = self._item_pending and tag.parent and tag.parent.name == "ol" and not tag.find_next_sibling("li")
            self._item_pending, self._number, self._is_lifted = True, item_number(tag), bool(only)
        elif tag.name == "pre":
            text = _literal(tag).strip("\n").rstrip()
            is_program = tag.select_one('[class*="language-"]:not(.language-text, .language-txt)') is not None
            self._add_whole(tag, ([] if is_program else typed.in_code(text)) or [Block(kind="code", text=text)])
        elif tag.name == "table" and not html_tables.is_layout(tag):
            self._add_whole(tag, html_tables.blocks(tag))

    def _close(self, tag: Tag) -> None:
        if tag.name in _STYLES:
            self._styles[_STYLES[tag.name]] -= 1
        if tag.name not in BREAKS:
            return
        if tag.name == "dt":
            self._line.separate(":")
            self._term_pending = True
            return
        self._flush("caption" if tag.name == "figcaption" and tag.parent and tag.parent.table else "paragraph")
        if tag.name in HEADINGS or tag.name == "summary":
            self._ranks.pop()
        elif tag.name in LISTS:
            self._depth -= 1
        elif tag.name == "blockquote":
            self._quotes.pop()
        elif tag.name == "li":
            self._item_pending = False

    def _add_whole(self, tag: Tag, blocks: list[Block]) -> None:
        self._skip.add(id(tag))
        formatting = Formatting(quoted_at=self._quotes[0]) if self._quotes else None
        self._append([replace(block, level=self._depth, formatting=formatting) for block in blocks if block.text])
        shown = (edge.tag for edge in walk(tag) if not isinstance(edge, TextRun) and edge.side == "open")
        for image in (inner for inner in shown if inner.name == "img") if tag.img else ():
            self._above += placing.at_address(attribute(image, "src"))

    def _append(self, blocks: list[Block]) -> None:
        if blocks:
            self._blocks += [placing.with_pictures(blocks[0], self._above), *blocks[1:]]
            self._above, self._met = self._met, []

    def _flush(self, kind: BlockKind = "paragraph") -> None:
        line, self._line = self._line, LineBuilder()
        self._term_pending = False
        value = line.value()
        if not value.text:
            return
        level, number = self._depth, None
        if self._item_pending:
            kind, level, number = "item", max(level - self._is_lifted, 1), self._number
            self._item_pending = False
        elif self._ranks:
            kind, level = "heading", self._ranks[-1]
        elif kind == "paragraph" and line.all_bold and not level and _reads_as_heading(value.text):
            kind, level = "heading", MINOR_RANK
        formatting = Formatting(
            emphasis=() if kind == "heading" else tuple(line.emphasis),
            quoted_at=self._quotes[0] if self._quotes else None,
            anchors=tuple(dict.fromkeys(self._anchors)),
        )
        self._anchors = []
        block = Block(kind=kind, text=value.text, level=level, number=number, links=value.links)
        self._append([block if formatting == _PLAIN else replace(block, formatting=formatting)])


def _reads_as_heading(text: str) -> bool:
    """A bold sentence, or a label with its value, is a statement and must stay one."""
    return len(text) <= _MAX_MINOR_HEADING and not text.endswith((".", "!")) and ": " not in text


def _literal(tag: Tag) -> str:
    return "".join(
        event.text if isinstance(event, TextRun) else "\n"
        for event in walk(tag)
        if isinstance(event, TextRun) or (event.tag.name == "br" and event.side == "open")
    )
