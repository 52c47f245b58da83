"""Keeps every version of the schema that an admin has applied."""

from collections.abc import Mapping

from psycopg.types.json import Jsonb

from schema.conventions import AGENTS, Conventions, default_files, parse
from store.audit import audit_log
from store.db import Connection
from store.db.queries import run, value


def texts(db: Connection, team: int | None = None) -> Mapping[str, str]:
    """The company's files, or what a team adds to AGENTS.md."""
    stored: Mapping[str, str] | None = value(db, "conventions.current", team=team)
    return stored or (default_files() if team is None else {AGENTS: ""})


def current(db: Connection, team: int | None = None) -> Conventions:
    return parse(texts(db), "" if team is None else texts(db, team)[AGENTS])


def save(db: Connection, actor: str, files: Mapping[str, str], team: int | None) -> None:
    with db.transaction():
        version = value(db, "conventions.add", team=team, files=Jsonb(dict(files)))
        audit_log.record(db, actor, "schema.apply", version=version)
        run(db, "conventions.outdate")
