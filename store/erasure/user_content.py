"""Finds and deletes what one person typed into the product. `author_ids` are all their addresses and accounts."""

from store.db import Connection
from store.db.queries import column, rows, run


def count(db: Connection, author_ids: list[str]) -> dict[str, int]:
    """How many questions, notes and so on the person has written, without the kinds of which there are none."""
    (counts,) = rows(db, "user_content.count", author_ids=author_ids) if author_ids else ({},)
    return {kind: number for kind, number in counts.items() if number}


def questions(db: Connection, revisions: list[int], pattern: str | None, author_ids: list[str]) -> list[str]:
    """The questions that this erasure will delete from the audit log, and the person's recent ones."""
    return column(db, "user_content.questions", revisions=revisions, pattern=pattern, author_ids=author_ids)


def drop_gaps(db: Connection, digests: list[bytes], author_ids: list[str]) -> int:
    return run(db, "user_content.drop_gaps", digests=digests, author_ids=author_ids)


def drop_turns(db: Connection, asked: list[str], author_ids: list[str]) -> int:
    return run(db, "user_content.drop_turns", questions=asked, author_ids=author_ids)


def drop_replies(db: Connection, pattern: str | None, author_ids: list[str]) -> int:
    return run(db, "user_content.drop_replies", pattern=pattern, author_ids=author_ids)


def drop_notes(db: Connection, author_ids: list[str]) -> None:
    run(db, "user_content.drop_notes", author_ids=author_ids)
