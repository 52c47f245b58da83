"""The passwords that open a source's protected files. They are kept encrypted, and never shown again."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from schema.errors import SourceError
from schema.settings import Settings
from store.audit import audit_log
from store.db import Connection, encryption
from store.db.database import changing_items
from store.db.queries import column, run


def save(db: Connection, settings: Settings, actor: str, source: int, passwords: Sequence[str]) -> None:
    encrypted = encryption.encrypt(settings, json.dumps(list(passwords))) if passwords else None
    with changing_items(db):
        run(db, "file_passwords.set_passwords", id=source, passwords=encrypted)
        audit_log.record(db, actor, "source.passwords", source=source, count=len(passwords))


def of_uploads(db: Connection, settings: Settings, team: str) -> tuple[str, ...]:
    """The passwords for the documents that are uploaded to a team."""
    return decrypt(settings, column(db, "file_passwords.at_location", location=f"uploads:{team}"))


def decrypt(settings: Settings, encrypted: Iterable[bytes]) -> tuple[str, ...]:
    """Decrypts the stored passwords of several sources."""
    found: list[str] = []
    for passwords in encrypted:
        # With the wrong key the file is skipped as protected, and that message says to set them again.
        with suppress(SourceError):
            found += json.loads(encryption.decrypt(settings, passwords))
    return tuple(found)
