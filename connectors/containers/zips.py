"""Lists and unpacks one zip. Nothing is written under a name that the zip gives."""

import errno
import lzma
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import PurePosixPath
from typing import IO

import chardet

from parsers import limits
from schema.errors import UnreadableError

SIGNATURE = b"PK\x03\x04"

_ENCRYPTED, _UTF8_NAME, _UNICODE_PATH = 0x1, 0x800, 0x7075
_CHUNK_BYTES = {
    zipfile.ZIP_STORED: 2**20,
    zipfile.ZIP_DEFLATED: 2**20,
    # zipfile unpacks all that it reads of these at once, and a few bytes can stand for many megabytes.
    zipfile.ZIP_BZIP2: 64,
    zipfile.ZIP_LZMA: 1024,
}
# Windows writes names in the DOS code page of its language, and some other programs in the Windows one.
_NAME_ENCODINGS = (
    *("cp437", "cp850", "cp852", "cp857", "cp866", "cp1251", "cp1252"),
    *("cp932", "gb18030", "big5", "cp949"),
)
_DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def open_zip(stream: IO[bytes]) -> zipfile.ZipFile:
    with _reporting("the zip is damaged or incomplete; download or make it again"):
        limits.check(stated_count(stream), limits.MEMBERS, "files")
        return zipfile.ZipFile(stream)


def stated_count(stream: IO[bytes]) -> int:
    """How many entries a zip says it has, if over 65,535. zipfile would load them all before it could tell."""
    stream.seek(max(stream.seek(0, 2) - 2**17, 0))
    _, _, record = stream.read().rpartition(b"PK\x06\x06")
    return int.from_bytes(record[28:36], "little") if record[52:56] == b"PK\x06\x07" else 0


def files(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The zip's files by path. No path leads out of the zip, and files of one name are numbered."""
    entries, found = archive.infolist(), dict[str, zipfile.ZipInfo]()
    numbers = count(2)
    for entry, name in zip(entries, _names(entries), strict=True):
        name = re.sub(r"[\x00-\x0c\x0e-\x1f]", "_", unicodedata.normalize("NFC", name)).replace("\\", "/")
        path = "/".join(part for part in name.split("/") if part not in ("", ".", ".."))
        if path and not name.endswith("/"):
            first = PurePosixPath(path)
            while path in found:
                path = str(first.with_stem(f"{first.stem} ({next(numbers)})"))
            found[path] = entry
    return found


def chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """A file's content, which never exceeds its stated size. Raises UnreadableError."""
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise UnreadableError("a symbolic link, which is not followed")
    if entry.flag_bits & _ENCRYPTED:
        raise UnreadableError("it is encrypted in the zip; unzip it with its password")
    if not (size := _CHUNK_BYTES.get(entry.compress_type)):
        method = zipfile.compressor_names.get(entry.compress_type, entry.compress_type)  # type: ignore[attr-defined]
        raise UnreadableError(f"its compression method ({method}) is not supported; unzip it, or zip it with Deflate")
    with _reporting("it is damaged in the zip; download or make the zip again"), archive.open(entry) as file:
        assert isinstance(file, zipfile.ZipExtFile)
        file.MIN_READ_SIZE = size
        while chunk := file.read1(size):
            yield chunk


@contextmanager
def _reporting(damage: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise  # the disk failed, not the zip
        raise UnreadableError(damage) from None


def _names(entries: Sequence[zipfile.ZipInfo]) -> list[str]:
    """A name that is not marked as UTF-8 often is all the same. The rest share one legacy encoding."""
    names = [*map(_name, entries)]
    legacy = b"\n".join(name for name in names if isinstance(name, bytes))
    guesses = chardet.detect_all(legacy, ignore_threshold=True, include_encodings=_NAME_ENCODINGS) if legacy else []
    encoding = next((guess["encoding"] for guess in guesses), None) or "cp437"
    return [name if isinstance(name, str) else name.decode(encoding, errors="replace") for name in names]


def _name(entry: zipfile.ZipInfo) -> str | bytes:
    if entry.flag_bits & _UTF8_NAME:
        return entry.orig_filename
    raw, extra = entry.orig_filename.encode("cp437"), entry.extra
    with suppress(UnicodeDecodeError):
        # WinZip and WinRAR add the name in UTF-8, after a checksum of the legacy one.
        while len(extra) >= 4:
            kind, size = struct.unpack_from("<HH", extra)
            if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
                return extra[9 : 4 + size].decode()
            extra = extra[4 + size :]
        return raw.decode()
    return raw
