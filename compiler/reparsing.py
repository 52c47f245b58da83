"""After an upgrade, applies the new parser's redaction to the names and earlier revisions of stored files.

Current text needs nothing from here: it is parsed and extracted like any text that has changed.
"""

from compiler import batches
from compiler.parse import originals, pending_items
from compiler.parse.file_reader import FileReader
from compiler.review import apply_reviews
from parsers.redaction import credentials
from schema.errors import StorageError
from schema.logs import Loggable
from store.db import Connection
from store.db.database import changing_items
from store.llm import descriptions
from store.originals import blobs
from store.raw import reparsing


def redact_names(db: Connection, reader: FileReader) -> None:
    """Stores files again whose names now hold something to redact. Call it before files are parsed."""
    for file in reparsing.with_secret_names(db) if reparsing.is_due(db) else ():
        try:
            if file.is_held:
                blobs.delete_orphans_if_idle(db, reader.settings)
                with changing_items(db):
                    reparsing.rename(db, reader.settings, file)
        except StorageError as error:
            reader.progress.announce(Loggable("Warning: a file waits to have its name redacted. %s", error))


def revise_past(db: Connection, reader: FileReader) -> None:
    """Parses and extracts earlier revisions again, without a model. Call it after current text is extracted."""
    if not reparsing.is_due(db):
        return
    pending_items.parse_earlier(db, reader)
    for retired in reparsing.retired(db, originals.VERSION):
        new = retired.new
        if new and new.parsed_text_id == retired.old and not reparsing.has_secret_name(new.path):
            continue
        made = new and batches.extracted(db, new)
        with changing_items(db):
            if not made:
                reparsing.drop_unit(db, retired.unit)
            elif reparsing.replace_unit(db, retired.unit, made):
                apply_reviews.apply_to_unit(db, retired.unit)
    exposed = {unit for unit, claim in descriptions.all_stored(db) if credentials.redact(claim.text) != claim.text}
    with changing_items(db):
        descriptions.drop(db, exposed)
        reparsing.finish(db, originals.VERSION, [file.revision for file in reparsing.with_secret_names(db)])
