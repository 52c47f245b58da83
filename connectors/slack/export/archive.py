"""The files of a Slack export, whether it is a zip or a folder."""

import hashlib
import json
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from connectors.files.stamps import stamp
from connectors.slack.fields import string
from parsers import limits
from schema.errors import SourceError, UnreadableError

USER_FILES = ("org_users.json", "users.json")
DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.json")

_WORKSPACE = re.compile(r"teams/[^/]+/")
_LISTINGS = ("channels.json", "groups.json", "dms.json", "mpims.json")
_ROOT_FILES = (*_LISTINGS, "org_users.json")
# RuntimeError is how zipfile reports a password or an unknown compression.
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Archive:
    """Names are `file` or `folder/file`, below the export's root or below `teams/NAME/` on Enterprise Grid."""

    def __init__(self, path: Path, zipped: zipfile.ZipFile | None) -> None:
        self._zipped = zipped
        self.unreadable: list[str] = []  # folders that cannot be listed
        self._files: dict[str, Path] = {}
        self._members = _zip_members(zipped) if zipped else {}
        if not zipped:
            self._list(_unwrap(path), ())
        self.names = frozenset(self._members or self._files)

        files = [path] if zipped else [file for _, file in sorted(self._files.items())]
        statuses = [file.stat() for file in files]
        stamps = [stamp(status) for status in statuses]
        self.modified = max((status.st_mtime for status in statuses), default=0.0)
        self.fingerprint = ""
        if all(stamps) and not self.unreadable:
            self.fingerprint = hashlib.sha256(json.dumps([sorted(self.names), stamps]).encode()).hexdigest()

    def parts(self) -> dict[str, dict[str, list[str]]]:
        """Maps the prefix of the root, and of each workspace, to its folders and their files."""
        found: dict[str, dict[str, list[str]]] = {"": {}}
        for name in sorted([*self.names, *(f"{path}/" for path in self.unreadable)]):
            inside = _WORKSPACE.match(name)
            prefix = inside[0] if inside else ""
            folder, below, file = name.removeprefix(prefix).partition("/")
            folders = found.setdefault(prefix, {})
            if below:
                folders.setdefault(folder, []).extend([file] if file else [])
        return found

    def load(self, name: str) -> list[Any]:
        """A file's JSON array. Raises UnreadableError."""
        try:
            loaded = json.loads(self._read(name), strict=False)
        except UnicodeDecodeError as error:
            raise UnreadableError("not UTF-8 text; use the file as Slack exported it") from error
        except json.JSONDecodeError as error:
            raise UnreadableError(f"not valid JSON (line {error.lineno}: {error.msg})") from error
        except _READ_ERRORS as error:
            raise UnreadableError(_cause(error)) from error
        if not isinstance(loaded, list):
            raise UnreadableError("not a JSON array")
        return loaded

    def _read(self, name: str) -> bytes:
        size = self._members[name].file_size if self._zipped else self._files[name].stat().st_size
        if size > limits.FILE_BYTES:
            raise UnreadableError(limits.TOO_LARGE)
        return self._zipped.read(self._members[name]) if self._zipped else self._files[name].read_bytes()

    def _list(self, folder: Path, above: tuple[str, ...]) -> None:
        for entry in _entries(folder):
            parts = (*above, _repair_name(entry.name))
            if entry.is_file():
                self._files[_name(parts)] = entry
            elif entry.is_dir() and _is_within_depth((*parts, "")):
                try:
                    self._list(entry, parts)
                except OSError:
                    self.unreadable.append("/".join(parts))


def _is_within_depth(parts: tuple[str, ...]) -> bool:
    return len(parts) <= (4 if parts[0] == "teams" else 2)


def _name(parts: tuple[str, ...]) -> str:
    return "/".join([*parts[:-1], parts[-1].lower()])


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    zipped = None
    try:
        try:
            zipped = zipfile.ZipFile(path) if path.is_file() else None
            archive = Archive(path, zipped)
        except _READ_ERRORS as error:
            raise SourceError(
                f"The Slack export {path} cannot be read: {_cause(error)}. "
                "Restore it or download it again, or stop reading it with `bible source remove`."
            ) from error
        yield archive
    finally:
        if zipped:
            zipped.close()


def is_export(path: Path) -> bool:
    """Whether `path` is a Slack export: a zip or a folder, with or without an enclosing folder."""
    try:
        if path.is_file():
            with zipfile.ZipFile(path) as zipped:
                return looks_like_export(_zip_members(zipped))
        root = _unwrap(path)
        return is_export_root(root, [entry.name for entry in _entries(root)])
    except _READ_ERRORS:
        return False


def is_export_root(folder: Path, names: Collection[str]) -> bool:
    """Whether `folder`, which holds `names`, is itself the top of an export."""
    names = [name.lower() for name in names]
    if not any(listing in names for listing in _ROOT_FILES):
        return False
    if looks_like_export(names):
        return True
    try:
        days = [f"{file.parent.name}/{file.name}" for file in folder.glob("*/????-??-??.json")]
    except OSError:
        return False
    return looks_like_export([*names, *days])


def looks_like_export(names: Collection[str]) -> bool:
    """`names` are the paths below a folder, in lower case."""
    if "channels.json" in names and any(name in names for name in USER_FILES):
        return True
    if "org_users.json" in names and any(name == "teams" or _WORKSPACE.match(name) for name in names):
        return True
    # An incomplete export still counts, or its private channels would be read as ordinary files.
    return any(name in names for name in _LISTINGS) and any(
        DAY_FILE.fullmatch(name.partition("/")[2]) for name in names
    )


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in ("__macosx", "thumbs.db", "desktop.ini")


def _entries(folder: Path) -> list[Path]:
    """A folder's entries, without clutter and without links, which could lead anywhere."""
    return [entry for entry in folder.iterdir() if not _is_clutter(entry.name) and not entry.is_symlink()]


def _unwrap(folder: Path) -> Path:
    while len(entries := _entries(folder)) == 1 and entries[0].is_dir():
        folder = entries[0]
    return folder


def _zip_members(zipped: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members = {}
    for member in zipped.infolist():
        name = member.filename.replace("\\", "/")
        parts = tuple(_repair_name(part) for part in name.split("/") if part not in ("", "."))
        if parts and not name.endswith("/") and not any(map(_is_clutter, parts)):
            members[parts] = member
    # Unlike a folder, a zip is an export even with a stray file beside the enclosing folder.
    roots = {parts[:-1] for parts in members if parts[-1].lower() in _ROOT_FILES}
    depth = min(map(len, roots), default=0)
    outermost = [root for root in roots if len(root) == depth]
    root = outermost[0] if len(outermost) == 1 else ()
    return {
        _name(parts[len(root) :]): member
        for parts, member in members.items()
        if parts[: len(root)] == root and _is_within_depth(parts[len(root) :])
    }


def _repair_name(name: str) -> str:
    """Slack's zips do not flag their names as UTF-8, so zipfile and unzip tools read them as cp437."""
    with suppress(UnicodeError):
        name = os.fsencode(name).decode()
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", string(name) or "?")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if "encrypted" in str(error):
        return "protected by a password"
    return f"damaged ({error})"
