"""One connection's clock, isolation level and advisory locks."""

from datetime import datetime
from typing import Any

from pgvector.psycopg import register_vector
from psycopg import AsyncConnection

from store.db import Connection
from store.db.queries import column, run, sql, value


def configure(db: Connection) -> None:
    run(db, "session.configure")


async def configure_async(db: AsyncConnection[Any]) -> None:
    """For the job queue, which opens asynchronous connections of its own."""
    await db.execute(sql("session.configure"))
    await db.commit()


def register_vector_types(db: Connection) -> None:
    """Lets the connection send pgvector's types. The migrations must have created the extension first."""
    register_vector(db)


def now(db: Connection) -> datetime:
    """The database's clock, which all machines share."""
    time: datetime = value(db, "session.now")
    return time


def read_snapshot(db: Connection) -> None:
    """Makes the transaction that has just begun read-only, with one consistent view."""
    run(db, "session.snapshot")


def repeatable_read(db: Connection) -> None:
    """Gives the transaction that has just begun one consistent view, and lets it write."""
    run(db, "session.repeatable_read")


def lock_transaction(db: Connection, name: str) -> None:
    """Waits for the named lock, and holds it until the transaction ends."""
    run(db, "session.lock_transaction", name=name)


def is_locked(db: Connection, name: str) -> bool:
    return bool(value(db, "session.is_locked", name=name))


def applied_migrations(db: Connection) -> list[int]:
    return column(db, "session.applied")


def analyze(db: Connection) -> None:
    """Updates the planner's statistics of the large tables."""
    run(db, "session.analyze")


def discard_plans(db: Connection) -> None:
    run(db, "session.discard_plans")


def ping(db: Connection) -> None:
    run(db, "session.ping")
