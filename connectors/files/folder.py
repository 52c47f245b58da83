"""The connector for a local folder, or a single file."""

import hashlib
import json
import os
import stat
from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from connectors.containers.events import common_stamp, member_events
from connectors.containers.members import Member, container_type, members, type_from_name
from connectors.files.ignore import IgnoreRules
from connectors.files.stamps import stamp
from connectors.files.walk import FolderListing, cause, unsupported, walk_folder
from parsers import limits
from parsers.media_types import media_type
from schema.errors import SourceError
from schema.events import (
    ConnectorEvent,
    ContainerRead,
    ContainerUnchanged,
    Item,
    ItemUnchanged,
    ScanFinished,
    Skipped,
    SyncDepth,
    SyncStarted,
)

_OR_REMOVE = "or stop reading it with `bible source remove`."
# A link or a pipe may replace a file after it was checked. Then neither follow it nor block on it.
_NO_WAIT: int = getattr(os, "O_NONBLOCK", 0)
_NO_FOLLOW: int = getattr(os, "O_NOFOLLOW", 0)


class _Stored:
    """The stamps of the stored files, by key."""

    def __init__(self, stamps: Mapping[str, str | None]) -> None:
        self.stamps, self._keys = stamps, sorted(stamps)

    def below(self, key: str) -> list[str]:
        """The keys in a folder or a container."""
        return self._keys[bisect_left(self._keys, f"{key}/") : bisect_left(self._keys, f"{key}0")]


class FolderConnector:
    def __init__(self, root: Path, without: Collection[Path] = ()) -> None:
        """`without` names files and folders below `root` to leave out."""
        self._root, self._without = root, {path.relative_to(root).as_posix() for path in without}
        self._name = _printable(root)
        self._scope = f"folder:{self._name}"

    def read(
        self, *, known: Mapping[str, str | None], cursor: str, depth: SyncDepth = "full"
    ) -> Iterator[ConnectorEvent]:
        try:
            status = self._root.stat()
        except OSError as error:
            raise SourceError(
                f"{self._name} cannot be read: {cause(error)}. Restore or mount it, {_OR_REMOVE}"
            ) from error
        if stat.S_ISDIR(status.st_mode):
            yield from self._read_folder(status, _Stored(known), cursor)
        else:
            yield from self._read_single(_Stored(known), cursor)
        yield ScanFinished(scope=self._scope)

    def location(self, path: str) -> str:
        """The absolute path of a path below the root."""
        return f"{self._name}/{_printable(path)}"

    def key(self, location: str) -> str:
        """The item key of the file at this absolute path."""
        return f"file:{self._origin}:{location[len(self._origin) + 1 :]}"

    @cached_property
    def _origin(self) -> str:
        return self._name if self._root.is_dir() else _printable(self._root.parent)

    def saved(self, paths: Collection[str], *, known: Container[str], cursor: str) -> list[str] | None:
        """Filters changed paths down to this source's files. Returns None if the whole folder must be read."""
        if not cursor or identity_in(cursor) != identity_of(self._root) or any(map(type_from_name, paths)):
            return None
        files = walk_folder(self._root, self._without, paths).files
        return None if any(_key(self._root, path) in known for path in {*paths} - {*files}) else files

    def read_files(self, files: Iterable[str]) -> Iterator[Item]:
        """Reads only these files. A container, or a file that cannot be read, is left for the next full sync."""
        for path in files:
            with suppress(OSError):
                events = self._read_file(self._root, path, _Stored({}), None, follow=False)
                yield from (event for event in events if isinstance(event, Item))

    def _read_single(self, known: _Stored, cursor: str) -> Iterator[ConnectorEvent]:
        if cursor:
            raise SourceError(f"{self._name} is no longer a folder. Restore it, {_OR_REMOVE}")
        # Whoever names a link as the source means its target.
        events = self._read_file(self._root.parent, self._root.name, known, IgnoreRules(), follow=True)
        try:
            first = list(islice(events, 1))
            yield from (SyncStarted(), *first)
            yield from events
        except OSError as error:
            raise SourceError(f"{self._name} cannot be read: {cause(error)}. Make it readable, {_OR_REMOVE}") from error

    def _read_folder(self, status: os.stat_result, known: _Stored, cursor: str) -> Iterator[ConnectorEvent]:
        found = walk_folder(self._root, self._without)
        identity = [status.st_dev, status.st_ino]
        self._check_present(found, identity, len(known.stamps), cursor)
        yield SyncStarted(cursor=json.dumps({"identity": identity, "mounts": found.mounts}))

        for path, reason in sorted(found.refused.items()):
            yield Skipped(path=_printable(path) or ".", reason=reason)
        for path, reason in sorted(found.unreadable.items()):
            yield Skipped(path=_printable(path), reason=f"the folder {reason}", missed=True)
            yield from _kept(_key(self._root, path), known)
        for path in found.files:
            try:
                yield from self._read_file(self._root, path, known, found.rules[path.rpartition("/")[0]], follow=False)
            except OSError as error:
                key = _key(self._root, path)
                yield Skipped(path=_printable(path), reason=f"cannot be read: {cause(error)}", key=key, missed=True)
                yield from _kept(key, known)

    def _check_present(self, found: FolderListing, identity: list[int], known: int, cursor: str) -> None:
        """Raises if the disk seems to be unmounted, which would otherwise look like the deletion of every file."""
        if "" in found.unreadable:
            raise SourceError(f"{self._name} {found.unreadable['']}. Make it readable, {_OR_REMOVE}")
        last = json.loads(cursor) if cursor else {}
        for path in last.get("mounts", ()):
            if not os.path.ismount(self._root / path):
                raise SourceError(
                    f"{_printable(self._root / path)} is no longer mounted. Mount it again or, if it is "
                    f"gone for good, use `bible source remove` and build {self._name} afresh."
                )
        replaced = last.get("identity", identity) != identity
        if not found.has_content and (known > 1 or (known == 1 and replaced)):
            raise SourceError(
                f"{self._name} is empty, but held files at the last build. Restore or mount it, {_OR_REMOVE}"
            )

    def _read_file(
        self, folder: Path, path: str, known: _Stored, rules: IgnoreRules | None, *, follow: bool
    ) -> Iterator[ConnectorEvent]:
        """Without the ignore rules of its folder, a container is not opened."""
        file, key, shown = folder / path, _key(folder, path), _printable(path)
        status = file.stat(follow_symlinks=follow)
        if reason := _skip_reason(status):
            yield Skipped(path=shown, reason=reason)
            return
        # Taken before reading, so that a write during the read shows as a change next time.
        current = stamp(status)
        if current is not None and known.stamps.get(key) == current:
            yield ItemUnchanged(key=key)
            return
        # New ignore rules may change what is read of a container.
        ruled = _digest(key, current, rules.fingerprint) if current and rules else None
        if ruled and common_stamp(known.stamps[member] for member in known.below(key)) == ruled:
            yield from _kept(key, known)
            yield ContainerUnchanged(key=key)
            return
        item = Item(
            key=key,
            kind="file",
            content=b"",
            media_type="",
            origin=_printable(folder),
            path=shown,
            url=file.as_uri(),
            scope=self._scope,
            stamp=current,
        )
        with _opened(file, follow=follow) as stream:
            if kind := container_type(file.name, stream):
                yield from _read_container(replace(item, media_type=kind, stamp=ruled), stream, rules) if rules else ()
            elif status.st_size > limits.FILE_BYTES:
                yield Skipped(path=shown, reason=limits.TOO_LARGE)
            elif kind := _document_type(file, stream):
                stream.seek(0)
                yield replace(item, content=stream.read(), media_type=kind)
            else:
                yield Skipped(path=shown, reason=unsupported(shown))


