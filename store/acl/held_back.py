"""Holds back files whose readers may not be the intended ones. Nobody reads them until an admin releases them."""

from collections.abc import Mapping
from typing import Literal

from psycopg.rows import DictRow

from schema.events import Item
from store.db import Connection
from store.db.queries import column, first, rows, run, table, value
from store.ledger import on_commit
from store.originals import blobs
from store.raw import file_locations

Cause = Literal["personal", "restricted", "hidden"]


def check_arrivals(db: Connection, source_id: int, files: Mapping[int, Item]) -> None:
    """Holds back what would escape a restriction by a move or a copy. Call it before the files are stored."""
    arriving = table(
        {"item": item_id, "location": file_locations.path_of(item), "digest": blobs.digest_of(item.content).hex()}
        for item_id, item in files.items()
        if item.content
    )
    for row in rows(db, "held_back.arrivals", rows=arriving):
        originals = row["originals"] or []
        if originals:
            run(db, "held_back.note_copy", item=row["item"], original=originals[0]["item"])
        if row["was_hidden"] or any(original["hidden"] for original in originals):
            add(db, row["public_id"], "hidden", "it has the same content as a hidden file")
        elif row["moved"] or row["cause"] == "restricted":
            _check_restrictions(db, row["public_id"], [row["came_from"]], source_id)
        elif file_locations.path_of(files[row["item"]]):
            _check_restrictions(db, row["public_id"], [original["source"] for original in originals], source_id)
    for row in rows(db, "held_back.take_marks", rows=arriving):
        # The same content may arrive in the restricted folder itself.
        if row["same_place"] or not row["came_from"] or lost_restriction(db, row["came_from"], source_id):
            restore_from_ledger(db, row["public_id"], row["came_from"])
    _mark(db, arriving)


def mark_stored(db: Connection, item_id: int) -> None:
    """Records in the ledger that a file was held back after it was stored."""
    _mark(db, table(rows(db, "held_back.stored", item=item_id)))


def _mark(db: Connection, files: str) -> None:
    if run(db, "held_back.mark", rows=files):
        on_commit.mark_decision(db)


def restore_from_ledger(db: Connection, item: str, came_from: int | None) -> None:
    """Holds a file back again after a restore. If its earlier folder is unknown, only an admin can release it."""
    add(db, item, "restricted" if came_from else "hidden", "it was held back before a restore", source=came_from)


def move_lifts_restriction(db: Connection, old_source: int, new_source: int) -> bool:
    """Whether a file of one folder would have more readers in another, or could be sent to a model there."""
    found = _differences(db, old_source, new_source)
    return bool(found and (found["more_readers"] or found["may_be_sent"]))


def reconsider(db: Connection, source_id: int) -> list[int]:
    """Checks a folder's held-back files again after an admin changed its settings. Returns the items to resolve."""
    waiting = rows(db, "held_back.restricted", source=source_id)
    for row in waiting:
        _check_restrictions(db, row["public_id"], [row["came_from"]], source_id)
    return [*(row["item"] for row in waiting), *drop_outdated(db, source_id)]


def drop_outdated(db: Connection, source_id: int) -> list[int]:
    """Releases files held back for personal data that have a new revision or chosen readers. Returns their ids."""
    return column(db, "held_back.drop_outdated", source=source_id)


def revision_with_default_readers(db: Connection, item_id: int, parsed_text_id: int) -> int | None:
    """The revision of this text, if it is current and would go to readers whom no admin has chosen."""
    revision: int | None = value(db, "held_back.unchosen", item=item_id, rendition=parsed_text_id)
    return revision


def add(
    db: Connection, item: str, cause: Cause, reason: str, *, source: int | None = None, revision: int | None = None
) -> None:
    run(db, "held_back.add", id=item, cause=cause, reason=reason, source=source, revision=revision)


def release(db: Connection, item: str) -> bool:
    """Returns whether the item was held back."""
    return bool(run(db, "held_back.release", id=item))


def _check_restrictions(db: Connection, item: str, came_from: list[int | None], source_id: int) -> None:
    """Content that one of its earlier folders already showed to these readers is not held back."""
    reasons = {old: lost_restriction(db, old, source_id) for old in came_from if old}
    if reasons and all(reasons.values()):
        old, reason = next(iter(reasons.items()))
        add(db, item, "restricted", reason, source=old)
    else:
        run(db, "held_back.drop", id=item, cause="restricted")


def lost_restriction(db: Connection, old_source: int, new_source: int, revision: int | None = None) -> str:
    """The reason to hold back a file that moved between two folders, or "" if there is none.

    Give `revision` if the file is already stored.
    """
    found = _differences(db, old_source, new_source, revision)
    if found and found["more_readers"] and "readers" not in found["vouched"]:
        return f"it comes from {found['name']}, which not all of these readers can read"
    if found and found["may_be_sent"] and "sending" not in found["vouched"]:
        return f"it comes from {found['name']}, which is never sent to a model"
    return ""


def _differences(db: Connection, old_source: int, new_source: int, revision: int | None = None) -> DictRow | None:
    return first(db, "held_back.differences", old=old_source, new=new_source, revision=revision)
