"""Records ratings of answers, and the questions that found no answer, which are called gaps."""

import hashlib

from answers import conversations
from answers.feedback import answered_questions
from schema.api.lint import Gap
from store.acl.access import Reader
from store.answers import feedback, proposals
from store.db import Connection
from text.words import shorten

GAP_DAYS = 90


def rate(db: Connection, reader: Reader, answer: str, *, helpful: bool) -> None:
    conversations.recall(db, reader, answer)
    feedback.rate(db, answer, helpful=helpful)


def record_outcome(db: Connection, question: str, *, answered: bool) -> None:
    """Records an unanswered question as a gap, or removes the gap once the question is answered."""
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
    """Show these only in the server's shell or under an audit grant: a question can reveal its asker and secrets."""
    return feedback.gaps(db, max_days=GAP_DAYS)


def expire(db: Connection) -> None:
    """Deletes old gaps, answered questions, conversation turns and unsent notifications."""
    feedback.expire(db, turn_days=conversations.DAYS, gap_days=GAP_DAYS)
    proposals.expire(db, answered_questions.MAX_DAYS)
