"""The Slack bot's state, which all processes share: requests taken, answers posted and notifications to send."""

from collections.abc import Iterable
from dataclasses import dataclass

from store.db import Connection
from store.db.queries import column, first, rows, run


@dataclass(frozen=True, kw_only=True)
class BotAnswer:
    turn: str  # the answer's id
    asker: str  # the name that its turn is stored under: a Slack thread or account


@dataclass(frozen=True, kw_only=True)
class Notification:
    """Someone is to be told of a correction, or of the decision on it."""

    id: int
    recipient: str
    correction: str


def claim(db: Connection, place: str, stamp: str, *, max_days: int) -> bool:
    """Records a request, and returns False if Slack has delivered it before."""
    return bool(run(db, "bot_requests.claim", place=place, stamp=stamp, days=max_days))


def add_answer(db: Connection, answer: BotAnswer, thread: str, addressee: str | None, *, max_days: int) -> None:
    """`addressee` is the only account that saw the answer, or None if the whole channel did."""
    run(db, "bot_requests.add_answer", **vars(answer), thread=thread, addressee=addressee, days=max_days)


def last_answer(db: Connection, thread: str, account: str | None, *, max_days: int) -> BotAnswer | None:
    """The thread's latest answer that this account saw. With no account, the latest that the whole channel saw."""
    row = first(db, "bot_requests.last_answer", thread=thread, account=account, days=max_days)
    return BotAnswer(**row) if row else None


def find_answer(db: Connection, turn: str, account: str, *, max_days: int) -> BotAnswer | None:
    """None also if this account did not see the answer."""
    row = first(db, "bot_requests.answer", turn=turn, account=account, days=max_days)
    return BotAnswer(**row) if row else None


def mark_notice_sent(db: Connection, principal: str) -> bool:
    """Records that an account gets the privacy notice. Returns False if it has had it already."""
    return bool(run(db, "bot_requests.add_notice", principal=principal))


def mark_notice_unsent(db: Connection, principal: str) -> None:
    run(db, "bot_requests.drop_notice", principal=principal)


def account_names(db: Connection, principals: Iterable[str]) -> dict[str, str]:
    """The name of each of these accounts that a sync has stored."""
    return {row["principal"]: row["name"] for row in rows(db, "bot_requests.names", principals=list(principals))}


def accounts_of(db: Connection, source: int, email: str) -> list[str]:
    """The principals of a person's active accounts in one Slack source."""
    return column(db, "bot_requests.accounts_of", source=source, email=email)


def outbox(db: Connection) -> list[Notification]:
    return [Notification(**row) for row in rows(db, "bot_requests.outbox")]


def drop_from_outbox(db: Connection, notification: Notification) -> None:
    run(db, "bot_requests.drop_from_outbox", id=notification.id)
