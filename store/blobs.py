"""Originals, stored once under their SHA-256."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from psycopg.pq import TransactionStatus

from schema.errors import BibleError
from store.database import changing_items
from store.queries import Connection, column, run, value


def location(home: Path, digest: bytes) -> Path:
    name = digest.hex()
    return home / "blobs" / name[:2] / name


@contextmanager
def storing(db: Connection, home: Path) -> Iterator[None]:
    """A transaction that may put blobs. Files that an earlier one left without a row are deleted first."""
    outermost = db.info.transaction_status == TransactionStatus.IDLE  # or else its rows may yet be rolled back
    with changing_items(db):
        journal = _journal(home)
        if outermost and journal.exists():
            named = [bytes.fromhex(name) for name in journal.read_text().split() if len(name) == 64]
            for digest in column(db, "history.absent_blobs", digests=named):
                location(home, digest).unlink(missing_ok=True)
            journal.with_name("draft").unlink(missing_ok=True)
            journal.unlink()
        yield


def tidy(db: Connection, home: Path) -> None:
    """Deletes the files that were left without a row."""
    with storing(db, home):
        pass


def condemn(home: Path, digests: Iterable[bytes]) -> None:
    """Their files go with the next `storing`, unless they have a row by then."""
    with _journal(home).open("a") as journal:
        journal.writelines(f"\n{digest.hex()}\n" for digest in digests)
        journal.flush()
        os.fsync(journal.fileno())


def _journal(home: Path) -> Path:
    return home / "blobs" / "journal"


def put(db: Connection, home: Path, files: Mapping[bytes, bytes], messages: Mapping[bytes, bytes]) -> None:
    """Both by digest. Messages are small and many, so they go in the database."""
    if files:
        condemn(home, files)
    for digest, content in files.items():
        _write(home, digest, content)
    if held := {**messages, **files}:
        # An empty one stands for none, since a list of nulls has no type to be sent in.
        contents = [b"" if digest in files else content for digest, content in held.items()]
        run(db, "history.add_blobs", digests=list(held), sizes=[*map(len, held.values())], contents=contents)


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _write(home: Path, digest: bytes, content: bytes) -> None:
    # On disk before the row that promises it. Writers take turns, so one draft name will do.
    path = location(home, digest)
    path.parent.mkdir(exist_ok=True)
    draft = path.parent.with_name("draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def get(db: Connection, home: Path, digest: bytes) -> bytes:
    content: bytes | None = value(db, "history.blob", digest=digest)
    path = location(home, digest)
    try:
        return checked(path.read_bytes() if content is None else content, digest)
    except OSError as error:
        raise BibleError(f"Cannot read the original {path}: {error.strerror}. Restore that file.") from error


def checked(content: bytes, digest: bytes) -> bytes:
    if digest_of(content) != digest:
        raise BibleError(f"The original {digest.hex()} was changed. Restore it from a backup.")
    return content
