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
    locked = encryption.lock(settings, json.dumps(list(passwords))) if passwords else None
    with changing_items(db):
        run(db, "file_passwords.set_passwords", id=source, passwords=locked)
        audit_log.record(db, actor, "source.passwords", source=source, count=len(passwords))


def of_uploads(db: Connection, settings: Settings, team: str) -> tuple[str, ...]:
    """The passwords for the documents that are uploaded to a team."""
    return unlocked(settings, column(db, "sources.passwords_at", location=f"uploads:{team}"))


def unlocked(settings: Settings, locked: Iterable[bytes]) -> tuple[str, ...]:
    found: list[str] = []
    for each in locked:
        # Under another key they are lost. The file is then skipped as protected, which says to set them again.
        with suppress(SourceError):
            found += json.loads(encryption.unlock(settings, each))
    return tuple(found)
