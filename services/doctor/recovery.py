"""Checks whether this is a restored copy, and whether the ledger is fit for a restore."""

import os

from schema.settings import Settings
from services.backup.replay.ledger import count_missing
from services.doctor.findings import FindingStream, failure, ok, warning
from store.backup import restored_copy
from store.db import Connection
from store.ledger import file
from store.ledger.hashing import Hasher
from text.plurals import counted


def activation(db: Connection) -> FindingStream:
    if restored_copy.state(db):
        yield warning(restored_copy.NOTICE, restored_copy.REMEDY)


def ledger(db: Connection, settings: Settings) -> FindingStream:
    path = file.path_of(db, settings)
    will_be_made = path.parent == settings.home and not settings.home.exists()
    if not will_be_made and not os.access(path if path.exists() else path.parent, os.W_OK):
        yield failure(
            f"The ledger {path} cannot be written, so a restore would bring back what is erased or revoked.",
            "Mount its folder writable, or correct BIBLE_LEDGER.",
        )
    elif not path.exists():
        yield ok(f"The ledger will be written to {path}.")
    elif file.read(path)[0].installation != Hasher(db).installation:
        yield failure(f"{path} is the ledger of another installation.", "Give BIBLE_LEDGER a file of its own.")
    elif missing := count_missing(db, path):
        yield failure(
            f"The ledger {path} has {counted(missing, 'decision')} that the database lacks, as after a restore.",
            f"Run `bible replay {path}`.",
        )
    else:
        yield ok(f"The ledger is {path}.")
