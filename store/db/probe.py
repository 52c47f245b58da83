"""Connects to the database for `bible doctor`, without starting, migrating or changing it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import psycopg

from schema.settings import Settings
from store.db import Connection, DatabaseError, embedded, pooler, session
from store.db.pool import CONNECTION_OPTIONS
from store.db.queries import run


class ProbeError(Exception):
    """The database cannot be used. Never show `cause`: the driver's message may quote the password."""

    def __init__(
        self,
        problem: Literal["not_created", "no_access", "malformed_url", "pooler", "refused"],
        cause: Exception | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem, self.cause = problem, cause


@contextmanager
def connect(settings: Settings) -> Iterator[Connection]:
    """Raises ProbeError if there is no usable connection."""
    with ExitStack() as stack:
        try:
            address = settings.database_url or stack.enter_context(embedded.address_of(settings))
        except (FileNotFoundError, NotADirectoryError):
            raise ProbeError("not_created") from None
        except OSError as error:
            raise ProbeError("no_access", error) from None
        try:
            db = stack.enter_context(psycopg.connect(address, connect_timeout=10, **CONNECTION_OPTIONS))
            if settings.database_url and pooler.shares_sessions(db, address):
                raise ProbeError("pooler")
        except (psycopg.ProgrammingError, UnicodeError):
            raise ProbeError("malformed_url") from None
        except psycopg.OperationalError as error:
            raise ProbeError("refused", _cause(settings, error)) from None
        yield db


@contextmanager
def read_only(db: Connection) -> Iterator[None]:
    """A read-only transaction with a time limit. It is rolled back, so its settings end with it."""
    with db.transaction(force_rollback=True):
        session.configure(db)
        run(db, "probe.read_only")
        yield


def _cause(settings: Settings, error: DatabaseError) -> DatabaseError:
    try:
        embedded.check_disk_space(settings)
    except psycopg.errors.DiskFull as disk_full:
        return disk_full
    return error
