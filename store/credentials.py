"""Which stored credentials this process has no key for, as after a restore without the key."""

import shlex

from schema.errors import SourceError
from schema.settings import Settings
from store import vault
from store.queries import Connection, rows


def any_stored(db: Connection) -> bool:
    return bool(rows(db, "credentials.stored"))


def unreadable(db: Connection, settings: Settings) -> list[str]:
    """A message for each source, set of file passwords and remote, with the command that stores it anew."""
    return [
        f"This process cannot decrypt {row['what']}. Give it the {vault.KEY_FILE} or BIBLE_SECRET_KEY that they were "
        f"stored with, or store them anew with `{row['command']} {shlex.quote(row['name'])}`."
        for row in rows(db, "credentials.stored")
        if not _opens(settings, row["locked"])
    ]


def _opens(settings: Settings, locked: bytes) -> bool:
    try:
        vault.unlock(settings, locked)
    except (SourceError, UnicodeError):
        return False
    return True
