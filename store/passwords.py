"""The passwords that open a source's protected files. They are kept encrypted, and never shown again."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress

from schema.errors import SourceError
from schema.settings import Settings
from store import audit, vault
from store.database import changing_items
from store.queries import Connection, run


def save(db: Connection, settings: Settings, actor: str, source: int, passwords: Sequence[str]) -> None:
    locked = vault.lock(settings, json.dumps(list(passwords))) if passwords else None
    with changing_items(db):
        run(db, "sources.set_passwords", id=source, passwords=locked)
        audit.record(db, actor, "source.passwords", source=source, count=len(passwords))


def unlocked(settings: Settings, locked: Iterable[bytes]) -> tuple[str, ...]:
    found: list[str] = []
    for each in locked:
        # Under another key they are lost. The file is then skipped as protected, which says to set them again.
        with suppress(SourceError):
            found += json.loads(vault.unlock(settings, each))
    return tuple(found)
