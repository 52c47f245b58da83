"""Reads a web page, leaving out what surrounds its content."""

import re
from dataclasses import replace

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from parsers.decoding import decode
from parsers.exports import confluence, notion_pages
from parsers.hidden_content import HiddenContent, with_hidden_notes
from parsers.html import html_blocks, html_tables
from parsers.html.as_shown import as_shown
from parsers.html.visible_content import attribute
from parsers.left_out import LeftOut, with_left_out
from schema.documents import Block, Document

_REFRESH = re.compile(r"""0\s*[;,]\s*url\s*=\s*["']?([^"']+)""", re.IGNORECASE)


def parse(data: bytes) -> Document:
    return from_text(decoded(data))


def decoded(data: bytes) -> str:
    """The page's markup as text. Its declared encoding applies unless the bytes contradict it."""
    return decode(data, declared=EncodingDetector.find_declared_encoding(data, is_html=True))


def from_text(markup: str) -> Document:
    page, hidden = html_blocks.tree(markup), HiddenContent()
    framed = confluence.remove_frame(page)
    notion_pages.tidy(page)
    html_tables.remove_hidden(page, hidden)
    as_shown(page, left_out := LeftOut())
    mains = page.find_all("main")
    blocks = html_blocks.read_rewritten(mains[0]) if len(mains) == 1 else []
    blocks = blocks or html_blocks.read_rewritten(page)

    if framed:
        document = replace(framed, blocks=tuple(html_blocks.split_title(blocks, framed.title)[1]))
    else:
        document = _document(page, blocks)
    return with_left_out(with_hidden_notes(document, hidden.notes("in tables")), left_out)


def _document(page: BeautifulSoup, blocks: list[Block]) -> Document:
    # The heading comes first, because <title> tends to carry the site's name as well.
    title, rest = html_blocks.split_title(blocks, None)
    stated = _title(page)
    if stated and (title is None or not rest or (blocks[0].level > 1 and title not in stated)):
        title, rest = html_blocks.split_title(blocks, stated)

    refresh = _REFRESH.match(_meta(page, "http-equiv", "refresh"))
    return Document(
        blocks=tuple(rest),
        title=title,
        description=" ".join(_meta(page, "name", "description").split()),
        keywords=tuple(filter(None, map(str.strip, _meta(page, "name", "keywords").split(",")))),
        redirect=refresh[1].strip() if refresh else None,
    )


def _title(page: BeautifulSoup) -> str:
    tag = page.find("title")
    if not isinstance(tag, Tag) or tag.find_parent("svg"):
        return ""
    return " ".join(tag.get_text().split())


def _meta(page: BeautifulSoup, key: str, name: str) -> str:
    tags = (
        tag for tag in page.find_all("meta") if attribute(tag, key).lower() == name and not tag.find_parent("noscript")
    )
    return next((attribute(tag, "content") for tag in tags), "")
