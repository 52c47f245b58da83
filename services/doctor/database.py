"""Checks the database's connection, server, limits and migrations."""

import re

from schema.errors import is_disk_full
from schema.settings import Settings
from schema.source_options import Finding
from services.doctor.findings import FindingStream, failure, ok, warning
from services.doctor.programs import major_minor, not_downloaded
from store.db import Connection, binaries, pooler, probe, session
from store.db.migrations import scripts
from store.db.probe import ProbeError
from store.monitoring import diagnostics
from text.plurals import counted

OLDEST_PGVECTOR, WORKER_CONNECTIONS = (0, 8), 28
_CHECK_URL = "Check BIBLE_DATABASE_URL, and percent-encode any @, / or % in its password."
# The driver's message is never shown: for a malformed address, it may quote the password.
_REFUSALS = {
    "authentication failed|no password supplied|role .* does not exist": ("refuses this user or password", _CHECK_URL),
    "database .* does not exist": ("is not on that server", "Create it, or correct its name in BIBLE_DATABASE_URL."),
    "too many|slots are reserved": ("has no connection left", "Raise max_connections, or the CONNECTION LIMIT."),
    "pg_hba.conf": ("does not admit this machine", "Add it to the server's pg_hba.conf."),
    "starting up|shutting down|in recovery|not yet accepting": ("is starting or stopping", "Try again shortly."),
    "resolve host|translate host": ("has a host name that is not known", _CHECK_URL),
    r"\bSSL\b|certificate": ("cannot be reached over TLS", "Check sslmode and sslrootcert in BIBLE_DATABASE_URL."),
}


def connection_problem(settings: Settings, error: ProbeError) -> Finding:
    match error.problem, error.cause:
        case "not_created", _:
            return _missing_postgres(settings) or ok("The first command will make the database.")
        case "no_access", OSError(strerror=reason):
            return failure(f"Cannot open {settings.home / 'postgres'}: {reason}.", "Run this as its owner.")
        case "malformed_url", _:
            return failure("BIBLE_DATABASE_URL is not of the form postgresql://USER:PASSWORD@HOST/NAME.", _CHECK_URL)
        case "pooler", _:
            return failure(pooler.FAULT, pooler.REMEDY)
        case _:
            return _refusal(settings, error.cause)


def read_only(db: Connection, findings: FindingStream) -> FindingStream:
    """Runs a check in a read-only transaction."""
    with probe.read_only(db):
        yield from findings


def _missing_postgres(settings: Settings) -> Finding | None:
    return None if binaries.POSTGRES.present(settings.cache) else not_downloaded("Postgres", settings.cache)


def _refusal(settings: Settings, error: Exception | None) -> Finding:
    if is_disk_full(error):
        return failure("The database has stopped, because its disk is full.", "Make room on it, or enlarge it.")
    for pattern, (fault, remedy) in _REFUSALS.items():
        if re.search(pattern, str(error)):
            return failure(f"The database {fault}.", remedy)
    if settings.database_url:
        return failure(
            "The database does not answer.", f"Start it, and check that its port can be reached. {_CHECK_URL}"
        )
    return _missing_postgres(settings) or warning(
        "The embedded database is not running.",
        f"`bible status` starts it; if that fails, see {settings.home / 'postgres.log'}.",
    )


def server(db: Connection) -> FindingStream:
    info = diagnostics.server_info(db)
    major, vector = info.major, info.pgvector_installed or info.pgvector_available
    if major < binaries.MAJOR:
        yield warning(f"Postgres {major} has not been tested.", f"Upgrade it to {binaries.MAJOR}.")
    if info.is_standby:
        yield failure("The database is a read-only standby.", "Point BIBLE_DATABASE_URL at the primary.")
    if info.encoding != "UTF8":
        yield failure(f"The database's encoding is {info.encoding}.", "Create one with ENCODING 'UTF8'.")
    if not info.may_create:
        yield failure("This role may not create tables and schemas.", "Make it the database's owner.")
    if not vector:
        yield failure("The server has no pgvector.", "Install pgvector 0.8 or later there.")
    elif major_minor(vector) < OLDEST_PGVECTOR:
        yield failure(
            f"pgvector {vector} is too old.", "Install 0.8 or later, and run `ALTER EXTENSION vector UPDATE`."
        )
    elif not info.pgvector_installed and not info.may_install:
        # Some hosted services allow it without being a superuser.
        yield warning("This role may be unable to enable pgvector.", "As a superuser, run `CREATE EXTENSION vector`.")
    else:
        yield ok(f"Postgres {major} answers, with pgvector {vector}.")


def free_connections(db: Connection) -> FindingStream:
    limit = diagnostics.tightest_connection_limit(db)
    text = f"The database has room for {counted(limit.free, 'more connection')}."
    remedy = f"Raise {limit.name}: a process uses up to 20, and a worker {WORKER_CONNECTIONS}."
    yield ok(text) if limit.free >= WORKER_CONNECTIONS else warning(text, remedy)


def migrations(db: Connection) -> FindingStream:
    known = set(scripts())
    info = diagnostics.server_info(db)
    applied = set(session.applied_migrations(db)) if info.has_migrations_table else set()
    if applied - known:
        yield failure("A newer Company Bible wrote this database.", "Upgrade this installation.")
    elif lacking := known - applied:
        remedy = "Run `bible migrate`."
        if applied:
            remedy += " Any other command migrates too, so take a backup first."
        yield warning(f"The database lacks {counted(len(lacking), 'migration')}.", remedy)
    else:
        yield ok("The database has every migration.")
