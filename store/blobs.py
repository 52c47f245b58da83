"""Originals, stored once under their SHA-256."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg.pq import TransactionStatus

from schema.errors import BibleError
from store.queries import Connection, run, value


def location(home: Path, digest: bytes) -> Path:
    name = digest.hex()
    return home / "blobs" / name[:2] / name


@contextmanager
def storing(db: Connection, home: Path) -> Iterator[None]:
    """Wraps a transaction that puts blobs. Files that an earlier one left without a row are deleted first."""
    journal = _journal(home)
    if journal.exists():
        for digest in (bytes.fromhex(name) for name in journal.read_text().split() if len(name) == 64):
            if not value(db, "history.has_blob", digest=digest):
                location(home, digest).unlink(missing_ok=True)
        journal.with_name("draft").unlink(missing_ok=True)
    yield
    if db.info.transaction_status == TransactionStatus.IDLE:  # a transaction around this one may yet roll back
        journal.unlink(missing_ok=True)


def _journal(home: Path) -> Path:
    return home / "blobs" / "journal"


def put(db: Connection, home: Path, content: bytes, *, inline: bool) -> bytes:
    digest = hashlib.sha256(content).digest()
    path = location(home, digest)
    if not inline:
        # On disk before the row that promises it. Builds take turns, so one draft name will do.
        path.parent.mkdir(exist_ok=True)
        draft = path.parent.with_name("draft")
        with _journal(home).open("a") as journal:
            journal.write(f"\n{digest.hex()}\n")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    run(db, "history.add_blob", digest=digest, size=len(content), content=content if inline else None)
    return digest


def get(db: Connection, home: Path, digest: bytes) -> bytes:
    content: bytes | None = value(db, "history.blob", digest=digest)
    path = location(home, digest)
    try:
        content = path.read_bytes() if content is None else content
    except OSError as error:
        raise BibleError(f"Cannot read the original {path}: {error.strerror}. Restore that file.") from error
    if hashlib.sha256(content).digest() != digest:
        raise BibleError(f"The original {digest.hex()} was changed. Restore it from a backup.")
    return content
