"""Chooses the pictures of a document that may go to the model, and that may be worth describing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compiler import batches
from compiler.chunk.passages import under_headings
from compiler.parse import originals
from parsers.pictures.placing import paths_of
from schema.derived import Provenance
from schema.documents import Picture
from schema.parsed_texts import ParsedText
from store.acl.access import Outbound
from store.db import Connection
from store.llm import descriptions
from store.llm.descriptions import SendableFile
from store.raw import parsed
from store.wiki import pending_work
from text.sentences import Span

MAX_REPEATS = 2  # a picture that stands in more places is a logo or a bullet
MAX_CHARACTERS = 3000  # of a description


@dataclass(frozen=True, kw_only=True)
class PlacedPicture:
    picture: Picture
    start: int  # the offset that its description gets, past the end of the document's text
    beside: Span  # the text that it goes with
    headings: tuple[str, ...]
    page: int | None
    file: SendableFile | None = None  # if it is a file beside the document


@dataclass(frozen=True, kw_only=True)
class DocumentPictures:
    unit: int
    item_id: int
    parsed_text: int
    source: Provenance
    blob: bytes
    pictures: list[PlacedPicture]
    paths: list[str]  # where its picture files were looked for
    has_withheld: bool  # a picture is left out, because the text beside it is cut


def of_unit(db: Connection, outbound: Outbound, unit: int) -> DocumentPictures | None:
    """None if the unit has gone, or none of it may be sent."""
    stored = descriptions.sendable_document(db, outbound, unit)
    members = pending_work.unit_members(db, unit, originals.VERSION) if stored else []
    if not (stored and members):
        return None
    (text,) = batches.load(db, members).parsed_texts
    placed = list(_placed(replace(text, document=parsed.with_newest_formatting(db, text.id))))
    uncut = [one for one in placed if not _is_cut(one, stored.cuts)]
    paths = {one: paths_of(one.picture, members[0].path) for one in uncut}
    wanted = sorted({path for own in paths.values() for path in own})
    files = descriptions.sendable_files(db, unit, wanted)
    found = (replace(one, file=next(filter(None, map(files.get, paths[one])), None)) for one in uncut)
    return DocumentPictures(
        unit=unit,
        item_id=members[0].item_id,
        parsed_text=text.id,
        source=text.source,
        blob=stored.blob,
        pictures=[one for one in found if one.file or one.picture.kind != "file"],
        paths=wanted,
        has_withheld=len(uncut) < len(placed),
    )


def _placed(text: ParsedText) -> Iterator[PlacedPicture]:
    """Each picture at its first place. One that stands at a heading goes with the text under that."""
    if text.document.redirect:
        return
    found = [(at, block, one) for at, block in text.blocks() for one in block.pictures if one.kind != "web"]
    repeats, seen = Counter(picture.key for _, _, picture in found), set()
    content = under_headings(text)
    beside = next(content, None)
    for number, (offset, block, picture) in enumerate(found):
        while beside and beside[0] < offset:
            beside = next(content, None)
        if beside and repeats[picture.key] <= MAX_REPEATS and picture.key not in seen:
            seen.add(picture.key)
            yield PlacedPicture(
                picture=picture,
                start=len(text.text) + 1 + number * (MAX_CHARACTERS + 1),
                beside=(beside[0], beside[0] + len(beside[1].text)),
                headings=beside[2],
                page=int(picture.name) if picture.kind == "page" else block.page,
            )


def is_still_sendable(db: Connection, outbound: Outbound, document: DocumentPictures, placed: PlacedPicture) -> bool:
    stored = descriptions.sendable_document(db, outbound, document.unit)
    if stored is None or _is_cut(placed, stored.cuts):
        return False
    return not placed.file or placed.file in descriptions.sendable_files(db, document.unit, document.paths).values()


def _is_cut(placed: PlacedPicture, cuts: Iterable[Span]) -> bool:
    return any(start < placed.beside[1] and placed.beside[0] < end for start, end in cuts)
