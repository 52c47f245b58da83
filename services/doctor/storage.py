"""Checks that this process has the database's originals, and the key to its credentials."""

import secrets
from typing import TYPE_CHECKING

from schema.errors import StorageError
from schema.settings import Settings
from schema.source_options import Finding
from services.doctor.disks import is_writable
from services.doctor.findings import FindingStream, failure, ok, warning
from store.db import Connection
from store.originals import blobs
from store.originals.volumes import volume_of
from store.sources import credentials

if TYPE_CHECKING:
    from store.originals.s3 import Bucket


def originals(db: Connection, settings: Settings) -> FindingStream:
    volume, folder = volume_of(settings), settings.blob_folder
    blobs.check(db, volume)
    if settings.bucket:
        from store.originals import s3  # slow to import

        yield from _bucket(s3.bucket(settings.bucket))
    elif settings.blobs and not folder.parent.is_dir():
        yield failure(
            f"{folder.parent} does not exist, so no original can be stored.", "Mount it, or correct BIBLE_BLOBS."
        )
    elif not is_writable(folder):
        yield failure(f"No original can be stored in {folder}.", "Give it to this user, or mount it writable.")
    else:
        yield ok(f"Originals are stored in {folder}.")


def _bucket(bucket: "Bucket") -> FindingStream:
    try:
        if bucket.keeps_versions():
            # No test write, since the bucket would keep that too.
            yield warning(
                f"{bucket} keeps old versions, so erased originals stay in it.",
                "Use a bucket without versioning, or a lifecycle rule that expires noncurrent versions.",
            )
            return
    except StorageError:
        yield warning(
            f"{bucket} does not say whether it keeps old versions, in which erased originals would stay.",
            "Allow s3:GetBucketVersioning, or see for yourself that versioning is off.",
        )
    # Only a test write shows what a bucket allows.
    trial = f"doctor-{secrets.token_hex(8)}"
    bucket.write(trial, b"")
    bucket.delete(trial)
    yield ok(f"Originals are stored in {bucket}.")


def key(db: Connection, settings: Settings) -> FindingStream:
    lost = credentials.unreadable(db, settings)
    yield from (Finding(level="failure", text=problem) for problem in lost)
    if credentials.any_stored(db) and not lost:
        yield ok("The secret key decrypts all stored credentials.")
