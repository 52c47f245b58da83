"""Remembers the requests that the bot has accepted and the answers that it has posted, for a week."""

from answers.conversations import DAYS
from schema.errors import NotFoundError
from store.answers import bot_requests
from store.answers.bot_requests import BotAnswer
from store.db.database import Store


def claim(store: Store, place: str, stamp: str) -> bool:
    """True only the first time that Slack delivers a request."""
    with store.writing() as db:
        return bot_requests.claim(db, place, stamp, max_days=DAYS)


def record(store: Store, answer: BotAnswer, thread: str, addressee: str | None) -> None:
    with store.writing() as db:
        bot_requests.add_answer(db, answer, thread, addressee, max_days=DAYS)


def last(store: Store, thread: str, account: str | None) -> BotAnswer | None:
    """The answer that a new question in this thread follows up. With no account, private answers are skipped."""
    with store.reading() as db:
        return bot_requests.last_answer(db, thread, account, max_days=DAYS)


def find(store: Store, turn: str, account: str) -> BotAnswer:
    with store.reading() as db:
        answer = bot_requests.find_answer(db, turn, account, max_days=DAYS)
    if answer is None:
        raise NotFoundError(f"That answer is no longer kept. Answers are deleted after {DAYS} days. Please ask again.")
    return answer
