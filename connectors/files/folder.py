"""The connector for a local folder, or a single file."""

import json
import os
import stat
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from connectors.files.stamps import stamp
from connectors.files.walk import EXPORT_ADVICE, FolderListing, cause, walk_folder
from connectors.slack.export.archive import is_export
from parsers import limits
from parsers.media_types import media_type
from schema.errors import SourceError
from schema.events import ConnectorEvent, Item, ItemUnchanged, ScanFinished, Skipped, SyncDepth, SyncStarted

_OR_REMOVE = "or stop reading it with `bible source remove`."
# A link or a pipe may replace a file after it was checked. Then neither follow it nor block on it.
_NO_WAIT: int = getattr(os, "O_NONBLOCK", 0)
_NO_FOLLOW: int = getattr(os, "O_NOFOLLOW", 0)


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
            yield from self._read_folder(status, known, cursor)
        else:
            yield from self._read_single(known, cursor)
        yield ScanFinished(scope=self._scope)

    def location(self, path: str) -> str:
        """The absolute path of a path below the root."""
        return f"{self._name}/{_printable(path)}"

    def key(self, location: str) -> str:
        """The item key of the file at this absolute path."""
        folder = _printable(self._root.parent) if location == self._name else self._name
        return f"file:{folder}:{location[len(folder) + 1 :]}"

    def saved(self, paths: Collection[str], *, known: Container[str], cursor: str) -> list[str] | None:
        """Filters changed paths down to this source's files. Returns None if the whole folder must be read."""
        if not cursor or identity_in(cursor) != identity_of(self._root):
            return None
        files = walk_folder(self._root, self._without, paths).files
        return None if any(_key(self._root, path) in known for path in {*paths} - {*files}) else files

    def read_files(self, files: Iterable[str]) -> Iterator[Item]:
        """Reads only these files. One that cannot be read is left for the next full sync to report."""
        for path in files:
            with suppress(OSError):
                if isinstance(event := self._read_file(self._root, path, {}, follow=False), Item):
                    yield event

    def _read_single(self, known: Mapping[str, str | None], cursor: str) -> Iterator[ConnectorEvent]:
        if cursor:
            raise SourceError(f"{self._name} is no longer a folder. Restore it, {_OR_REMOVE}")
        try:
            # Whoever names a link as the source means its target.
            event = self._read_file(self._root.parent, self._root.name, known, follow=True)
        except OSError as error:
            raise SourceError(f"{self._name} cannot be read: {cause(error)}. Make it readable, {_OR_REMOVE}") from error
        yield SyncStarted()
        yield event

    def _read_folder(
        self, status: os.stat_result, known: Mapping[str, str | None], cursor: str
    ) -> Iterator[ConnectorEvent]:
        found = walk_folder(self._root, self._without)
        identity = [status.st_dev, status.st_ino]
        self._check_present(found, identity, len(known), cursor)
        yield SyncStarted(cursor=json.dumps({"identity": identity, "mounts": found.mounts}))

        for path, reason in sorted(found.refused.items()):
            yield Skipped(path=_printable(path) or ".", reason=reason)
        for path, reason in sorted(found.unreadable.items()):
            prefix = _key(self._root, path) + "/"
            yield Skipped(path=_printable(path), reason=f"the folder {reason}", missed=True)
            yield from (ItemUnchanged(key=key) for key in known if key.startswith(prefix))
        for path in found.files:
            try:
                yield self._read_file(self._root, path, known, follow=False)
            except OSError as error:
                key = _key(self._root, path)
                yield Skipped(path=_printable(path), reason=f"cannot be read: {cause(error)}", key=key, missed=True)
                if key in known:
                    yield ItemUnchanged(key=key)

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
        self, folder: Path, path: str, known: Mapping[str, str | None], *, follow: bool
    ) -> Item | ItemUnchanged | Skipped:
        file, key, shown = folder / path, _key(folder, path), _printable(path)
        status = file.stat(follow_symlinks=follow)
        if reason := _skip_reason(file, status):
            return Skipped(path=shown, reason=reason)
        # Taken before reading, so that a write during the read shows as a change next time.
        current = stamp(status)
        if current is not None and known.get(key) == current:
            return ItemUnchanged(key=key)
        with _opened(file, follow=follow) as stream:
            if (kind := media_type(file.name, stream)) is None:
                suffix = _printable(file.suffix.lower()) or "no extension"
                return Skipped(path=shown, reason=f"unsupported file type ({suffix})")
            stream.seek(0)
            content = stream.read()
        return Item(
            key=key,
            kind="file",
            content=content,
            media_type=kind,
            origin=_printable(folder),
            path=shown,
            url=file.as_uri(),
            scope=self._scope,
            stamp=current,
        )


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
        return media_type(file.name, stream)


def _opened(file: Path, *, follow: bool) -> BinaryIO:
    flags = _NO_WAIT if follow else _NO_WAIT | _NO_FOLLOW
    return open(file, "rb", opener=lambda name, mode: os.open(name, mode | flags))


def _skip_reason(file: Path, status: os.stat_result) -> str | None:
    # A link leads outside, into what is left out, or to a file that is read under its own name.
    if stat.S_ISLNK(status.st_mode):
        return "a symbolic link, which is not followed; if its target is elsewhere, build that as a PATH"
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if file.suffix.lower() == ".zip" and is_export(file):
        return EXPORT_ADVICE
    if status.st_size > limits.FILE_BYTES:
        return limits.TOO_LARGE
    return None


def _key(folder: Path, path: str) -> str:
    return f"file:{_printable(folder)}:{_printable(path)}"


def _printable(path: str | Path) -> str:
    """Bytes that are not UTF-8 become escapes, which can be stored and keep names distinct."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")
