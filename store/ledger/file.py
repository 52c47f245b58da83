"""The ledger's file: a header, then one entry on each line. It is only ever added to."""

import fcntl
import logging
import mmap
import os
from pathlib import Path
from typing import BinaryIO

import psycopg
from pydantic import ValidationError

from schema.errors import BibleError, UsageError
from schema.ledger import LedgerEntry, LedgerHeader
from schema.settings import Settings
from store.backup import restored_copy
from store.db import Connection
from store.db.queries import rows, value
from store.ledger import recording
from store.ledger.hashing import Hasher
from store.originals.volumes import sync_folder

NAME = "ledger.jsonl"
log = logging.getLogger(__name__)


def path_of(db: Connection, settings: Settings) -> Path:
    """The ledger's path. A restored copy uses its home, so that trials on it stay out of the original's ledger."""
    return settings.ledger if settings.ledger and not restored_copy.state(db) else settings.home / NAME


def read(path: Path) -> tuple[LedgerHeader, list[LedgerEntry]]:
    try:
        with path.open("rb") as file:
            # A last line without a newline was cut short by a crash. The database still has it.
            lines = [line for line in file if line.endswith(b"\n")]
    except OSError as error:
        raise UsageError(f"Cannot read the ledger {path}: {error.strerror}.") from None
    header = _header(path, lines[0] if lines else b"")
    return header, [_entry(path, line) for line in lines[1:]]


def catch_up(db: Connection, settings: Settings) -> None:
    """Like `write`, but a failure is only logged: it must not undo or hold up a revocation."""
    try:
        write(db, settings)
    except (BibleError, psycopg.OperationalError):
        log.warning("The ledger could not be written, so a restore would miss some entries. `bible doctor` says why.")


def write(db: Connection, settings: Settings) -> Path:
    """Appends the entries that the database has and the file lacks. Call it outside any transaction."""
    path = path_of(db, settings)
    # A backup may yet be restored into an unused installation, which changes the id in the ledger's header.
    if not value(db, "recording.last_audit"):
        return path
    recording.record(db)
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if lines := _missing_lines(db, path, file):
                file.write("".join(f"{line}\n" for line in lines).encode())
                file.flush()
                os.fsync(file.fileno())
                sync_folder(path.parent)
    except OSError as error:
        raise BibleError(
            f"Cannot write the ledger {path}: {error.strerror}. Mount its folder, or correct BIBLE_LEDGER."
        ) from error
    return path


def _missing_lines(db: Connection, path: Path, file: BinaryIO) -> list[str]:
    """The lines to append. It also truncates a last line that a crash left unfinished."""
    own, position, present = LedgerHeader(installation=Hasher(db).installation), 0, set[str]()
    first, last, end = _ends(file)
    # Anything but the start of our own header is someone else's file, which must not be cut.
    is_new = not end and own.model_dump_json().encode().startswith(first)
    if not is_new and _header(path, first) != own:
        raise UsageError(f"{path} is the ledger of another installation. Give BIBLE_LEDGER a file of its own.")
    if end < os.fstat(file.fileno()).st_size:
        file.truncate(end)
    if last:
        position = value(db, "file.own_position", id=_entry(path, last).id) or 0
        if not position:  # the installation that this one was restored from wrote it
            present = {entry.id for entry in read(path)[1]}
    lines = [row["line"] for row in rows(db, "file.lines_after", position=position) if row["id"] not in present]
    return [own.model_dump_json(), *lines] if is_new else lines


def _ends(file: BinaryIO) -> tuple[bytes, bytes, int]:
    """The first line, the last whole line after it, and where the whole lines end."""
    if not os.fstat(file.fileno()).st_size:
        return b"", b"", 0
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = content.rfind(b"\n") + 1
        start = content.rfind(b"\n", 0, max(end - 1, 0)) + 1
        return content.readline(), content[start:end] if start else b"", end


def _header(path: Path, line: bytes) -> LedgerHeader:
    try:
        return LedgerHeader.model_validate_json(line)
    except ValidationError:
        raise UsageError(f"{path} is not a ledger, or a newer Company Bible wrote it.") from None


def _entry(path: Path, line: bytes) -> LedgerEntry:
    try:
        return LedgerEntry.model_validate_json(line)
    except ValidationError:
        raise UsageError(
            f"The ledger {path} is damaged. If its installation still runs, delete the file, and it is written anew."
        ) from None
