"""The zip container that Word, PowerPoint and Excel files share, and why one may not open."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from schema.errors import UnreadableError

# XML takes about ten times its size in memory once parsed; pictures and video are only held.
MAX_XML_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2**30

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_FOLDERS = {".docx": "word/", ".pptx": "ppt/", ".xlsx": "xl/"}
_PROTECTED = "the file is password-protected; save a copy without the password"


@contextmanager
def opened(data: bytes, extension: str) -> Iterator[io.BytesIO]:
    """Check the container, and report any failure while it is being read as damage."""
    # An encrypted file of the new formats is wrapped in the container of the old ones.
    if data.startswith(_COMPOUND_FILE):
        if _ENCRYPTED in data:
            raise UnreadableError(_PROTECTED)
        raise UnreadableError(f"the file is in an old binary Office format; save it as {extension}")
    try:
        _check_archive(data, extension)
        yield io.BytesIO(data)
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        # The libraries read lazily, and let zip, zlib, XML, key and type errors through alike.
        raise UnreadableError(
            f"the file is damaged or is not a {extension} file; open it and save it again as {extension}"
        ) from error


def _check_archive(data: bytes, extension: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if members and all(member.flag_bits & 1 or member.is_dir() for member in members):
        raise UnreadableError(_PROTECTED)
    # The stated sizes can be trusted, because zipfile reads no further than they say.
    total = sum(member.file_size for member in members)
    xml = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
    if total > MAX_UNPACKED_BYTES or xml > MAX_XML_BYTES:
        raise UnreadableError(f"the file unpacks to {total // 2**20:,} MB, too much to read; split it up")
    found = [name for name, folder in _FOLDERS.items() if any(m.filename.startswith(folder) for m in members)]
    if found and extension not in found:
        raise UnreadableError(f"the file is really a {found[0]} file, not {extension}; rename it")
