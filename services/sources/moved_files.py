"""Reads a folder so that a moved or renamed file stays the same item, with its history and reviews."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path, PurePosixPath

from connectors.files.folder import FolderConnector, container_of
from schema.events import (
    ConnectorEvent,
    ContainerRead,
    Item,
    ItemUnchanged,
    KnownItems,
    Skipped,
    SyncDepth,
    SyncStarted,
)
from store.db import Connection
from store.originals import blobs
from store.raw import file_locations
from store.raw.file_locations import LastSeen, StoredFile


class TrackedFolder:
    """Wraps the folder connector, which keys files by path, and gives each file the key that it had before."""

    def __init__(
        self,
        db: Connection,
        source_id: int,
        folder: FolderConnector,
        notices: Sequence[Skipped],
        *,
        takes_new_files: bool,
    ) -> None:
        self._takes_new_files = takes_new_files
        self._db, self._source, self._folder, self._notices = db, source_id, folder, notices
        self._taken: set[str] = set()  # by files of this read, which may not be stored yet

    def read(self, *, known: KnownItems, cursor: str, depth: SyncDepth = "full") -> Iterator[ConnectorEvent]:
        # In a preview `known` is empty, so every file is read.
        stamps = {key: file.stamp for key, file in self._stored.items() if file.key in known}
        keys: dict[str, str] = {}  # by the connector's
        for event in self._folder.read(known=stamps, cursor=cursor, depth=depth):
            if not self._takes_new_files and isinstance(event, Item | Skipped) and event.key not in self._stored:
                continue
            if isinstance(event, Item):
                keys[event.key] = self._key_of(event, self._stored.get(event.key))
                yield replace(event, key=keys[event.key])
            elif isinstance(event, ContainerRead):
                if self._takes_new_files:  # or else it is not read in full
                    yield replace(event, members=tuple(keys[key] for key in event.members))
            elif isinstance(event, ItemUnchanged | Skipped) and event.key and event.key in self._stored:
                yield replace(event, key=self._stored[event.key].key)
            else:
                yield event
            if isinstance(event, SyncStarted):
                yield from self._notices

    def saved(self, paths: Collection[str], *, cursor: str) -> list[str] | None:
        """Those of these paths that are files of this source. None if more has changed and a full walk is needed."""
        if not self._takes_new_files:
            return None
        stored = file_locations.of_source(self._db, self._source, [self._folder.location(path) for path in paths])
        return self._folder.saved(paths, known={self._folder.key(file.location) for file in stored}, cursor=cursor)

    def read_files(self, files: Iterable[str]) -> Iterator[Item]:
        """Reads only these files."""
        return (replace(item, key=self._key_of(item, None)) for item in self._folder.read_files(files))

    @cached_property
    def _stored(self) -> Mapping[str, StoredFile]:
        """The stored files, by the keys that the connector gives their last known paths."""
        return {self._folder.key(file.location): file for file in file_locations.of_source(self._db, self._source)}

    def _key_of(self, item: Item, stored: StoredFile | None) -> str:
        key = stored.key if stored else next(key for key in self._possible_keys(item) if key not in self._taken)
        self._taken.add(key)
        return key

    def _possible_keys(self, item: Item) -> Iterator[str]:
        """The keys that this file may have had, the most likely first. Unused keys come last."""
        location = file_locations.path_of(item) or ""
        here = file_locations.at(self._db, location)
        if here and here.root:
            yield here.key
        alike = file_locations.with_content(self._db, blobs.digest_of(item.content)) if item.content else []
        alike.sort(key=lambda file: (file.location != location, _name(file.location) != _name(location)))
        yield from (file.key for file in alike if file.location == location or _has_left(file))
        if here:
            yield here.key
        yield from self._moved_with_others(location)
        unused = chain([item.key], (f"{item.key}#{number}" for number in count(2)))
        yield from (key for key in unused if not file_locations.is_taken(self._db, key))

    def _moved_with_others(self, location: str) -> Iterator[str]:
        """Recognises a file that was moved and edited by its name, if another file has made the same move."""
        for file in self._stored_by_name.get(_name(location), ()):
            if not _is_missing(file.location):
                continue
            old, new = _without_common_end(file.location, location)
            others = (other.location for other in self._stored.values() if other.location.startswith(old))
            moves = ((other, new + other.removeprefix(old)) for other in others if other != file.location)
            if any(self._is_new(now) and _is_missing(before) for before, now in moves):
                yield file.key

    def _is_new(self, location: str) -> bool:
        return self._folder.key(location) not in self._stored and _exists(location)

    @cached_property
    def _stored_by_name(self) -> Mapping[str, list[StoredFile]]:
        found = defaultdict(list)
        for file in self._stored.values():
            found[_name(file.location)].append(file)
        return found


def _has_left(file: LastSeen) -> bool:
    """Whether the file is gone from its path. It does not count if the source's whole disk is unmounted."""
    return _is_missing(file.location) and not (file.root and _is_missing(file.root))


def _is_missing(location: str) -> bool:
    # A name that is not UTF-8 is stored with escapes, and cannot be looked up.
    return "\\x" not in location and not _exists(location)


def _exists(location: str) -> bool:
    """A member counts as present while its container is, or a copy of it elsewhere would take its key."""
    return os.path.lexists(location) or container_of(Path(location)) is not None


def _name(location: str) -> str:
    return PurePosixPath(location).name


def _without_common_end(old: str, new: str) -> tuple[str, str]:
    while _name(old) == _name(new) != "":
        old, new = old.rpartition("/")[0], new.rpartition("/")[0]
    return f"{old}/", f"{new}/"
