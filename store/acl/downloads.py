"""Whether a reader may have a file's original. Drive can let someone view a file and forbid them to download it."""

from store.acl.access import Reader
from store.db import Connection
from store.db.queries import value


def allowed(db: Connection, reader: Reader, item: str) -> bool:
    """Ask this of an item that the reader can read: it adds to that check, and does not replace it."""
    return bool(value(db, "downloads.allowed", item=item, **reader.parameters))
