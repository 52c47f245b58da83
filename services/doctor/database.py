"""Looks at the database without starting, migrating or changing it."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.conninfo import make_conninfo

from schema.errors import is_disk_full
from schema.settings import Settings
from schema.source_options import Finding
from services.doctor.findings import Findings, failure, ok, warning
from services.doctor.programs import numbers, unfetched
from store.db import Connection, DatabaseError, DatabaseUnavailableError, binaries, embedded, pooler, session
from store.db.migrations import scripts
from store.db.pool import CONNECTION_OPTIONS
from store.db.queries import rows, run
from text.plurals import counted

OLDEST_PGVECTOR, WORKER_CONNECTIONS = (0, 8), 28
_CHECK_URL = "Check BIBLE_DATABASE_URL, and percent-encode any @, / or % in its password."
# The driver's own words are never shown: from a malformed address, they may quote the password.
_REFUSALS = {
    "authentication failed|no password supplied|role .* does not exist": ("refuses this user or password", _CHECK_URL),
    "database .* does not exist": ("is not on that server", "Create it, or correct its name in BIBLE_DATABASE_URL."),
    "too many|slots are reserved": ("has no connection left", "Raise max_connections, or the CONNECTION LIMIT."),
    "pg_hba.conf": ("does not admit this machine", "Add it to the server's pg_hba.conf."),
    "starting up|shutting down|in recovery|not yet accepting": ("is starting or stopping", "Try again shortly."),
    "resolve host|translate host": ("has a host name that is not known", _CHECK_URL),
    r"\bSSL\b|certificate": ("cannot be reached over TLS", "Check sslmode and sslrootcert in BIBLE_DATABASE_URL."),
}


class AbsentError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


@contextmanager
def visit(settings: Settings) -> Iterator[Connection]:
    with ExitStack() as stack:
        address = settings.database_url or _embedded(settings, stack)
        try:
            db = stack.enter_context(psycopg.connect(address, connect_timeout=10, **CONNECTION_OPTIONS))
            if settings.database_url and pooler.shares_sessions(db, address):
                raise AbsentError(failure(pooler.FAULT, pooler.REMEDY))
        except (psycopg.ProgrammingError, UnicodeError):
            form = "BIBLE_DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST/NAME."
            raise AbsentError(failure(form, _CHECK_URL)) from None
        except DatabaseUnavailableError as error:
            raise AbsentError(_refusal(settings, error)) from None
        yield db


def looking(db: Connection, findings: Findings) -> Findings:
    """Runs a check in a read-only transaction, whose settings end with it."""
    with db.transaction(force_rollback=True):
        session.configure(db)
        run(db, "diagnostics.read_only")
        yield from findings


def _embedded(settings: Settings, stack: ExitStack) -> str:
    data = settings.home / "postgres"
    try:
        handle = os.open(data, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        raise AbsentError(_unstartable(settings) or ok("The first command will make the database.")) from None
    except OSError as error:
        raise AbsentError(failure(f"Cannot open {data}: {error.strerror}.", "Run this as its owner.")) from None
    stack.callback(os.close, handle)
    host = f"/proc/self/fd/{handle}" if sys.platform == "linux" else str(data)
    return make_conninfo(host=host, port=5432, user=embedded.ROLE, dbname="postgres")


def _unstartable(settings: Settings) -> Finding | None:
    return None if binaries.POSTGRES.present(settings.cache) else unfetched("Postgres", settings.cache)


def _refusal(settings: Settings, error: DatabaseError) -> Finding:
    try:
        embedded.check_room(settings)
    except psycopg.errors.DiskFull as full:
        error = full
    if is_disk_full(error):
        return failure("The database has stopped, because its disk is full.", "Make room on it, or enlarge it.")
    for pattern, (fault, remedy) in _REFUSALS.items():
        if re.search(pattern, str(error)):
            return failure(f"The database {fault}.", remedy)
    if settings.database_url:
        return failure("The database does not answer.", f"Start it, and open the way to its port. {_CHECK_URL}")
    return _unstartable(settings) or warning(
        "The embedded database is not running.",
        f"`bible status` starts it; if that fails, see {settings.home / 'postgres.log'}.",
    )


def server(db: Connection) -> Findings:
    (facts,) = rows(db, "diagnostics.server")
    major, vector = facts["major"], facts["installed"] or facts["offered"]
    if major < binaries.MAJOR:
        yield warning(f"Postgres {major} has not been tested.", f"Upgrade it to {binaries.MAJOR}.")
    if facts["is_standby"]:
        yield failure("The database is a read-only standby.", "Point BIBLE_DATABASE_URL at the primary.")
    if facts["encoding"] != "UTF8":
        yield failure(f"The database's encoding is {facts['encoding']}.", "Create one with ENCODING 'UTF8'.")
    if not facts["may_create"]:
        yield failure("This role may not create tables and schemas.", "Make it the database's owner.")
    if not vector:
        yield failure("The server has no pgvector.", "Install pgvector 0.8 or later there.")
    elif numbers(vector) < OLDEST_PGVECTOR:
        yield failure(
            f"pgvector {vector} is too old.", "Install 0.8 or later, and run `ALTER EXTENSION vector UPDATE`."
        )
    elif not facts["installed"] and not facts["may_install"]:
        # Some hosted services let roles do it that are no superusers.
        yield warning("This role may be unable to enable pgvector.", "As a superuser, run `CREATE EXTENSION vector`.")
    else:
        yield ok(f"Postgres {major} answers, with pgvector {vector}.")


def headroom(db: Connection) -> Findings:
    (limit,) = rows(db, "diagnostics.headroom")
    text = f"The database has room for {counted(limit['free'], 'more connection')}."
    remedy = f"Raise {limit['name']}: a process uses up to 20, and a worker {WORKER_CONNECTIONS}."
    yield ok(text) if limit["free"] >= WORKER_CONNECTIONS else warning(text, remedy)


def migrations(db: Connection) -> Findings:
    known = set(scripts())
    (facts,) = rows(db, "diagnostics.server")
    applied = set(session.applied_migrations(db)) if facts["has_ledger"] else set()
    if applied - known:
        yield failure("A newer Company Bible wrote this database.", "Upgrade this installation.")
    elif lacking := known - applied:
        remedy = "Run `bible migrate`." + " Any other command migrates too, so take a backup first." * bool(applied)
        yield warning(f"The database lacks {counted(len(lacking), 'migration')}.", remedy)
    else:
        yield ok("The database has every migration.")
