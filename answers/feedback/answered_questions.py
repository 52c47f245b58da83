"""Notes the questions that got an answer, so that those which many people ask can be proposed as pages."""

from answers import conversations
from answers.drafts import Draft
from answers.request_context import RequestContext
from parsers.redaction import credentials
from schema.settings import Settings
from store.answers import proposals
from store.db import Connection

MAX_DAYS, MIN_PEOPLE = 30, 3


def days(settings: Settings) -> int:
    """For how long a question counts. That is never longer than the audit log keeps its words."""
    return min(MAX_DAYS, settings.audit_text_days)


def record(db: Connection, context: RequestContext, draft: Draft, *, entry: int, turn: str) -> None:
    """Notes the question of this audit entry, unless it is unfit for a page. It runs no model, as the asker waits."""
    question = context.question
    is_narrowed = context.reader.as_of or not context.filters.is_empty
    needs_earlier = context.full_question != question or context.query != question
    if not context.reader.email or not draft.citations or is_narrowed or needs_earlier:
        return
    if len(question) > conversations.QUESTION_LENGTH or credentials.find(question):
        return
    # A model reads a follow-up in the light of the conversation, however complete it looks.
    stands_alone = not (context.history and draft.mode == "model")
    proposals.add_question(db, entry, turn, draft.citations, draft.parsed_texts, stands_alone=stands_alone)
