"""Holds back a file with a person's pay, government id or health, unless an admin has said who reads its folder."""

from connectors import sensitive
from store import held_back, renditions, settling
from store.database import changing_items
from store.queries import Connection
from store.renditions import Current


def holds_back(db: Connection, file: Current) -> bool:
    """Call it before anything is derived from the file."""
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
