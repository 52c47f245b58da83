"""A parsed item: plain text in reading order, with its structure beside it."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

# "preview" is text that chat attached to a link: searchable, but not the author's own words.
# "caption" names the table whose rows follow it directly.
BlockKind = Literal["heading", "paragraph", "item", "caption", "row", "code", "preview"]


@dataclass(frozen=True, kw_only=True)
class Hyperlink:
    """`Block.text[start:end]` points at `url`, which is as the source wrote it and may be relative."""

    start: int
    end: int
    url: str


@dataclass(frozen=True, kw_only=True)
class Cell:
    """`Block.text[start:end]` is a row's value under `header`. Either may be empty."""

    start: int
    end: int
    header: str
    inherited: bool = False  # the section or unit that the row has from above. These come after its own cells


@dataclass(frozen=True, kw_only=True)
class Mail:
    """The mail message that a block comes from. One file may hold several, each with its own author and date."""

    author: str | None = None
    sent: date | None = None
    quoted: bool = False  # an older message that another one quotes or forwards


@dataclass(frozen=True, kw_only=True, slots=True)
class Block:
    kind: BlockKind
    text: str  # no markup; one line, except in code
    level: int = 0  # a heading's rank from 1, or a list's depth from 1 for whatever is inside one
    number: int | None = None  # an item's number in an ordered list
    page: int | None = None  # the page or slide, from 1
    sheet: str | None = None
    links: tuple[Hyperlink, ...] = ()
    cells: tuple[Cell, ...] = ()
    mail: Mail | None = None


@dataclass(frozen=True, kw_only=True)
class Document:
    blocks: tuple[Block, ...]
    title: str | None = None  # only one that the content states, never the file's name
    keywords: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()  # other paths by which links reach this document
    ancestors: tuple[str, ...] = ()  # the titles in its breadcrumbs, from the top down
    redirect: str | None = None  # where a stub sends its reader
    effective: date | None = None  # only a date that the content states
    outdated: bool = False
    # What parsing needed besides the bytes, such as "tesseract" or "password". If empty, parsing again gives the same.
    made_with: tuple[str, ...] = ()
    # Parts that could not be read, with the cause. Admins see these, so none names or quotes any content.
    omissions: tuple[str, ...] = ()
    # Its author hid rows, slides or text, which were left out. So nobody is given the original.
    has_hidden: bool = False
