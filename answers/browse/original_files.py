"""Lets a reader download the original of a cited item."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from schema.errors import ForbiddenError, NotFoundError
from schema.events import CORRECTION, SLACK_MESSAGE
from schema.settings import Settings
from store.acl import downloads
from store.acl.access import Reader
from store.db import Connection
from store.originals import blobs

NO_DOWNLOAD = "Downloading and copying this file are restricted, so it is not available here. Open it in Drive:"


@dataclass(frozen=True, kw_only=True)
class OriginalFile:
    name: str
    media_type: str
    content: bytes
    revision: int


def load(db: Connection, settings: Settings, reader: Reader, item: str) -> OriginalFile:
    """Gives the parsed text instead for a message, a correction, or a file with redacted or hidden content."""
    stored = downloads.original(db, reader, item)
    if stored is None:
        raise NotFoundError("There is no such item.")
    if not downloads.allowed(db, reader, item):
        raise ForbiddenError(f"{NO_DOWNLOAD} {stored.url}")
    name, media_type = PurePosixPath(stored.path).name, stored.media_type
    if stored.redactions or stored.has_hidden or media_type in (SLACK_MESSAGE, CORRECTION):
        name, media_type, content = f"{name}.txt", "text/plain", stored.text.encode()
    else:
        content = blobs.get(db, settings, stored.blob)
    return OriginalFile(name=name, media_type=media_type, content=content, revision=stored.revision)
