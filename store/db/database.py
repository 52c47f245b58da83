"""Opens an installation's store, with its transactions and locks. It migrates the database first."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial

import psycopg

from schema.errors import BibleError, UsageError, is_disk_full
from schema.logs import Public
from schema.progress import SILENT, Progress
from schema.settings import Settings
from store.db import Connection, embedded, pooler, session
from store.db.migrations import migrate
from store.db.pool import CONNECTION_OPTIONS, Pool
from store.db.queries import run, value
from store.ledger import file as ledger_file
from store.ledger import on_commit

BUILD, EMBED, LEADER, MODEL = "build", "embed", "leader", "model"
WAITING_FOR_BUILD = Public("Waiting for another build to finish.")


@dataclass(frozen=True, kw_only=True)
class Store:
    settings: Settings
    address: str = field(repr=False)
    pool: Pool

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.pool.connection() as db, db.transaction():
            yield db

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read-only transaction that sees one consistent view, whatever a build does meanwhile."""
        with self.pool.connection() as db, db.transaction():
            session.read_snapshot(db)
            yield db

    @contextmanager
    def building(self, progress: Progress = SILENT) -> Iterator[Connection]:
        """A connection with the build lock, which guards pages and repos. Call no model under it: retractions wait."""
        with self.pool.connection() as db, advisory_lock(db, BUILD, progress, WAITING_FOR_BUILD):
            yield db


class BusyError(Exception):
    """Another process holds the lock."""


@contextmanager
def advisory_lock(db: Connection, name: str, progress: Progress = SILENT, waiting: str | None = None) -> Iterator[None]:
    """Holds a named advisory lock, which Postgres releases if the process dies.

    If the lock is taken, it announces `waiting` and waits. Without that notice, it raises BusyError instead.
    """
    if not value(db, "session.try_lock", name=name):
        if waiting is None:
            raise BusyError(name)
        progress.announce(waiting)
        run(db, "session.lock", name=name)
    try:
        yield
    finally:
        if not db.broken:
            run(db, "session.unlock", name=name)


@contextmanager
def changing_items(db: Connection) -> Iterator[None]:
    """A transaction with the lock on sources, items and units. Keep it short: Slack's events wait for it."""
    with db.transaction():
        session.lock_transaction(db, "items")
        yield


@contextmanager
def connected(settings: Settings, progress: Progress = SILENT) -> Iterator[tuple[str, Connection]]:
    """Gives the database's address and one connection to it, without migrating it."""
    _prepare_home(settings)
    with ExitStack() as stack:
        address = settings.database_url or stack.enter_context(embedded.connect(settings, progress))
        try:
            db = psycopg.connect(address, connect_timeout=15, **CONNECTION_OPTIONS)
        except psycopg.ProgrammingError:
            # The driver's message would repeat the password.
            raise UsageError("BIBLE_DATABASE_URL is not of the form postgresql://USER@HOST/NAME.") from None
        except psycopg.OperationalError as error:
            embedded.check_disk_space(settings)
            raise BibleError(f"Cannot reach the database; check BIBLE_DATABASE_URL. {error}") from None
        stack.enter_context(db)
        if settings.database_url and pooler.shares_sessions(db, address):
            raise UsageError(f"{pooler.FAULT} {pooler.REMEDY}")
        yield address, db


@contextmanager
def open_store(settings: Settings, progress: Progress = SILENT) -> Iterator[Store]:
    with ExitStack() as stack:
        address, db = stack.enter_context(connected(settings, progress))
        with db:
            migrate(db)
        update_ledger = partial(ledger_file.catch_up, settings=settings)
        connection_class = on_commit.connection_class(update_ledger)
        pool = stack.enter_context(Pool(address, connection_class, partial(embedded.check_disk_space, settings)))
        with pool.connection() as db:
            update_ledger(db)  # in case a crash left entries unwritten
        yield Store(settings=settings, address=address, pool=pool)


def _prepare_home(settings: Settings) -> None:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.home / "wiki").mkdir(mode=0o700, exist_ok=True)
        # Keeps a home that lies inside a source from being read as part of it.
        (settings.home / ".bible-home").touch()
    except OSError as error:
        if is_disk_full(error):
            raise
        raise UsageError(
            f"Cannot use {settings.home} as the home: {error.strerror}. Set BIBLE_HOME to a folder of yours."
        ) from error
