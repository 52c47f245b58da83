"""What people typed into the product itself, and is no item: questions, corrections, saved answers and notes.

A `writer` is all the addresses and accounts of one person, or empty if the erasure is not of a person.
"""

from collections import Counter

from answers import conversations
from answers.feedback import ratings
from store.db import Connection
from store.erasure import user_content
from text.words import shorten


def erase(db: Connection, revisions: list[int], pattern: str | None, writer: list[str]) -> Counter[str]:
    """Call it before the audit log loses its words, which alone tell whose an unanswered question was."""
    questions = user_content.questions(db, revisions, pattern, writer)
    removed = Counter({"questions": user_content.drop_gaps(db, [*map(ratings.digest, questions)], writer)})
    if writer:
        remembered = [shorten(question, conversations.QUESTION_LENGTH) for question in questions]
        removed["questions"] += user_content.drop_turns(db, remembered, writer)
        user_content.drop_notes(db, writer)
    if writer or pattern:
        removed["model replies"] = user_content.drop_replies(db, pattern, writer)
    return removed
