"""Whether a reader may have a file's original. Drive can let someone view a file and forbid them to download it."""

from store.access import Reader
from store.queries import Connection, value


def allowed(db: Connection, reader: Reader, item: str) -> bool:
    """Ask this of an item that the reader can read: it adds to that check, and does not replace it."""
    return bool(value(db, "downloads.allowed", item=item, **reader.parameters))
