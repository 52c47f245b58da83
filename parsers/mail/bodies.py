"""Reads a mail's body, in plain text or HTML, as the parts that its sender wrote and the parts that it quotes."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from parsers.html import html_blocks, html_tables
from parsers.html.visible_content import BREAKS, attribute, is_hidden
from parsers.mail import quote_headers, quoted_mail
from parsers.mail.quoted_mail import BodyLine, OlderMail, Stretch
from parsers.text import plain_text
from schema.documents import Block
from schema.errors import UnreadableError

_QUOTE_MARKS = re.compile(r"(?:> ?)*")
# Alone among unquoted lines, ">5%" is a comparison.
_COMPARISON = re.compile(r">[\d=$€£]")
_SOFT_BREAK = re.compile(r"(?<!^--) \n", re.MULTILINE)


class BodyPart(NamedTuple):
    mail: OlderMail | None  # None for the sender's own words
    blocks: list[Block]


def plain(text: str, sent: date | None, *, soft_break: str | None = None) -> list[BodyPart]:
    """If the body is format=flowed, `soft_break` replaces the line breaks within paragraphs."""
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise UnreadableError("the message is encrypted; save a decrypted copy")
    unmarked = list(_unmarked(re.split(r"\r\n?|\n", text)))
    lines = [BodyLine(depth, " ".join(line.split())) for depth, line in unmarked]
    starts = [Stretch(0, None), *quoted_mail.stretches(lines, sent)]
    parts = []
    for stretch, end in zip(starts, [*(stretch.start for stretch in starts[1:]), len(lines)], strict=True):
        start = stretch.start + (stretch.header.lines if stretch.header else 0)
        own = "\n".join(line for _, line in unmarked[start:end])
        parts.append(_part(stretch, plain_text.blocks(own if soft_break is None else _SOFT_BREAK.sub(soft_break, own))))
    return [part for part in parts if part.blocks]


def html(markup: str, sent: date | None, read: Callable[[BeautifulSoup], list[Block]]) -> list[BodyPart]:
    """`read` turns a tree into blocks. It gets the whole tree, with a marker wherever another message begins."""
    page = html_blocks.tree(markup)
    lines = _html_lines(page)
    unmarked = _unmarked([f" {line.text}" if line.whole else line.text for line in lines])
    found = [BodyLine(line.depth + depth, text.strip()) for line, (depth, text) in zip(lines, unmarked, strict=True)]
    for line, bare in zip(lines, found, strict=True):
        if bare.depth > line.depth:
            line.drop_start(len(line.text.replace(" ", "")) - len(bare.text.replace(" ", "")))
    starts = {secrets.token_hex(16): stretch for stretch in quoted_mail.stretches(found, sent)}
    for marker, stretch in starts.items():
        tag = page.new_tag("div")
        tag.string = marker
        first = lines[stretch.start]
        if first.whole and first.whole.name == "table" and first.whole is lines[stretch.start - 1].whole:
            first.whole["role"], first.whole = "presentation", None  # it holds several messages, so it is no data
        first.opening().insert_before(page.new_tag("hr"), tag)  # or a term without a definition would join it
        for line in lines[stretch.start : stretch.start + (stretch.header.lines if stretch.header else 0)]:
            line.drop_start(len(line.text))
    parts: list[tuple[Stretch, list[Block]]] = [(Stretch(0, None), [])]
    for block in read(page):
        if block.text in starts:
            parts.append((starts[block.text], []))
        else:
            parts[-1][1].append(block)
    return [part for part in (_part(stretch, blocks) for stretch, blocks in parts) if part.blocks]


def of_blocks(blocks: Sequence[Block], sent: date | None) -> list[BodyPart]:
    """Divides a body that has been read already, as Outlook's rich text is."""
    lines = [(at, line) for at, block in enumerate(blocks) for line in (*quote_headers.as_lines(block.text), "")]
    starts = [Stretch(0, None), *quoted_mail.stretches([BodyLine(0, line) for _, line in lines], sent)]
    firsts = [0, *(lines[stretch.start][0] for stretch in starts[1:]), len(blocks)]
    parts = (BodyPart(stretch.mail, [*blocks[firsts[at] : firsts[at + 1]]]) for at, stretch in enumerate(starts))
    return [part for part in parts if part.blocks]


def _part(stretch: Stretch, blocks: list[Block]) -> BodyPart:
    header = [Block(kind="paragraph", text=stretch.header.text)] if stretch.header else []
    return BodyPart(stretch.mail, header + blocks)


