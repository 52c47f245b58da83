"""The parts that generated pages and notices are made of. Their text is plain, and is escaped when it is rendered."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from schema.derived import Claim, Evidence

if TYPE_CHECKING:
    from compiler.pages.page_structure import PageMeta

# Characters of text on one page.
PAGE_SIZE = 60_000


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


def paged(parts: Iterable[Part]) -> list[list[Part]]:
    """Shares the parts out among as few pages as hold them. A list or a table goes on over the page."""
    pages: list[list[Part]] = [[]]
    size = 0
    for part in parts:
        for position, piece in enumerate(_pieces(part)):
            last = pages[-1][-1] if pages[-1] else None
            if size >= PAGE_SIZE and not isinstance(last, Heading):
                pages.append([piece])
                size = 0
            elif position and isinstance(last, Bullets) and isinstance(piece, Bullets):
                pages[-1][-1] = Bullets([*last.items, *piece.items])
            elif position and isinstance(last, Table) and isinstance(piece, Table):
                pages[-1][-1] = replace(last, rows=[*last.rows, *piece.rows])
            else:
                pages[-1].append(piece)
            size += sum(map(_size, spans([piece])))
    return pages


def _pieces(part: Part) -> list[Part]:
    if isinstance(part, Bullets):
        return [Bullets([item]) for item in part.items]
    return [replace(part, rows=[row]) for row in part.rows] if isinstance(part, Table) else [part]


def _size(span: Span) -> int:
    if isinstance(span, PageLink):
        return len(span.label or span.page.title)
    return 0 if isinstance(span, Evidence) else len(span if isinstance(span, str) else span.text)
