"""Erases what people typed into the product itself, such as questions and notes. These are not items.

`author_ids` are all the addresses and accounts of the person being erased, or empty for any other erasure.
"""

from collections import Counter

from answers import conversations
from answers.feedback import ratings
from services.proposals import likeness
from store.answers import proposals
from store.db import Connection
from store.erasure import user_content
from store.ledger.hashing import Hasher
from store.llm import llm_calls
from text.words import shorten


def erase(db: Connection, revisions: list[int], pattern: str | None, author_ids: list[str]) -> Counter[str]:
    """Call it before the audit log's texts are erased, since only they show who asked an unanswered question."""
    questions = user_content.questions(db, revisions, pattern, author_ids)
    removed = Counter({"questions": user_content.drop_gaps(db, [*map(ratings.digest, questions)], author_ids)})
    if author_ids:
        remembered = [shorten(question, conversations.QUESTION_LENGTH) for question in questions]
        removed["questions"] += user_content.drop_turns(db, remembered, author_ids)
        user_content.drop_notes(db, author_ids)
        llm_calls.erase_person_tokens(db, author_ids)
    if author_ids or pattern:
        removed["model replies"] = user_content.drop_replies(db, pattern, author_ids)
    return removed


def erase_proposal_decisions(db: Connection, revisions: list[int], mentions: list[str]) -> None:
    """A decision holds a question's vector and hashed words, which no pattern can match. It names no asker."""
    hasher = Hasher(db)
    proposals.erase_decisions(db, revisions, (hasher.all(likeness.stems(mention)) for mention in mentions))
