"""The Slack accounts that get the weekly digest. A week goes by its Monday."""

from datetime import date

from store.db import Connection
from store.db.queries import rows, run


def add(db: Connection, principal: str, week: date) -> None:
    """They get the digests of the weeks after this one."""
    run(db, "digest_subscriptions.add", principal=principal, week=week)


def remove(db: Connection, principal: str) -> None:
    run(db, "digest_subscriptions.remove", principal=principal)


def due(db: Connection, week: date, limit: int) -> dict[int, list[str]]:
    """For each Slack source, up to so many accounts that have not had this week's digest."""
    return {row["source"]: row["principals"] for row in rows(db, "digest_subscriptions.due", week=week, limit=limit)}


def take(db: Connection, principal: str, week: date) -> bool:
    """Marks a digest as sent. Of several processes, only one gets True."""
    return bool(run(db, "digest_subscriptions.take", principal=principal, week=week))


def put_back(db: Connection, principal: str, week: date) -> None:
    run(db, "digest_subscriptions.put_back", principal=principal, week=week)
