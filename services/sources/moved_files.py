"""Reads a folder so that a moved or renamed file stays the same item, with its history and what was decided on it."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from pathlib import PurePosixPath

from connectors.files.folder import Folder
from schema.events import Depth, Event, Item, KnownItems, Skipped, Snapshot, Unchanged
from store.db import Connection
from store.originals import blobs
from store.raw import file_locations
from store.raw.file_locations import LastSeen, StoredFile


class TrackedFolder:
    """The connector names each file by its path. This gives it the key of the item that it has been so far."""

    def __init__(
        self, db: Connection, source_id: int, folder: Folder, notices: Sequence[Skipped], *, takes_new_files: bool
    ) -> None:
        self._takes_new_files = takes_new_files
        self._db, self._source, self._folder, self._notices = db, source_id, folder, notices
        self._taken: set[str] = set()  # by files of this read, which may not be stored yet

    def read(self, *, known: KnownItems, cursor: str, depth: Depth = "full") -> Iterator[Event]:
        # A preview knows nothing, so that every file is read.
        stamps = {key: file.stamp for key, file in self._held.items() if file.key in known}
        for event in self._folder.read(known=stamps, cursor=cursor, depth=depth):
            if not self._takes_new_files and isinstance(event, Item | Skipped) and event.key not in self._held:
                continue
            if isinstance(event, Item):
                yield replace(event, key=self._key_of(event, self._held.get(event.key)))
            elif isinstance(event, Unchanged | Skipped) and event.key and event.key in self._held:
                yield replace(event, key=self._held[event.key].key)
            else:
                yield event
            if isinstance(event, Snapshot):
                yield from self._notices

    def saved(self, paths: Collection[str], *, cursor: str) -> list[str] | None:
        """Those of these paths that are files of this source. None if more has changed, which takes a whole read."""
        if not self._takes_new_files:
            return None
        held = file_locations.held(self._db, self._source, [self._folder.location(path) for path in paths])
        return self._folder.saved(paths, known={self._folder.key(file.location) for file in held}, cursor=cursor)

    def glance(self, files: Iterable[str]) -> Iterator[Item]:
        return (replace(item, key=self._key_of(item, None)) for item in self._folder.glance(files))

    @cached_property
    def _held(self) -> Mapping[str, StoredFile]:
        """By the keys that the connector would give them where they lie."""
        return {self._folder.key(file.location): file for file in file_locations.held(self._db, self._source)}

    def _key_of(self, item: Item, held: StoredFile | None) -> str:
        key = held.key if held else next(key for key in self._possible_keys(item) if key not in self._taken)
        self._taken.add(key)
        return key

    def _possible_keys(self, item: Item) -> Iterator[str]:
        """From the most likely to the least."""
        location = file_locations.of(item) or ""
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
        """A file that was also edited is known by its name, if another file has made the same move."""
        for file in self._namesakes.get(_name(location), ()):
            if not _is_missing(file.location):
                continue
            old, new = _without_common_end(file.location, location)
            others = (other.location for other in self._held.values() if other.location.startswith(old))
            moves = ((other, new + other.removeprefix(old)) for other in others if other != file.location)
            if any(self._is_new(now) and _is_missing(before) for before, now in moves):
                yield file.key

    def _is_new(self, location: str) -> bool:
        return self._folder.key(location) not in self._held and os.path.lexists(location)

    @cached_property
    def _namesakes(self) -> Mapping[str, list[StoredFile]]:
        found = defaultdict(list)
        for file in self._held.values():
            found[_name(file.location)].append(file)
        return found


def _has_left(file: LastSeen) -> bool:
    """A source whose whole disk is away has lost no file."""
    return _is_missing(file.location) and not (file.root and _is_missing(file.root))


def _is_missing(location: str) -> bool:
    # A name that is not UTF-8 is stored with escapes, and cannot be looked up.
    return "\\x" not in location and not os.path.lexists(location)


def _name(location: str) -> str:
    return PurePosixPath(location).name


def _without_common_end(one: str, other: str) -> tuple[str, str]:
    while _name(one) == _name(other) != "":
        one, other = one.rpartition("/")[0], other.rpartition("/")[0]
    return f"{one}/", f"{other}/"
