"""Routes and options name channels and folders, which the admin who reads them may not be allowed to know of."""

import re

from api.auth.bearer import AdminContext
from services.visible_names import RESTRICTED
from store.db.queries import rows
from store.sources.sources import Source


class Places:
    def __init__(self, admin: AdminContext, source: Source) -> None:
        known = rows(admin.db, "admin_screens.places", source=source.id, **admin.reader.parameters)
        self.open: list[str] = [row["place"] for row in known if row["open"]]
        self._open = {_spelling(each) for each in self.open}
        self._closed = {_spelling(row["place"]) for row in known} - self._open

    def shows(self, name: str, *, unread: bool = False) -> bool:
        """What is `unread` has no known readers, so it shows only as a pattern."""
        if unread:
            return "*" in name or _spelling(name) in self._open
        return _spelling(name) not in self._closed

    def redact(self, finding: str) -> str:
        """A connection test names the drives, folders and channels that it tried."""
        present = sorted((each for each in self._closed if each in finding.lower()), key=len, reverse=True)
        pattern = rf"(?i)\b(shared drive|folder|matches) #?(?:{'|'.join(map(re.escape, present))})(?![\w*-])"
        return re.sub(pattern, rf"\1 {RESTRICTED}", finding) if present else finding


def _spelling(name: str) -> str:
    return name.lower().removeprefix("#").strip("/")
