"""Notion's exports, which put a page's id into every file name and link."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import accumulate
from urllib.parse import unquote

from schema.documents import Block, Document, Hyperlink, pack

_ID = r"[0-9a-f]{32}"
_ANY_ID = re.compile(rf"[ 0/-]{_ID}")
_VIEW = re.compile(rf"(.* {_ID})\.csv")
_ID_IN_NAME = re.compile(rf" {_ID}(?:_all)?(?=(\.\w+)?$)")
# The zips that hold an export, the folders that they unzip to, and the heading of Notion's sidebar.
_WRAPPER = re.compile(
    r"([0-9a-f-]{36}_)?Export(Block)?-(?=[\d-]*[a-f])[0-9a-f-]{4,36}(-Part-\d+)?( \(?\d+\)?)?(\.zip)?"
    r"|Private & Shared"
)
# A relation is written "Name (link)", and an attached file as its path. Notion leaves brackets in a path as they are.
_PATH = r"(?:[^\s()]|\([^\s()]{0,100}\))"
_REFERENCE = re.compile(
    rf"(?<=\S) \((?P<page>https://(?:[\w-]+\.)?notion\.(?:so|site|com)/{_PATH}{{0,300}}{_ID}[^\s()]{{0,100}}"
    rf"|{_PATH}{{1,1000}}%20{_ID}\.(?:md|csv|html))\)"
    rf"|(?<!\S)(?P<file>[^\s:]{{1,1000}}%20{_ID}/\S{{0,1000}}[^\s,;])"
    rf"|(?<=\S) {_ID}(?:_all)?\.(?:md|csv|html)\b"  # the index of a workspace lists file names
)


def has_full_twin(name: str, siblings: Container[str]) -> bool:
    """Whether this is one view of a database, beside the file that has all its rows and columns."""
    view = _VIEW.fullmatch(name)
    return view is not None and f"{view[1]}_all.csv" in siblings


def view_of(path: str) -> str:
    """The path by which pages link to a database. Any other path is returned as it is."""
    return re.sub(rf"( {_ID})_all\.csv$", r"\1.csv", path)


def without_ids(path: str) -> str:
    """The path with the names that people gave, without ids and without the folders that the export added."""
    *folders, file = path.split("/")
    return "/".join(_ID_IN_NAME.sub("", name) for name in (*(f for f in folders if not _WRAPPER.fullmatch(f)), file))


def with_named_references(document: Document) -> Document:
    """Turns the paths and ids that stand for other pages and files into links."""
    if not any(map(_may_refer, document.blocks)):
        return document
    return replace(document, blocks=pack(_named(block) if _may_refer(block) else block for block in document.blocks))


def _may_refer(block: Block) -> bool:
    return block.kind != "code" and _ANY_ID.search(block.text) is not None


def _named(block: Block) -> Block:
    found = list(_REFERENCE.finditer(block.text))
    ends = [match.end() for match in found]
    removed = [0, *accumulate(len(match[0]) - len(_shown(match)) for match in found)]

    def moved(offset: int) -> int:
        before = bisect_right(ends, offset)
        return (min(offset, found[before].start()) if before < len(found) else offset) - removed[before]

    old = (replace(link, start=moved(link.start), end=moved(link.end)) for link in block.links)
    links = [link for link in old if link.start < link.end]
    linked = {link.end for link in links}
    new = (replace(link, start=moved(link.start), end=moved(link.end)) for link in _links(block, found))
    links += (link for link in new if link.start < link.end and link.end not in linked)
    return replace(
        block,
        text=_REFERENCE.sub(_shown, block.text),
        formatting=block.formatting and block.formatting.moved(moved),
        links=tuple(sorted(links, key=lambda link: link.start)),
        cells=tuple(replace(cell, start=moved(cell.start), end=moved(cell.end)) for cell in block.cells),
    )


def _shown(reference: re.Match[str]) -> str:
    return without_ids(unquote(reference["file"]).rpartition("/")[2]) if reference["file"] else ""


def _links(block: Block, found: list[re.Match[str]]) -> Iterator[Hyperlink]:
    """A relation's name reaches back to the start of its cell, or to the comma after the relation before it."""
    previous = 0
    for match in found:
        if match["file"]:
            yield Hyperlink(start=match.start(), end=match.end(), url=match["file"])
        elif match["page"] and (
            cell := next((cell for cell in block.cells if cell.start <= match.start() < cell.end), None)
        ):
            yield Hyperlink(start=max(cell.start, previous), end=match.start(), url=match["page"])
        previous = match.end() + len(", ")
