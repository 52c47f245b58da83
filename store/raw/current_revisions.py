"""Settles which revision of each item is current, and its team and audience, from what all sources hold."""

from collections import Counter
from collections.abc import Collection

from psycopg.rows import DictRow

from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, table
from store.raw import revisions

# Counts by ("added" | "changed" | "removed", item kind).
Changes = Counter[tuple[str, str]]
AT_ONCE = 2000


def resettle(db: Connection, source_id: int) -> Changes:
    """Reconsider every item that a source bears on, after it was routed, moved or removed."""
    with changing_items(db):
        return settle(db, column(db, "current_revisions.bearing", source=source_id))[0]


def settle(db: Connection, items: Collection[int]) -> tuple[Changes, set[int]]:
    """Also returns the items that now wait for the compiler. Call it inside `changing_items`."""
    changes, waiting, ordered = Changes(), set[int](), sorted(items)
    for start in range(0, len(ordered), AT_ONCE):
        moved = rows(db, "current_revisions.unsettled", items=ordered[start : start + AT_ONCE])
        if not moved:
            continue
        deletions = revisions.delete(db, (row["id"] for row in moved if row["revision"] is None))
        run(
            db,
            "current_revisions.settle",
            rows=table(row | {"head": row["revision"] or deletions[row["id"]]} for row in moved),
        )
        for row in moved:
            changes["removed" if not row["revision"] else "changed" if row["was_live"] else "added", row["kind"]] += 1
        waiting |= _retract(db, moved)
    return changes, waiting


def reattach(db: Connection) -> set[int]:
    """Brings back the corrections whose items have returned. Returns the items that now wait for the compiler."""
    run(db, "current_revisions.follow_copies")
    if not column(db, "current_revisions.returned"):
        return set()
    with changing_items(db):
        return settle(db, column(db, "current_revisions.reattach"))[1]


def _retract(db: Connection, moved: list[DictRow]) -> set[int]:
    """In the same transaction, so that no reader sees old text after its revision is replaced."""
    waiting = {row["id"] for row in moved if not row["reshared"]}
    # Nothing rests on an item that had no revision, as is so for most of a large read.
    if not (known := [row for row in moved if row["had_head"]]):
        return waiting
    run(db, "current_revisions.reshare_units", items=[row["id"] for row in known if row["reshared"]])
    changed = [row["id"] for row in known if not row["reshared"]]
    run(db, "current_revisions.retire_units", items=changed)
    regranted = [row["id"] for row in known if row["regranted"]]
    if followers := column(db, "current_revisions.followers", items=[row["id"] for row in known]):
        run(db, "current_revisions.detach_followers", followers=followers, regranted=regranted)
    return waiting | {*column(db, "current_revisions.drop_units", items=changed), *settle(db, followers)[1]}
