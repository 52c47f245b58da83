"""Finds the stored credentials that this process cannot decrypt, as after a restore without the key."""

import shlex

from schema.errors import SourceError
from schema.settings import Settings
from store.db import Connection, encryption
from store.db.queries import rows


def any_stored(db: Connection) -> bool:
    return bool(rows(db, "credentials.stored"))


def unreadable(db: Connection, settings: Settings) -> list[str]:
    """A message for each source, set of file passwords and remote, with the command that stores it anew."""
    return [
        f"This process cannot decrypt {row['what']}. Give it the {encryption.KEY_FILE} or BIBLE_SECRET_KEY that "
        f"they were stored with, or store them anew with `{row['command']} {shlex.quote(row['name'])}`."
        for row in rows(db, "credentials.stored")
        if not _can_decrypt(settings, row["locked"])
    ]


def _can_decrypt(settings: Settings, encrypted: bytes) -> bool:
    try:
        encryption.decrypt(settings, encrypted)
    except (SourceError, UnicodeError):
        return False
    return True
