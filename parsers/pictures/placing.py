"""Gives pictures their places among a document's blocks, without changing its text."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from urllib.parse import unquote

from lxml.etree import _Element as Element

from schema.documents import Block, Document, Formatting, Picture, pack

_RASTER = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|bmp|tiff?)$")
DATA_ADDRESS = re.compile(r"data:image/(?:png|jpe?g|gif|webp|bmp);base64,([\w+/=]+)")


def at_address(address: str) -> list[Picture]:
    """The picture that a web page or a Markdown file names, if it can be shown."""
    if inline := DATA_ADDRESS.match(address):
        return [Picture(kind="data", name=digest(inline[1]))]
    if re.match(r"(?i)https?://", address):
        return [Picture(kind="web", name=address)] if address.isprintable() else []
    path = unquote(re.split(r"[?#]", address, maxsplit=1)[0])
    is_local = path.isprintable() and not re.match(r"[A-Za-z][\w+.-]*:|//", address)
    return [Picture(kind="file", name=path)] if is_local and _RASTER.search(path) else []


def in_package(member: str, crop: Sequence[float] = ()) -> list[Picture]:
    """The picture in an office file's zip, if it can be shown."""
    can_be_shown = member.isprintable() and _RASTER.search(member)
    return [Picture(kind="member", name=member, box=tuple(crop))] if can_be_shown else []


def paths_of(picture: Picture, document: str) -> list[str]:
    """Where a picture's own file may be, given its document's path. A site's templates name it from the root."""
    folders = (posixpath.dirname(document), "") if picture.kind == "file" else ()
    return [posixpath.normpath(posixpath.join(folder, picture.name)).lstrip("/") for folder in folders]


def within_reach(paragraph: Element) -> list[Element]:
    """The paragraph and its neighbours, from any of which a shape may hang over its picture."""
    return [paragraph, *islice(paragraph.itersiblings(), 3), *islice(paragraph.itersiblings(preceding=True), 3)]


def digest(encoded: str) -> str:
    return hashlib.sha256(encoded.encode()).hexdigest()[:16]


def placed(blocks: Iterable[Block], met: list[Picture]) -> Iterator[Block]:
    """A reader appends to `met` as it yields `blocks`. Each picture goes above the next block, or below the last."""
    last = None
    for block in blocks:
        yield from [last] if last else []
        last = with_pictures(block, met)
        met.clear()
    if last:
        yield with_pictures(last, [replace(picture, is_below=True) for picture in met])


def placed_after(blocks: Sequence[Block], pictures: Mapping[int, Sequence[Picture]]) -> list[Block]:
    """`pictures` are keyed by how many blocks come before them. Those before all text are logos, and are left out."""
    return [
        with_pictures(block, [replace(picture, is_below=True) for picture in pictures.get(count, ())])
        for count, block in enumerate(blocks, 1)
    ]


def with_pictures(block: Block, pictures: Sequence[Picture]) -> Block:
    if not pictures:
        return block
    formatting = block.formatting or Formatting()
    return replace(block, formatting=replace(formatting, pictures=(*formatting.pictures, *pictures)))


def without_pictures(document: Document) -> Document:
    if not any(block.pictures for block in document.blocks):
        return document
    bare = (replace(b, formatting=b.formatting and replace(b.formatting, pictures=())) for b in document.blocks)
    return replace(document, blocks=pack(bare))
