"""Partitions HTML with `unstructured`, and turns the elements that it finds into blocks.

This is the last step of the library's own epub, rst and msg partitioners. We call it ourselves, because they keep
hidden text and lose list numbers and merged cells.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING

from bs4 import Tag

from parsers.hidden_content import HiddenContent
from parsers.html import html_blocks, html_tables
from parsers.html.as_shown import as_shown
from parsers.html.visible_content import LISTS, TextRun, is_hidden, walk
from parsers.left_out import LeftOut
from parsers.other_formats import unstructured_setup
from schema.documents import Block, Hyperlink

if TYPE_CHECKING:
    from unstructured.documents.elements import Element

# The library skips what is inside these, or for <main> what is outside.
_CONTAINERS = ("details", "figcaption", "figure", "form", "main", "summary")
_TABLE_PARTS = ("caption", "tbody", "td", "tfoot", "th", "thead", "tr")
# The library copies this attribute to each element inside a tag, which lets us find the tag again.
_TAG_INDEX = "data-page-number"
# The library silently stops reading where tags nest 256 deep, as they do in mail that never closes them.
_MAX_DEPTH = 200
_UNSAFE_LINKS = ("javascript:", "vbscript:", "data:")


def read(markup: str, hidden: HiddenContent, left_out: LeftOut | None = None) -> list[Block]:
    """Returns the visible content of the HTML. Hidden rows and columns count in `hidden`, the rest in `left_out`."""
    unstructured_setup.load()
    from unstructured.partition.html import partition_html

    page = html_blocks.tree(markup)
    remove_hidden(page, hidden, LeftOut() if left_out is None else left_out)
    if _depth(page) > _MAX_DEPTH:
        return html_blocks.read_rewritten(page)
    _simplify(page)
    tags = page.find_all(["li", "table"])
    for position, tag in enumerate(tags):
        tag[_TAG_INDEX] = str(position)

    blocks: list[Block] = []
    begun: set[int] = set()  # the list items whose first block has been read
    for element in partition_html(text=str(page), languages=[""]):
        index = element.metadata.page_number
        if index is None:
            blocks.append(_block(element, depth=0))
            continue
        tag = tags[index]
        depth = len(tag.find_parents(LISTS))
        if tag.name == "table":
            blocks += [replace(row, level=depth) for row in html_tables.blocks(tag)]
        elif (block := _block(element, depth)).kind == "paragraph" and index not in begun:
            blocks.append(replace(block, kind="item", level=max(depth, 1), number=html_blocks.item_number(tag)))
        else:
            blocks.append(block)
        begun.add(index)
    return blocks


def remove_hidden(page: Tag, hidden: HiddenContent, left_out: LeftOut) -> None:
    """Removes what a reader of the page would not see, and struck-out text."""
    # Pandoc hides a caption from screen readers when it repeats the picture's description. Everyone else sees it.
    for caption in page.find_all("figcaption"):
        caption.attrs.pop("aria-hidden", None)
    html_tables.remove_hidden(page, hidden)
    as_shown(page, left_out)
    # A picture would split its paragraph in two.
    for tag in page.find_all(lambda tag: is_hidden(tag) or tag.name in ("img", "input", "embed")):
        tag.extract()
    # Its labels are text by now, and Pandoc would number it again.
    for ordered in page.find_all("ol"):
        ordered.name = "ol" if ordered.find("li", value=True, recursive=False) else "ul"


def _depth(page: Tag) -> int:
    steps = (1 if event.side == "open" else -1 for event in walk(page) if not isinstance(event, TextRun))
    return max(accumulate(steps), default=0)


def _simplify(page: Tag) -> None:
    """Rewrites the markup that the library would drop or misread."""
    for table in [table for table in page.find_all("table") if html_tables.is_layout(table)]:
        parts = [part for part in table.find_all(_TABLE_PARTS) if part.find_parent("table") is table]
        for tag in (table, *parts):
            tag.name = "div"
    for tag in page.find_all(True):
        tag.attrs.pop(_TAG_INDEX, None)
        if tag.name in _CONTAINERS:
            tag.name = "div"
        elif tag.name == "dt" and (definition := tag.find_next_sibling()) and definition.name == "dd":
            first = definition.find(True, recursive=False)
            start = first if first and first.name == "p" else definition
            start.insert(0, f"{tag.extract().get_text().strip().removesuffix(':')}: ")


def _block(element: "Element", depth: int) -> Block:
    if element.category == "CodeSnippet":
        return Block(kind="code", text=element.text.rstrip(), level=depth)
    links = tuple(_links(element))
    if element.category == "Title":
        return Block(kind="heading", text=element.text, level=(element.metadata.category_depth or 0) + 1, links=links)
    return Block(kind="paragraph", text=element.text, level=depth, links=links)


def _links(element: "Element") -> Iterator[Hyperlink]:
    """The library gives the text of each link but not its place, so the text is looked up."""
    end = 0
    for text, url in zip(element.metadata.link_texts or (), element.metadata.link_urls or (), strict=True):
        if (start := element.text.find(text, end)) >= 0 and not url.strip().lower().startswith(_UNSAFE_LINKS):
            end = start + len(text)
            yield Hyperlink(start=start, end=end, url=url.strip())
