"""Elects the one process that runs the schedule, with an advisory lock."""

import threading

import psycopg
from psycopg.rows import dict_row

from store.db import Connection, DatabaseUnavailableError
from store.db.database import LEADER
from store.db.queries import value


class LeaderLock:
    """The lock has a connection of its own, so Postgres releases it when this process dies."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._connection: Connection | None = None
        self._mutex = threading.Lock()

    def try_acquire(self) -> bool:
        """Takes the lock if it is free. Returns whether this process holds it now."""
        with self._mutex:
            try:
                if self._connection is None:
                    self._connection = psycopg.connect(
                        self._address, autocommit=True, row_factory=dict_row, connect_timeout=15
                    )
                return bool(value(self._connection, "leader.try_acquire", name=LEADER))
            except DatabaseUnavailableError:
                self.release()
                return False

    def release(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
