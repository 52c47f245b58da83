"""What the bot has taken on and has answered, shared by every process."""

from dataclasses import dataclass

from answers.conversations import DAYS
from schema.errors import NotFoundError
from store.db.database import Store
from store.db.queries import first, run


@dataclass(frozen=True, kw_only=True)
class Given:
    """An answer, and the name under which its turn is kept."""

    turn: str
    asker: str


def claim(store: Store, place: str, stamp: str) -> bool:
    """True for the first delivery only."""
    with store.writing() as db:
        return bool(run(db, "bot_requests.claim", place=place, stamp=stamp, days=DAYS))


def record(store: Store, given: Given, thread: str, addressee: str | None) -> None:
    with store.writing() as db:
        run(
            db,
            "bot_requests.add_answer",
            turn=given.turn,
            asker=given.asker,
            thread=thread,
            addressee=addressee,
            days=DAYS,
        )


def last(store: Store, thread: str, account: str | None) -> Given | None:
    """With no account, private answers are passed over."""
    with store.reading() as db:
        row = first(db, "bot_requests.last_answer", thread=thread, account=account, days=DAYS)
    return Given(**row) if row else None


def find(store: Store, turn: str, account: str) -> Given:
    with store.reading() as db:
        row = first(db, "bot_requests.answer", turn=turn, account=account, days=DAYS)
    if row is None:
        raise NotFoundError(f"That answer is no longer kept: each is for {DAYS} days. Please ask again.")
    return Given(**row)
