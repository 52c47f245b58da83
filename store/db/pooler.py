"""Detects a pooler that shares sessions between clients. Behind one, two processes could hold the same lock."""

import psycopg

from store.db import Connection
from store.db.pool import CONNECTION_OPTIONS
from store.db.queries import run, value

FAULT = (
    "BIBLE_DATABASE_URL leads to a pooler in transaction or statement mode, where Company Bible's locks do not hold."
)
REMEDY = "Connect to Postgres directly, or use session mode (for PgBouncer, pool_mode = session)."
ROUNDS = 5


def shares_sessions(db: Connection, address: str) -> bool:
    """Whether a pooler shares sessions. The test changes no session's state, since another client may get it next."""
    if _session(db) == db.info.backend_pid:  # a pooler tells its clients a number of its own
        return False
    with psycopg.connect(address, connect_timeout=15, **CONNECTION_OPTIONS) as other:
        own, others = set[int](), set[int]()
        for connection in (db, other):
            run(connection, "pooler.pin")
        # A pooler that reuses its last session gives both the same. One that takes turns gives each several.
        for _ in range(ROUNDS):
            own |= {_session(db), _session(db)}
            others |= {_session(other), _session(other)}
    return len(own) > 1 or len(others) > 1 or own == others


def _session(db: Connection) -> int:
    return int(value(db, "pooler.session"))
