"""The facts about the database server that `bible doctor` checks."""

from dataclasses import dataclass

from store.db import Connection
from store.db.queries import rows


@dataclass(frozen=True, kw_only=True)
class ServerInfo:
    major: int
    encoding: str
    is_standby: bool
    pgvector_installed: str | None  # the version
    pgvector_available: str | None
    may_install: bool  # whether this role may enable pgvector
    may_create: bool  # whether it may create tables and schemas
    has_migrations_table: bool


@dataclass(frozen=True, kw_only=True)
class ConnectionLimit:
    name: str
    free: int


@dataclass(frozen=True, kw_only=True)
class UnfinishedErasure:
    id: int
    age_seconds: float


def server_info(db: Connection) -> ServerInfo:
    return ServerInfo(**rows(db, "diagnostics.server")[0])


def tightest_connection_limit(db: Connection) -> ConnectionLimit:
    return ConnectionLimit(**rows(db, "diagnostics.connection_limit")[0])


def unfinished_erasures(db: Connection) -> list[UnfinishedErasure]:
    return [UnfinishedErasure(**row) for row in rows(db, "diagnostics.erasures")]
