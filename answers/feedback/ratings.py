"""What readers say back without words of their own: ratings, and the questions that found no answer."""

import hashlib

from psycopg.rows import DictRow

from answers import conversations
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run
from text.words import shorten

GAP_DAYS = 90


def rate(db: Connection, reader: Reader, answer: str, *, helpful: bool) -> None:
    conversations.recall(db, reader, answer)
    run(db, "corrections.rate", turn=answer, helpful=helpful)


def note_outcome(db: Connection, question: str, *, answered: bool) -> None:
    """A gap closes when the same question finds an answer."""
    run(db, "feedback.drop_gap" if answered else "feedback.add_gap", digest=digest(question), question=_tidy(question))


def digest(question: str) -> bytes:
    """Identifies a question's gap."""
    return hashlib.sha256(_tidy(question).casefold().rstrip("?").encode(errors="replace")).digest()


def _tidy(question: str) -> str:
    return shorten(" ".join(question.split()), 400)


def gaps(db: Connection) -> list[DictRow]:
    """For the server's shell and the audited grant only: a question can tell of its asker, and of what they know."""
    return rows(db, "feedback.gaps", days=GAP_DAYS)


def expire(db: Connection) -> None:
    run(db, "feedback.expire", days=conversations.DAYS, gap_days=GAP_DAYS)