def _unmarked(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each line without its quote marks, after their number."""
    marked = [at for at, line in enumerate(lines) if line.startswith(">")]
    if all(_COMPARISON.match(lines[at].replace(" ", "", 1)) and not _follows_header(lines, at) for at in marked):
        yield from ((0, line) for line in lines)
        return
    for at, line in enumerate(lines):
        near = [*lines[max(at - 1, 0) : at], *lines[at + 1 : at + 2]]
        in_quote = any(other.startswith(">") and not _COMPARISON.match(other) for other in near)
        marks = _QUOTE_MARKS.match(line) if in_quote or not _COMPARISON.match(line) else None
        end = marks.end() if marks else 0
        yield line.count(">", 0, end), line[end:]


def _follows_header(lines: Sequence[str], at: int) -> bool:
    """Whether a line like "On ..., Ada wrote:" stands above this one."""
    above = [" ".join(line.split()) for line in lines[max(at - 4, 0) : at] if line.strip()]
    headers = (quote_headers.find(above[-count:], None) for count in (1, 2) if above)
    return any(header and header.sent for header in headers)


@dataclass
class _HtmlLine:
    depth: int
    whole: Tag | None  # the table or code around it, which no marker may divide
    strings: list[NavigableString] = field(default_factory=list)
    text: str = ""

    def opening(self) -> PageElement:
        """Where the line begins. A marker inside a list item or a heading would take the place of its text."""
        node: PageElement = self.whole or next(string for string in self.strings if string.strip())
        while node.parent and node.parent.name not in ("body", "[document]", "td", "th") and _is_first(node):
            node = node.parent
        return node

    def drop_start(self, count: int) -> None:
        """Removes the first characters, not counting white space."""
        for at, string in enumerate(self.strings):
            if count and string.strip():
                visible = [match.end() for match in re.finditer(r"\S", string)][:count]
                count -= len(visible)
                self.strings[at] = NavigableString(string[visible[-1] :])
                string.replace_with(self.strings[at])


def _is_first(node: PageElement) -> bool:
    return not any(other.get_text().strip() for other in node.previous_siblings)


def _html_lines(page: BeautifulSoup) -> list[_HtmlLine]:
    """The lines that a reader sees. Not recursive, because tags that were never closed nest thousands deep."""
    for quoted in page.select("pre.moz-quote-pre, pre[wrap]"):  # Thunderbird's quote of plain text, which is no code
        quoted.name = "div"
        for string in list(quoted.strings):
            first, *rest = string.split("\n")
            string.replace_with(first, *(part for line in rest for part in (page.new_tag("br"), line)))
    lines = [_HtmlLine(0, None)]
    stack: list[tuple[Tag, Iterator[PageElement], int, Tag | None]] = [(page, page.children, 0, None)]

    def end_line(*, even_if_empty: bool = False) -> None:
        lines[-1].text = " ".join("".join(lines[-1].strings).split())
        if lines[-1].text or even_if_empty:
            lines.append(_HtmlLine(0, None))

    while stack:
        tag, children, depth, whole = stack[-1]
        if (child := next(children, None)) is None:
            stack.pop()
            if _breaks_line(tag, whole):
                end_line()
                end_line(even_if_empty=tag.name in ("p", "table"))
        elif isinstance(child, Tag) and not is_hidden(child):
            if child.name == "br" or _breaks_line(child, whole):
                end_line(even_if_empty=child.name == "br")
            if child.name == "blockquote" and _is_quote(child, lines):
                depth += 1
            if child.name == "pre" or (child.name == "table" and not html_tables.is_layout(child)):
                whole = whole or child
            stack.append((child, child.children, depth, whole))
        elif isinstance(child, NavigableString) and not isinstance(child, PreformattedString):
            lines[-1].depth, lines[-1].whole = depth, whole
            lines[-1].strings.append(child)
    end_line()
    return lines


def _breaks_line(tag: Tag, whole: Tag | None) -> bool:
    """A label and its value may be two cells of a row."""
    return tag.name in BREAKS and not (tag.name in ("td", "th") and (whole or (tag.parent and tag.parent.find("th"))))


def _is_quote(blockquote: Tag, above: Sequence[_HtmlLine]) -> bool:
    """Editors also use the tag to indent the sender's own text."""
    if attribute(blockquote, "type") == "cite" or "quote" in " ".join(blockquote.get_attribute_list("class")):
        return True
    return _follows_header([line.text for line in above[-4:]], min(len(above), 4))
