"""Recognises an edited copy of a file by its sentences, so that editing a copy does not lift a restriction."""

from dataclasses import dataclass
from typing import Literal

from store.acl import held_back
from store.db import Connection
from store.db.queries import first, rows, run
from store.raw.parsed import CurrentItem


@dataclass(frozen=True, kw_only=True)
class _SimilarFile:
    """A file that shares sentences with the one that is checked."""

    item: int
    hashes: list[int]  # of the shared sentences
    size: int  # how many sentences its own sample has
    state: Literal["live", "absent", "hidden", "erased"]
    folder: int | None
    decided: bool  # a reviewer may have rejected or superseded some of its claims


def check(db: Connection, file: CurrentItem) -> bool:
    """Records a sample of the file's sentences. Holds the file back if its new sentences are from a restricted file.

    Returns whether it was held back.
    """
    own = first(db, "edited_copies.replace_sample", item=file.item_id, rendition=file.parsed_text_id)
    if not own or not own["added"]:
        return False
    others = [_SimilarFile(**row) for row in rows(db, "edited_copies.sharing", item=file.item_id, hashes=own["added"])]

    def restriction(other: _SimilarFile) -> str:
        if other.state in ("hidden", "erased"):
            return f"much of its text is that of a file that was {other.state}"
        if not other.folder or not own["folder"] or other.folder == own["folder"]:
            return ""
        return held_back.lost_restriction(db, other.folder, own["folder"], own["revision"])

    def is_original(other: _SimilarFile, shared: int) -> bool:
        return 2 * shared > other.size and 4 * shared >= own["size"]

    alike = [other for other in others if is_original(other, len(other.hashes))]
    if original := next((other for other in alike if other.decided or other.state == "absent"), None):
        run(db, "edited_copies.note_original", item=file.item_id, original=original.item)
    if own["released"]:
        return False
    # Sentences that these readers can already read elsewhere, as in a template, are not secret.
    readable = [other for other in others if other.state == "live" and not restriction(other)] if alike else []
    known = {sentence for other in readable for sentence in other.hashes}
    for other in filter(restriction, alike):
        if is_original(other, len(set(other.hashes) - known)):
            withdrawn = other.state in ("hidden", "erased")
            cause: held_back.Cause = "hidden" if withdrawn else "restricted"
            held_back.add(db, file.public_id, cause, restriction(other), source=None if withdrawn else other.folder)
            held_back.mark_stored(db, file.item_id)
            return True
    return False


def forget(db: Connection, items: list[int]) -> None:
    """Deletes the sampled sentences of these items."""
    run(db, "edited_copies.forget", items=items)
