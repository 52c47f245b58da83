"""Tracks the paths of the files in folder sources, so that moved files and folders can be recognised."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from schema.events import Item
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import first, rows, run, table, value
from store.raw.revisions import public_id


@dataclass(frozen=True, kw_only=True)
class StoredFile:
    key: str
    location: str
    stamp: str | None


@dataclass(frozen=True, kw_only=True)
class LastSeen:
    key: str
    location: str
    root: str | None  # the path of the source that still has the file, if any


@dataclass(frozen=True, kw_only=True)
class SampledFile:
    path: str  # below its source's root; empty if the source is this one file
    size: int
    digest: bytes


def path_of(item: Item) -> str | None:
    """The absolute path of a file in a folder."""
    return f"{item.origin}/{item.path}" if item.key.startswith("file:") else None


def of_source(db: Connection, source_id: int, among: Collection[str] | None = None) -> list[StoredFile]:
    """The files that a source has, or only those at the paths in `among`."""
    query = "file_locations.of_source" if among is None else "file_locations.of_source_at"
    return [StoredFile(**row) for row in rows(db, query, source=source_id, locations=list(among or ()))]


def at(db: Connection, location: str) -> LastSeen | None:
    """The file that was last seen at this path."""
    row = first(db, "file_locations.at", location=location)
    return LastSeen(**row) if row else None


def with_content(db: Connection, digest: bytes) -> list[LastSeen]:
    """The files whose latest content has this digest, including deleted ones."""
    return [LastSeen(**row) for row in rows(db, "file_locations.with_content", digest=digest)]


def is_taken(db: Connection, key: str) -> bool:
    """Whether this key already belongs to a file, which may have moved since."""
    return bool(value(db, "file_locations.is_taken", id=public_id(key)))


def record(db: Connection, source_id: int, files: Mapping[int, Item]) -> None:
    """Stores the files' paths, by item id. Any other source that had one of the files loses it."""
    if located := [{"item": item_id, "location": path_of(item)} for item_id, item in files.items() if path_of(item)]:
        run(db, "file_locations.record", source=source_id, rows=table(located))


def sample(db: Connection, source_id: int, limit: int) -> list[SampledFile]:
    """Some of a source's files, by which it can be recognised at another path."""
    return [SampledFile(**row) for row in rows(db, "file_locations.sample", source=source_id, limit=limit)]


def relocate(db: Connection, source_id: int, name: str, location: Path) -> None:
    """Points a source, its files and the legal holds that name it at another path."""
    where = {"location": str(location), "origin": str(location.parent if location.is_file() else location)}
    run(db, "file_locations.relocate", source=source_id, name=name, scope=f"folder:{location}", **where)


def continues_export(db: Connection, source_id: int, channels: list[str], latest: float) -> bool:
    """Whether an export with these channel ACL keys and this last message time is this source, or a later export."""
    return bool(value(db, "file_locations.continues_export", source=source_id, keys=channels, latest=latest))


def drop_past_of_deleted(db: Connection) -> None:
    """Deletes the earlier text of files that are in no folder. Call it once every folder has been read."""
    with changing_items(db):
        run(db, "file_locations.drop_past_of_deleted")
