"""Finds and deletes what one person typed into the product. `writer` is all their addresses and accounts."""

from store.db import Connection
from store.db.queries import column, rows, run


def count(db: Connection, writer: list[str]) -> dict[str, int]:
    """By kind, of the kinds that they have any of."""
    (counts,) = rows(db, "user_content.count", writer=writer) if writer else ({},)
    return {kind: number for kind, number in counts.items() if number}


def questions(db: Connection, revisions: list[int], pattern: str | None, writer: list[str]) -> list[str]:
    return column(db, "user_content.questions", revisions=revisions, pattern=pattern, writer=writer)


def drop_gaps(db: Connection, digests: list[bytes], writer: list[str]) -> int:
    return run(db, "user_content.drop_gaps", digests=digests, writer=writer)


def drop_turns(db: Connection, asked: list[str], writer: list[str]) -> int:
    return run(db, "user_content.drop_turns", questions=asked, writer=writer)


def drop_replies(db: Connection, pattern: str | None, writer: list[str]) -> int:
    return run(db, "user_content.drop_replies", pattern=pattern, writer=writer)


def drop_notes(db: Connection, writer: list[str]) -> None:
    run(db, "user_content.drop_notes", writer=writer)
