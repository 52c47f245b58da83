"""What readers say back without words of their own: ratings, and the questions that found no answer."""

import hashlib

from answers import conversations
from schema.api.lint import Gap
from store.acl.access import Reader
from store.answers import feedback
from store.db import Connection
from text.words import shorten

GAP_DAYS = 90


def rate(db: Connection, reader: Reader, answer: str, *, helpful: bool) -> None:
    conversations.recall(db, reader, answer)
    feedback.rate(db, answer, helpful=helpful)


def note_outcome(db: Connection, question: str, *, answered: bool) -> None:
    """A gap closes when the same question finds an answer."""
    if answered:
        feedback.drop_gap(db, digest(question))
    else:
        feedback.add_gap(db, digest(question), _tidy(question))


def digest(question: str) -> bytes:
    """Identifies a question's gap."""
    return hashlib.sha256(_tidy(question).casefold().rstrip("?").encode(errors="replace")).digest()


def _tidy(question: str) -> str:
    return shorten(" ".join(question.split()), 400)


def gaps(db: Connection) -> list[Gap]:
    """For the server's shell and the audited grant only: a question can tell of its asker, and of what they know."""
    return feedback.gaps(db, max_days=GAP_DAYS)


def expire(db: Connection) -> None:
    feedback.expire(db, turn_days=conversations.DAYS, gap_days=GAP_DAYS)
