"""Where a command may write what it has read."""

from pathlib import Path
from typing import TYPE_CHECKING

from schema.errors import UsageError

if TYPE_CHECKING:
    from store.db.database import Store


def refuse_shared(store: "Store", path: Path) -> None:
    """The next build would give it to that source's readers, and a wiki's repo is its whole team's."""
    from store.sources import sources

    with store.reading() as db:
        read = [Path(each.location) for each in sources.active(db) if each.kind == "folder"]
    for place in (*read, store.settings.home / "wiki"):
        if path.resolve().is_relative_to(place.resolve()):
            raise UsageError(f"{path} is inside {place}, whose readers would get it. Name another place.")
