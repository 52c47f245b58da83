"""What people typed into the product itself, and is no item: questions, corrections, saved answers and notes.

A `writer` is all the addresses and accounts of one person, or empty if the erasure is not of a person.
"""

from collections import Counter

from answers import feedback, turns
from compiler.words import shorten
from store import writings
from store.queries import Connection


def erase(db: Connection, revisions: list[int], pattern: str | None, writer: list[str]) -> Counter[str]:
    """Call it before the audit log loses its words, which alone tell whose an unanswered question was."""
    questions = writings.questions(db, revisions, pattern, writer)
    removed = Counter({"questions": writings.drop_gaps(db, [*map(feedback.digest, questions)], writer)})
    if writer:
        remembered = [shorten(question, turns.QUESTION_LENGTH) for question in questions]
        removed["questions"] += writings.drop_turns(db, remembered, writer)
        writings.drop_notes(db, writer)
    if writer or pattern:
        removed["model replies"] = writings.drop_replies(db, pattern, writer)
    return removed
