"""Whether a reader may have a file's original. Drive can let someone view a file and forbid them to download it."""

from dataclasses import dataclass

from store.acl.access import Reader
from store.db import Connection
from store.db.queries import first, value


@dataclass(frozen=True, kw_only=True)
class StoredOriginal:
    revision: int
    blob: bytes
    path: str
    url: str
    media_type: str
    text: str  # parsed, with secrets redacted
    redactions: int
    has_hidden: bool  # the file has content that the parsed text leaves out


@dataclass(frozen=True, kw_only=True)
class PictureFile:
    item: str
    revision: int
    blob: bytes


def picture_beside(db: Connection, reader: Reader, item: str, path: str) -> PictureFile | None:
    """The picture at this path in the same folder source as an item, if the reader may have its original."""
    row = first(db, "downloads.picture_beside", item=item, path=path, **reader.parameters)
    return PictureFile(**row) if row and allowed(db, reader, row["item"]) else None


def original(db: Connection, reader: Reader, item: str) -> StoredOriginal | None:
    """The current revision of an item, if the reader can read it. Also check `allowed` before serving its bytes."""
    row = first(db, "downloads.original", id=item, **reader.parameters)
    if row is None:
        return None
    about = row["about"]
    return StoredOriginal(
        revision=row["revision"],
        blob=row["blob"],
        path=about["path"],
        url=about["url"],
        media_type=about["media_type"],
        text=row["text"],
        redactions=row["redactions"],
        has_hidden=bool(row["has_hidden"]),
    )


def allowed(db: Connection, reader: Reader, item: str) -> bool:
    """Whether the reader may download the item. Check separately that they can read it."""
    return bool(value(db, "downloads.allowed", item=item, **reader.parameters))
