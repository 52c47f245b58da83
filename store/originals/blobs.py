"""Originals, stored once under their SHA-256."""

import hashlib
from collections.abc import Iterable, Mapping

from psycopg.pq import TransactionStatus

from schema.errors import DamagedOriginalError, StorageError
from schema.logs import Loggable, Public
from schema.settings import Settings
from store.db import Connection, session
from store.db.database import changing_items
from store.db.queries import column, run, value
from store.originals.volumes import Volume, volume_of

# Two files on the volume: the digests of originals that may have no row yet, and the installation's id.
JOURNAL, MARK = "journal", "installation"


def name_of(digest: bytes) -> str:
    return f"{digest.hex()[:2]}/{digest.hex()}"


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def installation_id(db: Connection) -> str:
    identifier: str = value(db, "blobs.installation")
    return identifier


def file_digests(db: Connection) -> list[bytes]:
    """The digests of the originals that are on the volume. Messages are in the database instead."""
    return column(db, "blobs.files")


def delete_orphans_if_idle(db: Connection, settings: Settings) -> None:
    """Deletes orphaned files, unless a transaction is open. Call it before a transaction that may store files."""
    if db.info.transaction_status == TransactionStatus.IDLE:  # or else its rows may yet be rolled back
        delete_orphans(db, settings)


def delete_orphans(db: Connection, settings: Settings) -> None:
    """Deletes the files that a failed transaction left without a row."""
    with changing_items(db):
        _delete_orphans(db, volume_of(settings))


def drop_erased(db: Connection, settings: Settings) -> None:
    """Deletes erased originals. The caller holds the backup lock, since a running backup may still need them."""
    volume = volume_of(settings)
    check(db, volume)
    delete_orphans(db, settings)
    while True:
        with changing_items(db):
            if not (digests := column(db, "blobs.take_erased")):
                return
            _delete_unreferenced(db, volume, digests)


def check(db: Connection, volume: Volume) -> bool:
    """Returns whether the volume is marked as this installation's. Raises unless it is, or is still unused."""
    own, found = installation_id(db), volume.read(MARK)
    if found is None and not value(db, "blobs.any_files"):
        return False
    if found is None or found.strip() != own.encode():
        raise StorageError(
            Loggable(
                "%s is not where this database's originals are stored. Give every process the same BIBLE_BLOBS. "
                "If they are lost and new ones are to be stored there, put a file `%s` in it that holds %s.",
                volume,
                Public(MARK),
                own,
            )
        )
    return True


def mark(db: Connection, volume: Volume) -> None:
    volume.write(MARK, installation_id(db).encode())


def put(db: Connection, settings: Settings, files: Mapping[bytes, bytes], messages: Mapping[bytes, bytes]) -> None:
    """Stores originals by digest: files on the volume, and messages, which are small and many, in the database."""
    if files:
        volume = volume_of(settings)
        if not check(db, volume):
            mark(db, volume)
        volume.write(JOURNAL, (volume.read(JOURNAL) or b"") + b"".join(files))
        for digest, content in files.items():  # each file is written before its row
            volume.write(name_of(digest), content)
    if blobs := {**messages, **files}:
        # Empty content stands for NULL, because the driver cannot tell the type of a list of nulls.
        contents = [b"" if digest in files else content for digest, content in blobs.items()]
        run(db, "blobs.add", digests=list(blobs), sizes=[*map(len, blobs.values())], contents=contents)


def get(db: Connection, settings: Settings, digest: bytes) -> bytes:
    content: bytes | None = value(db, "blobs.content", digest=digest)
    return read(volume_of(settings), digest) if content is None else checked(content, digest)


def read(volume: Volume, digest: bytes) -> bytes:
    if (content := volume.read(name_of(digest))) is None:
        raise DamagedOriginalError(
            Loggable("Cannot read the original %s/%s: it is missing. Restore that file.", volume, name_of(digest))
        )
    return checked(content, digest)


def checked(content: bytes, digest: bytes) -> bytes:
    if digest_of(content) != digest:
        raise DamagedOriginalError(Loggable("The original %s was changed. Restore it from a backup.", digest.hex()))
    return content


def _delete_orphans(db: Connection, volume: Volume) -> None:
    # Another installation's journal names files that have no row here.
    if check(db, volume):
        volume.delete_temp_files()
        if journal := volume.read(JOURNAL):
            _delete_unreferenced(db, volume, (journal[at : at + 32] for at in range(0, len(journal), 32)))
            volume.delete(JOURNAL)


def _delete_unreferenced(db: Connection, volume: Volume, digests: Iterable[bytes]) -> None:
    for digest in column(db, "blobs.absent", digests=list(digests)):
        session.ping(db)  # without the connection the lock is gone, and another may be storing this file
        volume.delete(name_of(digest))
