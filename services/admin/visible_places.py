"""Decides which channel and folder names an admin may see in routes, settings and connection tests."""

import re

from services.admin.context import AdminContext
from services.visible_names import RESTRICTED
from store.acl import access
from store.monitoring import admin_screens
from store.sources.sources import Source


class VisiblePlaces:
    """The channels or folders of one source, divided by whether the admin can read anything in them."""

    def __init__(self, admin: AdminContext, source: Source) -> None:
        known = admin_screens.places(admin.db, source.id, admin.reader or access.unrestricted_reader(admin.db))
        self.readable = [place for place, is_readable in known.items() if is_readable]
        self._readable = {_normalized(place) for place in self.readable}
        self._restricted = {_normalized(place) for place in known} - self._readable

    def shows(self, name: str, *, excluded: bool = False) -> bool:
        """An excluded channel is never read, so its readers are unknown and its name is withheld. A pattern shows."""
        if excluded:
            return "*" in name or _normalized(name) in self._readable
        return _normalized(name) not in self._restricted

    def redact(self, finding: str) -> str:
        """Removes the restricted drives, folders and channels that a connection test names."""
        present = sorted((place for place in self._restricted if place in finding.lower()), key=len, reverse=True)
        pattern = rf"(?i)\b(shared drive|folder|matches) #?(?:{'|'.join(map(re.escape, present))})(?![\w*-])"
        return re.sub(pattern, rf"\1 {RESTRICTED}", finding) if present else finding


def _normalized(name: str) -> str:
    return name.lower().removeprefix("#").strip("/")
