"""Finds the documents in a zip or a mailbox, by the same rules as in a folder."""

import io
import posixpath
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePosixPath
from typing import IO

from connectors.containers import mailboxes, zips
from connectors.files import walk
from connectors.files.ignore import IgnoreRules
from connectors.slack.export.archive import looks_like_export
from parsers import limits, media_types
from schema.errors import UnreadableError

ZIP, MAILBOX = "application/zip", "application/mbox"
CONTAINER_TYPES = {"zip": ZIP, "mbox": MAILBOX, "mbx": MAILBOX}
SUPPORTED = ", ".join(sorted([*media_types.MEDIA_TYPES, *CONTAINER_TYPES]))

_HEAD_BYTES = 1024
_MAX_PATH_BYTES = 2000  # with its folder's, it must fit in an index entry
_BACKUP_FILE = re.compile(r"tables/revisions\b.*|originals/[0-9a-f]{64}")


@dataclass(frozen=True, kw_only=True)
class Member:
    path: str  # below the container
    content: bytes
    media_type: str


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    path: str  # empty for the container as a whole
    reason: str
    count: int = 1


def type_from_name(name: str) -> str | None:
    """Apple Mail calls every mailbox `mbox`."""
    return CONTAINER_TYPES.get(name.strip().lower().rpartition(".")[2])


def container_type(name: str, stream: IO[bytes]) -> str | None:
    """ZIP, MAILBOX, or None for any other file. Many formats are zips inside, so a zip must be called one."""
    stream.seek(0)
    kind = _likely_type(name, stream.read(_HEAD_BYTES))
    if kind == ZIP and zips.stated_count(stream) > limits.MEMBERS:
        return kind
    stream.seek(0)
    return None if kind is None or media_types.type_from_content(stream) else kind


def _likely_type(name: str, head: bytes) -> str | None:
    suffix = PurePosixPath(name).suffix.lower()
    if head.startswith(zips.SIGNATURE) and not suffix:
        return ZIP
    # Thunderbird's mailboxes have no extension. Git writes patches in the same format.
    if mailboxes.is_mailbox(head) and not media_types.media_type(name) and suffix not in (".patch", ".diff"):
        return MAILBOX
    return type_from_name(name)


def members(kind: str, stream: IO[bytes], path: str, rules: IgnoreRules | None = None) -> Iterator[Member | LeftOut]:
    """The contents of the container at `path`, to which its folder's ignore rules apply. Only a disk's errors raise."""
    size = stream.seek(0, io.SEEK_END)
    unpacking = _Unpacking(base=f"{path}/", max_bytes=limits.unpacked_bytes(size))
    for found in unpacking.container(kind, stream, f"{path}/", rules or IgnoreRules(), depth=1):
        yield replace(found, path=found.path.removeprefix(f"{path}/").rstrip("/"))


