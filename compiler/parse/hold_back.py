"""Holds back a file whose text shows that its readers may not be the intended ones."""

from parsers.personal_data import detection
from store.acl import edited_copies, held_back
from store.db import Connection
from store.db.database import changing_items
from store.raw import current_revisions, parsed
from store.raw.parsed import CurrentItem


def holds_back(db: Connection, file: CurrentItem) -> bool:
    """Checks the file, and returns whether it is now held back. Call it before anything is extracted from it."""
    return _is_restricted_copy(db, file) or _has_personal_data(db, file)


def _is_restricted_copy(db: Connection, file: CurrentItem) -> bool:
    with changing_items(db):
        if held := edited_copies.check(db, file):
            current_revisions.resolve(db, [file.item_id])
    return held


def _has_personal_data(db: Connection, file: CurrentItem) -> bool:
    """A person's pay, government id or health counts only until an admin says who reads the folder."""
    if not held_back.revision_with_default_readers(db, file.item_id, file.parsed_text_id):
        return False
    documents = parsed.documents(db, [file.parsed_text_id]).values()
    signs = [sign for document in documents for sign in detection.personal_data(file.path, document)]
    if not signs:
        return False
    with changing_items(db):
        if revision := held_back.revision_with_default_readers(db, file.item_id, file.parsed_text_id):
            reason = f"it seems to hold a person's {' and '.join(signs)}, and nobody has said who may read it"
            held_back.add(db, file.public_id, "personal", reason, revision=revision)
            current_revisions.resolve(db, [file.item_id])
    return bool(revision)