def _read_container(file: Item, stream: BinaryIO, rules: IgnoreRules) -> Iterator[ConnectorEvent]:
    """Its members are keyed as if it were a folder. The end of the scan drops those that have left it."""
    contents = members(file.media_type, stream, file.path, rules)
    keys = yield from member_events(file, contents, lambda path: f"{file.key}/{path}")
    yield ContainerRead(key=file.key, members=keys, stamp=file.stamp)


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def container_of(path: Path) -> Path | None:
    """The zip or mailbox that a member's path leads into, if that is still there."""
    return next((above for above in path.parents if os.path.isfile(above)), None)  # noqa: PTH113


def member_digests(file: Path) -> set[bytes]:
    """The SHA-256 of each document in a zip or mailbox. Empty for any other file."""
    with suppress(OSError), _opened(file, follow=True) as stream:
        contents = members(kind, stream, file.name) if (kind := container_type(file.name, stream)) else ()
        return {hashlib.sha256(found.content).digest() for found in contents if isinstance(found, Member)}
    return set()


def identity_of(path: Path) -> list[int] | None:
    """The path's device and inode, which a rename keeps. None if the path does not exist."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_dev, status.st_ino]


def identity_in(cursor: str) -> list[int] | None:
    """The device and inode that the folder had at its last sync. None for a single file, as editors replace it."""
    return list(json.loads(cursor)["identity"]) if cursor else None


def first_cursor(root: Path) -> str:
    return json.dumps({"identity": identity_of(root)}) if root.is_dir() else ""


def type_of(file: Path) -> str | None:
    with _opened(file, follow=True) as stream:
        return container_type(file.name, stream) or _document_type(file, stream)


def _document_type(file: Path, stream: BinaryIO) -> str | None:
    stream.seek(0)
    return media_type(file.name, stream)


def _kept(key: str, known: _Stored) -> Iterator[ItemUnchanged]:
    """Keeps what is stored of a file, a folder or a container."""
    return (ItemUnchanged(key=kept) for kept in (key, *known.below(key)) if kept in known.stamps)


def _opened(file: Path, *, follow: bool) -> BinaryIO:
    flags = _NO_WAIT if follow else _NO_WAIT | _NO_FOLLOW
    return open(file, "rb", opener=lambda name, mode: os.open(name, mode | flags))


def _skip_reason(status: os.stat_result) -> str | None:
    # A link leads outside, into what is left out, or to a file that is read under its own name.
    if stat.S_ISLNK(status.st_mode):
        return "a symbolic link, which is not followed; if its target is elsewhere, build that as a PATH"
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    return None


def _key(folder: Path, path: str) -> str:
    return f"file:{_printable(folder)}:{_printable(path)}"


def _printable(path: str | Path) -> str:
    """Bytes that are not UTF-8 become escapes, which can be stored and keep names distinct."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
