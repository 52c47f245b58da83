"""A parsed item: plain text in reading order, with its structure beside it."""

import hashlib
from array import array
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property, lru_cache
from io import StringIO
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal, overload

# "preview" is text that chat attached to a link: searchable, but not the author's own words.
# "caption" names the table whose rows follow it directly.
BlockKind = Literal["heading", "paragraph", "item", "caption", "row", "code", "preview"]
# A "break" is a space at which the source starts a new line.
EmphasisStyle = Literal["strong", "italic", "code", "break"]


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


@dataclass(frozen=True, kw_only=True)
class Emphasis:
    start: int
    end: int
    style: EmphasisStyle


@dataclass(frozen=True, kw_only=True)
class Picture:
    """Where a picture is. Its content is not stored, because it cannot be redacted."""

    # "web": `name` is an address. "file": a path from the document's folder. "data": the hash of a data address.
    # "member": a part of an office file's zip, and `box` has the shares cropped from its left, top, right and bottom.
    # "page": the number of a PDF's page, and `box` has the picture's corners.
    kind: Literal["web", "file", "data", "member", "page"]
    name: str
    box: tuple[float, ...] = ()
    is_below: bool = False  # its block, and not above it

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.kind, self.name, *map(float, self.box))).encode()).hexdigest()[:12]


DESCRIPTION_LABEL = "A model's description of a picture"


def as_described(text: str) -> str:
    """Marks a sentence, or the name of its source, as coming from a description."""
    return f"{text} ({DESCRIPTION_LABEL.lower()})"


@dataclass(frozen=True, kw_only=True)
class DescribedPicture:
    """The picture that a model's description is of."""

    key: str
    image: str  # a hash of what the model saw, by which reviews follow the picture through edits
    beside: tuple[int, int]  # the text that it goes with. If any of that is cut, so is the description
    file: int | None = None  # the parsed text of the picture's own file, if it is not inside the document


@dataclass(frozen=True, kw_only=True)
class Formatting:
    """How a block looks. Only its page depends on this, so a parser may improve it without changing the text."""

    emphasis: tuple[Emphasis, ...] = ()
    quoted_at: int | None = None  # for a block in a quotation, the depth of the list that holds the quotation
    anchors: tuple[str, ...] = ()  # the names by which links reach it
    pictures: tuple[Picture, ...] = ()

    def moved(self, to: Callable[[int], int]) -> "Formatting":
        """After a change to the block's text, where `to` gives the new place of each offset."""
        spans = (replace(span, start=to(span.start), end=to(span.end)) for span in self.emphasis)
        return replace(self, emphasis=tuple(span for span in spans if span.start < span.end))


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
    formatting: Formatting | None = field(default=None, compare=False)

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return self.formatting.pictures if self.formatting else ()


# More blocks than this are packed.
MAX_UNPACKED = 10_000
_STYLE_FIELDS = [each.name for each in fields(Block) if each.name != "text"]
_style_of = attrgetter(*_STYLE_FIELDS)


@dataclass(frozen=True, kw_only=True)
class PackedBlocks(Sequence[Block]):
    """The blocks of a long text, each made when it is asked for. As objects, short ones take many times their text."""

    text: str  # that of all blocks, one to a line
    styles: tuple[Block, ...]  # the distinct blocks, without their text
    layout: str  # in base64, two 32-bit numbers for each block: its position in `styles`, and where its text ends

    def __post_init__(self) -> None:
        if len(self._numbers) % 2 or max(islice(self._numbers, 0, None, 2)) >= len(self.styles):
            raise ValueError("the layout does not fit the styles")

    @cached_property
    def _numbers(self) -> "array[int]":
        return array("I", b64decode(self.layout))

    def __len__(self) -> int:
        return len(self._numbers) // 2

    @overload
    def __getitem__(self, at: int) -> Block: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[Block, ...]: ...
    def __getitem__(self, at: int | slice) -> Block | tuple[Block, ...]:
        positions = range(len(self))
        return tuple(self._made(positions[at])) if isinstance(at, slice) else next(self._made([positions[at]]))

    def __iter__(self) -> Iterator[Block]:
        return self._made(range(len(self)))

    def _made(self, positions: Iterable[int]) -> Iterator[Block]:
        @lru_cache(maxsize=64)
        def style(at: int) -> dict[str, Any]:
            return dict(zip(_STYLE_FIELDS, _style_of(self.styles[at]), strict=True))

        numbers = self._numbers
        for at in positions:
            start = numbers[2 * at - 1] + 1 if at else 0
            yield Block(text=self.text[start : numbers[2 * at + 1]], **style(numbers[2 * at]))


Blocks = tuple[Block, ...] | PackedBlocks


def pack(blocks: Iterable[Block]) -> Blocks:
    """Collects blocks in the form that takes the least memory. Rows differ in their cells, so packing saves nothing."""
    rest = iter(blocks)
    first = tuple(islice(rest, MAX_UNPACKED + 1))
    if len(first) <= MAX_UNPACKED or 2 * sum(bool(block.cells) for block in first) > len(first):
        return (*first, *rest)
    text, numbers, end = StringIO(newline=""), array("I"), -1
    positions: dict[tuple[Any, ...], int] = {}
    styles: list[Block] = []
    for block in chain(first, rest):
        if (position := positions.setdefault(_style_of(block), len(styles))) == len(styles):
            styles.append(replace(block, text=""))
        text.write(f"\n{block.text}" if numbers else block.text)
        end += len(block.text) + 1
        numbers.extend((position, end))
    return PackedBlocks(text=text.getvalue(), styles=tuple(styles), layout=b64encode(numbers).decode())


def text_of(blocks: Sequence[Block]) -> str:
    """The text of the blocks, one to a line. Every offset in a document refers to this."""
    return blocks.text if isinstance(blocks, PackedBlocks) else "\n".join(block.text for block in blocks)


@dataclass(frozen=True, kw_only=True)
class Document:
    blocks: Blocks
    title: str | None = None  # only one that the content states, never the file's name
    description: str = ""  # the line about itself in its front matter or metadata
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
