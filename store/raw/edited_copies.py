"""Recognises a file that is an edited copy of another by its sentences, so that an edit lifts no restriction."""

from dataclasses import dataclass
from typing import Literal

from store.acl import held_back
from store.db import Connection
from store.db.queries import first, rows, run
from store.raw.parsed import CurrentItem


@dataclass(frozen=True, kw_only=True)
class _Other:
    """A file that shares sentences with the one that is checked."""

    item: int
    hashes: list[int]  # of the shared sentences
    size: int  # of its own sample
    state: Literal["live", "absent", "hidden", "erased"]
    folder: int | None
    decided: bool  # a reviewer may have withheld some of it


def check(db: Connection, file: CurrentItem) -> bool:
    """Records the file's sentences, and returns whether it was held back for those that are new to it."""
    own = first(db, "edited_copies.replace_sample", item=file.item_id, rendition=file.parsed_text_id)
    if not own or not own["added"]:
        return False
    others = [_Other(**row) for row in rows(db, "edited_copies.sharing", item=file.item_id, hashes=own["added"])]

    def restriction(other: _Other) -> str:
        if other.state in ("hidden", "erased"):
            return f"much of its text is that of a file that was {other.state}"
        if not other.folder or not own["folder"] or other.folder == own["folder"]:
            return ""
        return held_back.lost_restriction(db, other.folder, own["folder"], own["revision"])

    def is_original(other: _Other, shared: int) -> bool:
        return 2 * shared > other.size and 4 * shared >= own["size"]

    alike = [other for other in others if is_original(other, len(other.hashes))]
    if original := next((other for other in alike if other.decided or other.state == "absent"), None):
        run(db, "edited_copies.note_original", item=file.item_id, original=original.item)
    if own["released"]:
        return False
    # What these readers already have, as from a template, is no secret of another file.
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
    run(db, "edited_copies.forget", items=items)
