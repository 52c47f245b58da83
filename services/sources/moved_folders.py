"""Recognises a source that was moved or renamed, so that it keeps its readers, team, flags and history."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from connectors.containers.members import type_from_name
from connectors.files.folder import container_of, identity_in, identity_of, member_digests
from connectors.files.walk import walk_folder
from connectors.slack.export.connector import SlackExport
from schema.errors import SourceError
from schema.events import Acl, Item, SyncStarted
from store.acl import held_back
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.raw import file_locations
from store.raw.file_locations import SampledFile
from store.sources import sources
from store.sources.sources import Source

# How many of a source's files are compared to recognise it.
SAMPLE_SIZE = 24


@dataclass(frozen=True, kw_only=True)
class PossibleMove:
    """A folder with a restricted source's inode but none of its files. The file system may have reused the inode."""

    source: Source
    folder: Path
    around: Source


def follow(
    db: Connection, actor: str, new_paths: Collection[Path] = (), only: Source | None = None
) -> list[PossibleMove]:
    """Finds and relocates folder sources that have moved, searching `new_paths` and the other folder sources.

    Returns the cases that it could not decide.
    """
    undecided: list[PossibleMove] = []
    known = [*sources.active(db), *(source for source, _ in removed_restricted_folders(db) if not source.moved_to)]
    # From the outside in, since a folder takes the sources inside it along.
    for source_id in [source.id for source in sorted(known, key=lambda source: source.location)]:
        source = sources.by_id(db, source_id, removed_too=True)
        if source is None or source.kind != "folder" or not _has_left(db, source, only):
            continue
        folders = [folder for folder in sources.active(db) if folder.kind == "folder"]
        searched = [folder for folder in folders if only is None or only.id in (folder.id, source.id)]
        unread = [path for path in new_paths if all(str(path) != folder.location for folder in folders)]
        roots = [*unread, *(Path(folder.location) for folder in searched if folder.id != source.id)]
        found = _find(db, source, roots, folders)
        if isinstance(found, PossibleMove):
            undecided.append(found)
        elif found:
            relocate(db, actor, source, found)
        elif source.removed and enclosing_folder(Path(source.location), folders) in searched:
            sources.stop_looking_for(db, source.id)
    return undecided


def follow_before_sync(db: Connection, source: Source) -> Source:
    """Follows moves before a folder is read. Returns the updated source, or raises SourceError if reading is unsafe."""
    for move in follow(db, "schedule", only=source):
        if source.id in (move.source.id, move.around.id):
            raise SourceError(
                f"{move.folder} may be {move.source.location} under a new name, which has readers of its own, so "
                "nothing was read. Build that path with --readers or --everyone."
            )
    return sources.by_id(db, source.id) or source


def follow_export(db: Connection, actor: str, path: Path) -> None:
    """Treats a new export as a missing one that has moved, if it has the same channels and does not end earlier."""
    exports = [source for source in sources.active(db) if source.kind == "slack-export"]
    missing = [source for source in exports if not Path(source.location).exists()]
    if not missing or any(source.location == str(path) for source in exports):
        return
    latest, channels = 0.0, list[str]()
    with suppress(SourceError):  # its sync says why
        for event in takewhile(lambda event: not isinstance(event, Item), SlackExport(path).read(known={}, cursor="")):
            if isinstance(event, SyncStarted):
                latest = event.as_of[0]
            elif isinstance(event, Acl):
                channels.append(event.key)
    for source in missing:
        if file_locations.continues_export(db, source.id, channels, latest):
            relocate(db, actor, source, path)
            return


def relocate(db: Connection, actor: str, source: Source, location: Path) -> None:
    """Points a source, and the sources that were inside it, at a new path."""
    with changing_items(db):
        current = sources.by_id(db, source.id, removed_too=True)
        if current is None or current.location != source.location:
            return  # another process has followed it
        old = Path(source.location)
        inside = [inner for inner in [*sources.active(db), *sources.removed(db)] if old in Path(inner.location).parents]
        taken = {Path(other.location) for other in sources.active(db)}
        for moved in [source, *(inner for inner in inside if not Path(inner.location).exists())]:
            if (path := location / Path(moved.location).relative_to(old)) not in taken:
                _move(db, actor, moved, path)


def _move(db: Connection, actor: str, source: Source, location: Path) -> None:
    """Its old path keeps the same settings, for whatever is put there."""
    file_locations.relocate(db, source.id, sources.free_name(db, str(location)), location)
    sources.leave_behind(db, source, active=not source.removed and Path(source.location).exists())
    audit_log.record(db, actor, "source.relocate", source=source.id, location=str(location))


def enclosing_folder(path: Path, folders: Sequence[Source]) -> Source | None:
    """The innermost folder source that contains this path."""
    outer = [folder for folder in folders if folder.kind == "folder" and path.is_relative_to(folder.location)]
    return max(outer, key=lambda folder: len(folder.location), default=None)


