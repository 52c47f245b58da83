"""Loads a document for its page, one part at a time, and stores the parts of long ones."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from pydantic import TypeAdapter

from schema.derived import Claim
from schema.documents import Block
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import copy, rows, run, texts
from store.raw.parsed import StoredText

_BLOCKS = TypeAdapter(tuple[Block, ...])
_CLAIM = TypeAdapter(Claim)
PartRows = list[tuple[int, int, list[str], bytes]]


@dataclass(frozen=True, kw_only=True)
class DocumentPart:
    """As much of a long document as one page holds."""

    start: int  # in the parsed text
    blocks: tuple[Block, ...]
    anchors: tuple[str, ...]  # the keys of the fragments that lead into it


@dataclass(frozen=True, kw_only=True)
class StoredPart:
    """Show nothing that lies in `cuts`."""

    parsed_text: int
    origin: str
    start: int
    blocks: tuple[Block, ...]
    parts: int  # how many the document has
    cuts: list[tuple[int, int]]
    may_copy: bool  # its source lets all its readers download it
    descriptions: list[Claim]  # of the pictures in all its parts


def load(db: Connection, reader: Reader, unit: int, part: int) -> StoredPart | None:
    for row in rows(
        db, "documents.load", unit=unit, part=part, team=None, with_drafts=reader.drafts, **reader.parameters
    ):
        packed, whole = row.pop("blocks"), StoredText(row.pop("text"), row.pop("outline"))
        blocks = _BLOCKS.validate_json(zlib.decompress(packed)) if packed else tuple(whole.document().blocks)
        described = [*map(_CLAIM.validate_json, row.pop("descriptions"))]
        return StoredPart(blocks=blocks, descriptions=described, cuts=[tuple(cut) for cut in row.pop("cuts")], **row)
    return None


def parts_with(db: Connection, unit: int, anchors: Collection[str]) -> dict[str, int]:
    """The first part that has each of these anchor keys."""
    return {row["key"]: row["number"] for row in rows(db, "documents.parts_with", unit=unit, keys=texts(anchors))}


def part_rows(parts: Iterable[DocumentPart]) -> PartRows:
    return [
        (number, part.start, [*part.anchors], zlib.compress(_BLOCKS.dump_json(part.blocks, exclude_defaults=True), 1))
        for number, part in enumerate(parts, 1)
    ]


def add_parts(db: Connection, new: Mapping[int, PartRows]) -> None:
    copy(db, "documents.copy_parts", [(unit, *row) for unit, own in new.items() for row in own])


def replace_parts(db: Connection, new: Mapping[int, PartRows]) -> None:
    run(db, "documents.drop_parts", units=list(new))
    add_parts(db, new)
