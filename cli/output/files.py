"""Checks where a command may write what it has read."""

from pathlib import Path
from typing import TYPE_CHECKING

from schema.errors import UsageError

if TYPE_CHECKING:
    from store.db.database import Store


def refuse_shared(store: "Store", path: Path) -> None:
    """Refuses a path inside a source folder or a wiki's repo, because their readers would get the file."""
    from store.sources import sources

    with store.reading() as db:
        source_folders = [Path(source.location) for source in sources.active(db) if source.kind == "folder"]
    for folder in (*source_folders, store.settings.home / "wiki"):
        if path.resolve().is_relative_to(folder.resolve()):
            raise UsageError(f"{path} is inside {folder}, whose readers would get it. Name another place.")
