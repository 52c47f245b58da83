"""A role grants actions, not reading, so admins see only the names of what they may read."""

from collections.abc import Iterable

from store import access
from store.access import Reader
from store.queries import Connection

RESTRICTED = "[restricted]"


class Redaction:
    def __init__(self, db: Connection, viewer: Reader | None, audiences: Iterable[str | None]) -> None:
        """With no viewer, as in the server's shell, nothing is withheld."""
        self._open = access.readable_keys(db, viewer, {each for each in audiences if each}) if viewer else None

    def shows(self, audience: str | None) -> bool:
        return self._open is None or audience in self._open

    def name(self, text: str, audience: str | None) -> str:
        return text if not text or self.shows(audience) else RESTRICTED
