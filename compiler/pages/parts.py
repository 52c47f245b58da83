"""The parts that generated pages and notices are made of. Their text is plain, and is escaped when it is rendered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schema.derived import Claim, Evidence

if TYPE_CHECKING:
    from compiler.pages.page_structure import PageMeta


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class PageLink:
    page: "PageMeta"
    label: str = ""  # its title, unless given


# A claim is shown as its text with its citation, and evidence as a citation alone. Nothing is put between spans.
Span = str | Strong | PageLink | Claim | Evidence
Line = Sequence[Span]


@dataclass(frozen=True)
class Heading:
    text: str
    depth: int = 2


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Line]


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Notice:
    """What a reader should know before the text, under a label such as "Replaced"."""

    label: str
    line: Line = ()
    items: Sequence[Line] = ()


Part = Heading | Paragraph | Bullets | Table | Notice


def spans(parts: Iterable[Part]) -> Iterator[Span]:
    for part in parts:
        if isinstance(part, Paragraph | Notice):
            yield from part.line
        if isinstance(part, Bullets | Notice):
            yield from (span for item in part.items for span in item)
        if isinstance(part, Table):
            yield from (span for row in part.rows for cell in row for span in cell)
