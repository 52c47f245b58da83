"""Holds back a file whose text shows that its readers may not be the intended ones."""

from connectors import sensitive
from store import edited_copies, held_back, renditions, settling
from store.database import changing_items
from store.queries import Connection
from store.renditions import Current


def holds_back(db: Connection, file: Current) -> bool:
    """Call it before anything is derived from the file."""
    return _is_restricted_copy(db, file) or _has_personal_data(db, file)


def _is_restricted_copy(db: Connection, file: Current) -> bool:
    with changing_items(db):
        if held := edited_copies.check(db, file):
            settling.settle(db, [file.item_id])
    return held


def _has_personal_data(db: Connection, file: Current) -> bool:
    """A person's pay, government id or health counts only until an admin says who reads the folder."""
    if not held_back.unchosen_revision(db, file.item_id, file.rendition_id):
        return False
    documents = renditions.documents(db, [file.rendition_id]).values()
    signs = [sign for document in documents for sign in sensitive.personal_data(file.about["path"], document)]
    if not signs:
        return False
    with changing_items(db):
        if revision := held_back.unchosen_revision(db, file.item_id, file.rendition_id):
            reason = f"it seems to hold a person's {' and '.join(signs)}, and nobody has said who may read it"
            held_back.add(db, file.public_id, "personal", reason, revision=revision)
            settling.settle(db, [file.item_id])
    return bool(revision)
