"""Remembers which owners the Slack bot has told that chat has overtaken a document."""

from collections.abc import Collection
from datetime import date, timedelta

from store.db import Connection, session
from store.db.queries import column, run, value


def due(db: Connection, since: date, limit: int) -> list[str]:
    """The ids of documents that were changed on that day or later, and whose owners may not know yet."""
    return column(db, "owner_notices.due", since=since, limit=limit)


def postpone(db: Connection, document: str, wait: timedelta) -> None:
    run(db, "owner_notices.postpone", document=document, wait=wait)


def may_send(db: Connection, email: str, document: str, messages: Collection[str], *, daily: int) -> bool:
    """Whether this person has been told of none of these messages, and has had fewer than `daily` notices in a day."""
    return bool(value(db, "owner_notices.may_send", email=email, document=document, messages=[*messages], daily=daily))


def take(
    db: Connection, email: str, document: str, messages: Collection[str], thread: int, *, daily: int
) -> int | None:
    """Records a notice about a whole thread. Returns its id, or None if it is not due or the thread has changed."""
    session.lock_transaction(db, "owner_notices")
    if not may_send(db, email, document, messages, daily=daily):
        return None
    notice: int | None = value(db, "owner_notices.add", email=email, document=document, thread=thread)
    return notice


def put_back(db: Connection, notice: int) -> None:
    run(db, "owner_notices.drop", id=notice)
