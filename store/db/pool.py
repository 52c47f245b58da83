"""The connection pool. It waits for a busy database, but fails fast if the database is down."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool, PoolTimeout

from store.db import Connection, session

SIZE, POLL_SECONDS = 20, 0.5
CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "row_factory": dict_row,
    "prepare_threshold": None,  # access filters are too unlike each other to share a prepared plan
}


class Pool(ConnectionPool[Connection]):
    def __init__(self, address: str, connection_class: type[Connection], explain: Callable[[], None]) -> None:
        """When a connection fails, `explain` may raise an error that names the cause."""
        self._refused_at, self._explain = 0.0, explain
        super().__init__(
            address,
            connection_class=connection_class,
            kwargs=CONNECTION_OPTIONS | {"connect_timeout": 5},
            configure=_configure,
            check=self._test,
            min_size=1,
            max_size=SIZE,
            # Each caller triggers a new attempt. The pool's own attempts would back off, and delay recovery.
            reconnect_timeout=0,
            open=False,
        )

    @contextmanager
    def connection(self, timeout: float | None = None) -> Iterator[Connection]:
        try:
            with super().connection(timeout) as db:
                yield db
        except psycopg.OperationalError as error:
            # Without a code, the server has gone and given no reason. The others say that it is crashing or starting.
            if not isinstance(error, PoolTimeout) and (error.sqlstate or "57P").startswith("57P"):
                self._explain()
            raise

    def getconn(self, timeout: float | None = None) -> Connection:
        began = time.monotonic()
        while True:
            try:
                return super().getconn(POLL_SECONDS)
            except PoolTimeout:
                if self._refused_at >= began:
                    raise psycopg.OperationalError("The database accepts no connections.") from None
                if time.monotonic() - began >= (self.timeout if timeout is None else timeout):
                    raise PoolTimeout("No database connection came free in time.") from None

    def reconnect_failed(self) -> None:
        self._refused_at = time.monotonic()

    def _test(self, db: Connection) -> None:
        try:
            self.check_connection(db)
        except psycopg.OperationalError:
            # After a restart all are broken, and the pool would back off further after finding each one.
            self.drain()
            raise


def _configure(db: Connection) -> None:
    session.configure(db)
    session.register_vector_types(db)
