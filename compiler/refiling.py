"""After an upgrade, gives stored documents their folder, description and type. Their claims stay as they are."""

from compiler import batches
from compiler.extract import title_and_type
from schema.derived import Subject
from schema.logs import Loggable, Public
from schema.progress import Progress
from store.db import Connection, DatabaseUnavailableError
from store.db.database import changing_items
from store.wiki import folders, pending_work

BATCH_SIZE = 50


def catch_up(db: Connection, progress: Progress) -> None:
    unfiled = folders.unfiled(db)
    for start in range(0, len(unfiled), BATCH_SIZE):
        subjects: dict[int, Subject] = {}
        for unit in unfiled[start : start + BATCH_SIZE]:
            try:
                loaded = batches.load(db, pending_work.stored_members(db, unit))
                subjects[unit] = title_and_type.describe(loaded.parsed_texts[0], loaded.origin, refers=set(), omitted=0)
            except DatabaseUnavailableError:
                raise
            except Exception as error:
                progress.announce(Loggable("Warning: a document is in no area (%s).", Public(type(error).__name__)))
        with changing_items(db):
            folders.file(db, subjects)
