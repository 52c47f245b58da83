"""Ratings of answers, questions that found no answer ("gaps"), and counts of how much each team asks."""

from schema.api.lint import Gap
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run


def rate(db: Connection, answer: str, *, helpful: bool) -> None:
    run(db, "feedback.rate", turn=answer, helpful=helpful)


def count_query(db: Connection, reader: Reader, action: str) -> None:
    """Counts one question or search for each team that the reader belongs to."""
    run(db, "feedback.count_query", action=action, **reader.parameters)


def add_gap(db: Connection, digest: bytes, question: str) -> None:
    run(db, "feedback.add_gap", digest=digest, question=question)


def drop_gap(db: Connection, digest: bytes) -> None:
    run(db, "feedback.drop_gap", digest=digest)


def gaps(db: Connection, *, max_days: int) -> list[Gap]:
    """The most often asked come first."""
    return [Gap(**row) for row in rows(db, "feedback.gaps", days=max_days)]


def expire(db: Connection, *, turn_days: int, gap_days: int) -> None:
    """Deletes old gaps, old conversation turns, and notifications that stayed unsent for as long as a turn is kept."""
    run(db, "feedback.expire", days=turn_days, gap_days=gap_days)
