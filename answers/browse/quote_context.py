"""Shows a quote in its context: the rest of its document or thread, or a picture of its PDF page."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate

from answers.browse.original_files import NO_DOWNLOAD
from answers.reader_service import ReaderService
from compiler.parse.file_reader import FileReader
from parsers.media_types import PDF
from parsers.redaction import file_names
from schema.derived import Evidence
from schema.documents import Block
from schema.errors import ForbiddenError, NotFoundError
from store.acl import downloads
from store.audit.audit_texts import ReadEvent
from store.db import Connection
from store.llm import descriptions
from store.originals import blobs
from store.raw import parsed
from store.wiki import browsing
from store.wiki.browsing import CitedRevision

# Blocks, or messages, shown on either side of the quote.
CONTEXT_BLOCKS = 25
# If the reader may not download a file, they see only the quote, cut to this many characters.
MAX_QUOTE = 1000


@dataclass(frozen=True, kw_only=True)
class QuoteLocation:
    item: str
    revision: int  # 0 means the current one
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class ContextLine:
    block: Block
    parts: tuple[str, str, str]  # before, in and after the quote


@dataclass(frozen=True, kw_only=True)
class ContextPassage:
    """One message, or a part of a document."""

    author: str | None
    at: datetime | None
    lines: list[ContextLine]
    cited: bool


@dataclass(frozen=True, kw_only=True)
class QuoteContext:
    title: str
    kind: str
    path: str
    url: str | None  # in Slack or Drive
    team: str
    revision: int
    is_current: bool
    seen_at: datetime
    passages: list[ContextPassage]
    page: int | None
    has_picture: bool
    is_cut: bool
    may_download: bool
    description: Evidence | None  # if the quote is from a model's description of a picture, all of that
    described_parts: tuple[str, str, str] | None  # before, in and after the quote


def around(service: ReaderService, place: QuoteLocation, *, whole: bool = False) -> QuoteContext:
    """The text around a quote, or with `whole` all of its document or thread."""
    with service.store.reading() as db:
        found = _cited_revision(db, service, place)
        members = browsing.unit_members(db, found.unit)
        at = next(at for at, member in enumerate(members) if member.parsed_text == found.parsed_text)
        near = members if whole else members[max(at - CONTEXT_BLOCKS, 0) : at + CONTEXT_BLOCKS + 1]
        documents = parsed.documents(db, [member.parsed_text for member in near])
        may_download = downloads.allowed(db, service.reader, place.item)
        description = descriptions.at(db, found.unit, place.start)
    if not may_download:
        place = replace(place, end=min(place.end, place.start + MAX_QUOTE))
    service.log(ReadEvent(action="item.context", shown=[(member.item, member.revision) for member in near]))
    passages, is_cut, page = [], len(near) < len(members), None
    for member in near:
        cited = member.parsed_text == found.parsed_text
        lines = list(_lines(documents[member.parsed_text].blocks, *((place.start, place.end) if cited else (0, 0))))
        marked = [at for at, line in enumerate(lines) if line.parts[1]] or [_beside(lines, description)]
        page = lines[marked[0]].block.page if cited and lines else page
        shown = lines if whole else lines[max(marked[0] - CONTEXT_BLOCKS, 0) : marked[-1] + CONTEXT_BLOCKS + 1]
        is_cut |= len(shown) < len(lines)
        if not may_download:
            shown = [ContextLine(block=line.block, parts=("", line.parts[1], "")) for line in shown if line.parts[1]]
        passages.append(ContextPassage(author=member.author, at=member.authored_at, lines=shown, cited=cited))
    path, url = found.path, found.url
    if found.kind == "file":  # an old revision may predate the current rules for redacting file names
        path, url = file_names.redact(path), file_names.safe_url(url, path, place.item)
    return QuoteContext(
        title=found.title or f"#{path}",
        path=path,
        url=url if url.startswith(("http://", "https://")) else None,
        passages=passages,
        page=description.page if description else page,
        has_picture=may_download and _has_picture(found) and not description,
        description=description,
        described_parts=_parts(description.quote, description.start, place.start, place.end) if description else None,
        is_cut=may_download and is_cut,
        may_download=may_download,
        kind=found.kind,
        team=found.team,
        revision=found.revision,
        is_current=found.is_current,
        seen_at=found.seen_at,
    )


def picture(service: ReaderService, place: QuoteLocation) -> bytes:
    """A PNG of the quote's PDF page, with the quote highlighted."""
    with service.store.reading() as db:
        found = _cited_revision(db, service, place)
        if not _has_picture(found):
            raise NotFoundError("There is no such picture.")
        if not downloads.allowed(db, service.reader, place.item):
            raise ForbiddenError(f"{NO_DOWNLOAD} {found.url}")
        blocks = parsed.documents(db, [found.parsed_text])[found.parsed_text].blocks
        content = blobs.get(db, service.store.settings, found.blob)
    service.log(ReadEvent(action="item.picture", shown=[(place.item, found.revision)]))
    marked = [line for line in _lines(blocks, place.start, place.end) if line.parts[1]]
    page = (marked[0].block if marked else blocks[0]).page or 1
    return FileReader(settings=service.store.settings).draw(
        content, page, [line.parts for line in marked if line.block.page == page]
    )


def _cited_revision(db: Connection, service: ReaderService, place: QuoteLocation) -> CitedRevision:
    found = browsing.cited_revision(db, service.reader, place.item, place.revision)
    if found is None:
        raise NotFoundError("There is no such source. It may have been changed or deleted since it was cited.")
    return found


def _has_picture(found: CitedRevision) -> bool:
    # A picture would show the credentials that were taken out of the text.
    return found.media_type == PDF and not found.redactions and found.drawable


def _beside(lines: Sequence[ContextLine], description: Evidence | None) -> int:
    """The position of the line that a described picture goes with, or else of the first."""
    start = description.picture.beside[0] if description and description.picture else 0
    return bisect_right(list(accumulate(len(line.block.text) + 1 for line in lines)), start)


def _lines(blocks: Iterable[Block], start: int, end: int) -> Iterator[ContextLine]:
    offset = 0
    for block in blocks:
        yield ContextLine(block=block, parts=_parts(block.text, offset, start, end))
        offset += len(block.text) + 1


def _parts(text: str, offset: int, start: int, end: int) -> tuple[str, str, str]:
    begins, ends = (min(max(edge - offset, 0), len(text)) for edge in (start, max(start, end)))
    return text[:begins], text[begins:ends], text[ends:]