def removed_restricted_folders(db: Connection) -> Iterator[tuple[Source, Source]]:
    """Yields each removed source that lies inside a less restricted folder, with that folder, which must skip it."""
    active = sources.active(db)
    for source in sources.removed(db):
        outer = enclosing_folder(Path(source.location), active)
        if outer and source.kind == "folder" and held_back.move_lifts_restriction(db, source.id, outer.id):
            yield source, outer


def _has_left(db: Connection, source: Source, only: Source | None) -> bool:
    root = Path(source.location)
    now = identity_of(root)
    if now is None or identity_in(source.cursor) not in (None, now):
        return True
    # Its files may have been moved out, or a new folder may have reused its inode.
    sample = (
        file_locations.sample(db, source.id, SAMPLE_SIZE) if only is None or root.is_relative_to(only.location) else []
    )
    return bool(sample) and not any(_may_be_alike(root / file.path, file) for file in sample)


def _find(
    db: Connection, source: Source, roots: Sequence[Path], folders: Sequence[Source]
) -> Path | PossibleMove | None:
    sample, identity = file_locations.sample(db, source.id, SAMPLE_SIZE), identity_in(source.cursor)
    # A folder that was restored or checked out again has a new inode, but has not moved.
    stayed = _count_alike(Path(source.location), sample) > 0
    possible = None
    for root in roots:
        contents = _NewContents(db, root, folders)
        for place in contents.places(sample, identity):
            if place.is_relative_to(source.location):
                continue
            outer = enclosing_folder(place, folders)
            same, alike = identity is not None and identity_of(place) == identity, _count_alike(place, sample)
            if same and alike:
                return place
            # Weaker evidence is not enough if the match would give the folder more readers.
            if outer and held_back.move_lifts_restriction(db, outer.id, source.id):
                continue
            named = sum((place / file.path).exists() or bool(container_of(place / file.path)) for file in sample)
            if same and (named or not (sample or source.removed)):
                return place
            if sample and not stayed and 2 * alike >= len(sample):
                return place
            if same and outer and not source.removed and held_back.move_lifts_restriction(db, source.id, outer.id):
                possible = PossibleMove(source=source, folder=place, around=outer)
    return possible


class _NewContents:
    """The files and folders below a root that no source has read there yet."""

    def __init__(self, db: Connection, root: Path, folders: Sequence[Source]) -> None:
        self._root, self._sources = root, {Path(folder.location) for folder in folders}
        outer = enclosing_folder(root, folders)
        self._read = {Path(file.location) for file in file_locations.of_source(db, outer.id)} if outer else set()
        inner = [path.relative_to(root).as_posix() for path in self._sources if root in path.parents]
        self._survey = walk_folder(root, inner) if root.is_dir() else None

    def places(self, sample: Sequence[SampledFile], identity: list[int] | None) -> Iterator[Path]:
        """Where a source with these files may lie, the likeliest first."""
        folders = [self._root / path for path in self._survey.folders] if self._survey else []
        named = Counter(place for file in sample for place in self._roots_of(file))
        same = [folder for folder in folders if identity and identity_of(folder) == identity]
        for place in [*same, *(place for place, _ in named.most_common())]:
            unread = not any(file.is_relative_to(place) for file in self._read)
            if unread and place not in self._sources and place.is_relative_to(self._root):
                yield place

    def _roots_of(self, file: SampledFile) -> Iterator[Path]:
        """The roots below which this file would lie at its old path."""
        for path in self._files:
            if not file.path:
                yield path
            elif str(path).endswith(f"/{file.path}"):
                yield path.parents[file.path.count("/")]
            elif type_from_name(path.name):  # it may be a member of this one
                inside = (above for above in path.parents if file.path.startswith(f"{path.relative_to(above)}/"))
                yield from inside if path != self._root else [path]

    @cached_property
    def _files(self) -> list[Path]:
        files = [self._root / path for path in self._survey.files] if self._survey else [self._root]
        return [file for file in files if file not in self._read]


def _count_alike(root: Path, sample: Sequence[SampledFile]) -> int:
    containers = {file: container_of(root / file.path) for file in sample}
    inside = {container: member_digests(container) for container in set(containers.values()) if container}
    return sum(
        file.digest in inside[container] if container else _is_alike(root / file.path, file)
        for file, container in containers.items()
    )


def _may_be_alike(path: Path, file: SampledFile) -> bool:
    return _has_size(path, file.size) or container_of(path) is not None


def _is_alike(path: Path, file: SampledFile) -> bool:
    if not _has_size(path, file.size):
        return False
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").digest() == file.digest
    except OSError:
        return False


def _has_size(path: Path, size: int) -> bool:
    try:
        return path.is_file() and path.stat().st_size == size
    except OSError:
        return False
