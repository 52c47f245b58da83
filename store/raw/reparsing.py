"""Lists the revisions that an earlier version of the parser read, and that this version has yet to read."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from parsers.redaction import file_names
from schema.events import Item
from schema.settings import Settings
from store.db import Connection
from store.db.queries import rows, run, value
from store.originals import blobs
from store.raw import current_revisions, revisions
from store.raw.parsed import CurrentItem, UnparsedFile, current_item
from store.wiki import extractions


@dataclass(frozen=True, kw_only=True)
class QueuedFile:
    revision: int
    item_id: int
    origin: str
    scope: str
    blob: bytes
    about: dict[str, Any]
    is_held: bool  # by a source, so that it is current or may become so


@dataclass(frozen=True, kw_only=True)
class RetiredUnit:
    unit: int
    old: int  # the parsed text that it was made from
    new: CurrentItem | None  # None if its revision can no longer be read


def enqueue(db: Connection, parser: int) -> None:
    run(db, "reparsing.enqueue", parser=parser)


def is_due(db: Connection) -> bool:
    return bool(value(db, "reparsing.any"))


def has_secret_name(path: str) -> bool:
    return file_names.redact(path) != path


def with_secret_names(db: Connection) -> list[QueuedFile]:
    return [QueuedFile(**row) for row in rows(db, "reparsing.files") if has_secret_name(row["about"]["path"])]


def rename(db: Connection, settings: Settings, file: QueuedFile) -> None:
    """Stores the file again, as a sync would now, which redacts its name. Call it inside `changing_items`."""
    about = dict(file.about)
    about["authored_at"] = about["authored_at"] and datetime.fromisoformat(about["authored_at"])
    content = blobs.get(db, settings, file.blob)
    item = Item(kind="file", content=content, origin=file.origin, scope=file.scope, **about)
    new = revisions.record(db, settings, {file.item_id: item})[file.item_id]
    run(db, "reparsing.hold_instead", item=file.item_id, old=file.revision, new=new)
    current_revisions.resolve(db, [file.item_id])


def unparsed(db: Connection, parser: int) -> list[UnparsedFile]:
    """The revisions that are no longer current, and that only an earlier parser has read."""
    return [UnparsedFile(**row) for row in rows(db, "reparsing.unparsed", parser=parser)]


def retired(db: Connection, parser: int) -> list[RetiredUnit]:
    found = rows(db, "reparsing.retired", parser=parser)
    return [
        RetiredUnit(unit=row.pop("unit"), old=row.pop("old"), new=current_item(row) if row["rendition_id"] else None)
        for row in found
    ]


def replace_unit(db: Connection, unit: int, made: extractions.UnitRows) -> bool:
    """Gives a retired unit other contents. Returns whether it is still there."""
    keys = [*made.columns["keys"], extractions.unit_key(unit)]
    if present := bool(
        value(db, "reparsing.empty_unit", unit=unit, keys=keys, rendition=made.columns["renditions"][0])
    ):
        extractions.add_parts(db, {unit: made})
    return present


def drop_unit(db: Connection, unit: int) -> None:
    run(db, "reparsing.drop_unit", unit=unit)


def finish(db: Connection, parser: int, renamed: list[int]) -> None:
    run(db, "reparsing.finish", parser=parser, renamed=renamed)