@dataclass(kw_only=True)
class _Unpacking:
    """One container with all that is nested in it, which share the limits. A folder's path ends in a slash."""

    base: str
    max_bytes: int
    bytes_used: int = 0
    files_used: int = 0

    def container(
        self, kind: str, stream: IO[bytes], base: str, rules: IgnoreRules, depth: int
    ) -> Iterator[Member | LeftOut]:
        try:
            if stream.seek(0, io.SEEK_END) > limits.CONTAINER_BYTES:
                raise UnreadableError(f"larger than {limits.CONTAINER_BYTES // limits.MB:,} MB; split it up")
            yield from self._zip(stream, base, rules, depth) if kind == ZIP else self._mailbox(stream, base, rules)
        except UnreadableError as error:
            yield LeftOut(path=base, reason=str(error))

    def _count(self, files: int, size: int) -> None:
        limits.check(self.files_used + files, limits.MEMBERS, "files, with those around it")
        if self.bytes_used + size > self.max_bytes:
            raise UnreadableError(
                f"it unpacks to {(self.bytes_used + size) // limits.MB:,} MB, and the limit for a zip of this size is "
                f"{self.max_bytes // limits.MB:,} MB; unzip it"
            )
        self.files_used += files
        self.bytes_used += size

    def _mailbox(self, stream: IO[bytes], base: str, rules: IgnoreRules) -> Iterator[Member | LeftOut]:
        spans, seen, discarded, large = mailboxes.spans(stream), set[str](), 0, 0
        self._count(len(spans), 0)
        for start, end in spans:
            if end - start > limits.FILE_BYTES:
                large += 1
            elif (mail := mailboxes.mail(stream, start, end)).discarded:
                discarded += 1
            elif mail.name not in seen and not rules.excludes(base + mail.name, is_folder=False):
                seen.add(mail.name)
                yield Member(path=base + mail.name, content=mail.content, media_type=media_types.MAIL)
        causes = {f"mails {limits.TOO_LARGE}": large, "mails that are marked as deleted, spam or drafts": discarded}
        yield from (LeftOut(path=base, reason=reason, count=count) for reason, count in causes.items() if count)

    def _zip(self, stream: IO[bytes], base: str, rules: IgnoreRules, depth: int) -> Iterator[Member | LeftOut]:
        if depth > limits.NESTING:
            raise UnreadableError(f"zips are nested more than {limits.NESTING} deep; unzip it")
        with zips.open_zip(stream) as archive:
            if not (files := zips.files(archive)):
                raise UnreadableError("the zip is empty")
            sizes = (entry.file_size for name, entry in files.items() if not _is_too_large(name, entry))
            self._count(len(files), sum(sizes))
            fitting = {base + name: entry for name, entry in files.items() if self._fits(base + name)}
            if too_long := len(files) - len(fitting):
                yield LeftOut(path=base, reason=f"paths longer than {_MAX_PATH_BYTES:,} bytes", count=too_long)
            for path, outcome in _walk(archive, fitting, base, rules):
                try:
                    if isinstance(outcome, str):
                        raise UnreadableError(outcome)
                    yield from self._file(archive, fitting[path], path, outcome, depth)
                except UnreadableError as error:
                    yield LeftOut(path=path, reason=str(error))

    def _fits(self, path: str) -> bool:
        return len(path.removeprefix(self.base).encode()) <= _MAX_PATH_BYTES

    def _file(
        self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: str, rules: IgnoreRules, depth: int
    ) -> Iterator[Member | LeftOut]:
        name, chunks = posixpath.basename(path), zips.chunks(archive, entry)
        if _is_too_large(name, entry):
            raise UnreadableError(limits.TOO_LARGE)
        head = b""
        while len(head) < _HEAD_BYTES and (chunk := next(chunks, None)):
            head += chunk
        if not (media_types.media_type(name, head) or _likely_type(name, head) or head.startswith(zips.SIGNATURE)):
            raise UnreadableError(walk.unsupported(name))
        with tempfile.SpooledTemporaryFile(64 * limits.MB) as file:
            for chunk in chain([head], chunks):
                file.write(chunk)
            if kind := container_type(name, file):
                yield from self.container(kind, file, f"{path}/", rules, depth + 1)
                return
            if entry.file_size > limits.FILE_BYTES:
                raise UnreadableError(limits.TOO_LARGE)
            file.seek(0)
            content = file.read()
        if not (kind := media_types.media_type(name, content)):
            raise UnreadableError(walk.unsupported(name))
        yield Member(path=path, content=content, media_type=kind)


def _is_too_large(name: str, entry: zipfile.ZipInfo) -> bool:
    return entry.file_size > limits.FILE_BYTES and not type_from_name(name)


def _walk(
    archive: zipfile.ZipFile, files: Mapping[str, zipfile.ZipInfo], root: str, rules: IgnoreRules
) -> Iterator[tuple[str, IgnoreRules | str]]:
    """Yields each file to read with the rules that apply to it, and each refused file or folder with the reason."""
    folders: dict[str, set[str]] = defaultdict(set)  # the names in each. Those of subfolders end in a slash
    for path in files:
        while path != root:
            above = path[: path.rfind("/", 0, -1) + 1]
            known = above in folders
            folders[above].add(path.removeprefix(above))
            path = root if known else above

    def read(path: str) -> bytes:
        limits.check(files[path].file_size, limits.MB, "bytes")
        return b"".join(zips.chunks(archive, files[path]))

    pending = [(root, rules)]
    while pending:
        base, rules = pending.pop()
        names = folders[base]
        if walk.is_clutter_folder(base, names):
            continue
        below = [*names, *(name + inner for name in names for inner in folders.get(base + name, ()))]
        if looks_like_export([name.lower().rstrip("/") for name in below]):
            yield base, walk.EXPORT_ADVICE
            continue
        if "manifest.json" in names and any(map(_BACKUP_FILE.fullmatch, below)):
            yield base, "a backup of Company Bible, whose files have readers of their own"
            continue
        try:
            rules = rules.entering(base, names, read)
        except UnreadableError as error:
            yield base, f"the folder has an ignore file that cannot be read: {error}"
            continue
        for entry in sorted(names):
            name, is_folder = entry.rstrip("/"), entry.endswith("/")
            if walk.is_left_out(name) or rules.excludes(base + name, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((base + entry, rules))
            else:
                yield base + name, walk.why_redundant(name, names) or rules
