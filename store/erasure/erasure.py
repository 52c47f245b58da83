"""Records erasures, and deletes the erased items' content from the database."""

from collections.abc import Mapping

from psycopg.types.json import Jsonb

from schema.api.erasure import ErasureKind, Receipt, Rewrite
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows, run, value


def revisions_of(db: Connection, items: list[int]) -> list[int]:
    """The revisions of these items that still have content."""
    return column(db, "erasure.revisions", items=items)


def begin(db: Connection, kind: ErasureKind, audit_entry: int, items: list[int], revisions: list[int]) -> int:
    """Stores a new erasure, marks these revisions as erased by it, and returns its id."""
    return int(value(db, "erasure.begin", kind=kind, audit=audit_entry, items=items, revisions=revisions))


def lock_contents(db: Connection, revisions: list[int]) -> None:
    """Until the transaction ends, nothing that is made from these revisions can be stored."""
    run(db, "erasure.lock_contents", revisions=revisions)


def block(db: Connection, kind: ErasureKind, items: list[int]) -> None:
    """Takes the items out of their sources, and keeps a sync from storing their ids again."""
    run(db, "erasure.block", items=items, kind=kind)


def drop_derived(db: Connection, revisions: list[int], pattern: str | None, author_ids: list[str]) -> dict[str, int]:
    """Deletes the model replies, saved answers, questions and corrections concerned. Returns how many of each."""
    (counts,) = rows(db, "erasure.drop_derived", revisions=revisions, pattern=pattern, author_ids=author_ids)
    return counts


def drop_contents(
    db: Connection, erasure_id: int, items: list[int], revisions: list[int], derived_counts: Mapping[str, int]
) -> None:
    """Deletes the revisions' text and originals, and writes all the counts on the erasure's receipt."""
    digests = column(db, "erasure.drop_contents", revisions=revisions, items=items)
    originals = value(db, "erasure.drop_blobs", digests=digests)
    removed = {"items": len(items), "revisions": len(revisions), "originals": originals, **derived_counts}
    run(db, "erasure.record_counts", id=erasure_id, removed=Jsonb(removed), digests=digests)


def mark_limited(db: Connection, erasure_id: int) -> None:
    """Notes that its search covered only the items that its reviewer can read."""
    run(db, "erasure.mark_limited", id=erasure_id)


def add_rewrite(db: Connection, rewrite: Rewrite, items: list[int], *, saved_answers: bool) -> None:
    """Lists a rewrite of a repo on the receipts of the unfinished erasures that removed these items or answers."""
    run(db, "erasure.add_rewrite", rewrite=Jsonb([rewrite.model_dump()]), items=items, answers=saved_answers)


def unfinished(db: Connection) -> list[int]:
    return column(db, "erasure.unfinished")


def finish(db: Connection, erasure_id: int) -> None:
    run(db, "erasure.finish", id=erasure_id)


def receipts(db: Connection, erasure_id: int | None, viewer: Reader | None) -> list[Receipt]:
    """One receipt, or the latest ones. The caller fills in `not_reached`. A viewer sees only copies they can read."""
    found = [Receipt(**row, not_reached=[]) for row in rows(db, "erasure.receipts", id=erasure_id)]
    for receipt in found:
        if viewer and receipt.copies:
            receipt.copies = sorted(column(db, "erasure.readable_copies", ids=receipt.copies, **viewer.parameters))
    return found
