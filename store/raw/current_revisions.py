"""Works out each item's current revision, team and ACL from what all sources have of it."""

from collections import Counter
from collections.abc import Collection

from psycopg.rows import DictRow

from store.db import Connection
from store.db.database import changing_items
from store.db.queries import column, rows, run, table
from store.raw import revisions

# Counts by ("added" | "changed" | "removed", item kind).
Changes = Counter[tuple[str, str]]
BATCH_SIZE = 2000


def resolve_source(db: Connection, source_id: int) -> Changes:
    """Resolves every item that a source affects, after the source was routed, moved or removed."""
    with changing_items(db):
        return resolve(db, column(db, "current_revisions.affected_by_source", source=source_id))[0]


def resolve(db: Connection, items: Collection[int]) -> tuple[Changes, set[int]]:
    """Brings these items up to date with their sources. Call it inside `changing_items`.

    Returns the changes, and the items that now wait for the compiler.
    """
    changes, waiting, ordered = Changes(), set[int](), sorted(items)
    for start in range(0, len(ordered), BATCH_SIZE):
        changed = rows(db, "current_revisions.outdated", items=ordered[start : start + BATCH_SIZE])
        if not changed:
            continue
        deletions = revisions.delete(db, (row["id"] for row in changed if row["revision"] is None))
        run(
            db,
            "current_revisions.apply",
            rows=table(row | {"head": row["revision"] or deletions[row["id"]]} for row in changed),
        )
        for row in changed:
            changes["removed" if not row["revision"] else "changed" if row["was_live"] else "added", row["kind"]] += 1
        waiting |= _retract(db, changed)
    return changes, waiting


def reattach_corrections(db: Connection) -> set[int]:
    """Brings back the corrections whose items have returned. Returns the items that now wait for the compiler."""
    run(db, "current_revisions.follow_copies")
    if not column(db, "current_revisions.returned"):
        return set()
    with changing_items(db):
        return resolve(db, column(db, "current_revisions.reattach"))[1]


def _retract(db: Connection, updated: list[DictRow]) -> set[int]:
    """Withdraws what was compiled from the old revisions, in the same transaction, so nobody reads replaced text."""
    waiting = {row["id"] for row in updated if not row["reshared"]}
    # Nothing was compiled from an item that had no revision, which is most items of a large sync.
    if not (known := [row for row in updated if row["had_head"]]):
        return waiting
    run(db, "current_revisions.reshare_units", items=[row["id"] for row in known if row["reshared"]])
    changed = [row["id"] for row in known if not row["reshared"]]
    run(db, "current_revisions.retire_units", items=changed)
    regranted = [row["id"] for row in known if row["regranted"]]
    if corrections := column(db, "current_revisions.corrections_of", items=[row["id"] for row in known]):
        run(db, "current_revisions.detach_corrections", followers=corrections, regranted=regranted)
    return waiting | {*column(db, "current_revisions.drop_units", items=changed), *resolve(db, corrections)[1]}
