"""Hides the names of files and channels from admins who cannot read them. A role grants actions, not reading."""

from collections.abc import Iterable

from store.acl import access
from store.acl.access import Reader
from store.db import Connection

RESTRICTED = "[restricted]"


class VisibleNames:
    def __init__(self, db: Connection, viewer: Reader | None, acls: Iterable[str | None]) -> None:
        """With no viewer, as in the server's shell, nothing is withheld."""
        self._open = access.readable_keys(db, viewer, {acl for acl in acls if acl}) if viewer else None

    def shows(self, acl: str | None) -> bool:
        return self._open is None or acl in self._open

    def name(self, text: str, acl: str | None) -> str:
        return text if not text or self.shows(acl) else RESTRICTED
