"""Brings a database's tables up to this version."""

import re
from importlib.metadata import version
from importlib.resources import files

import psycopg
from psycopg.sql import SQL, Identifier

from schema.errors import BibleError
from store.db import Connection, session
from store.db.queries import run, sql, value

# A backup holds this lock, so that no table is altered and no original is deleted while it reads.
BACKUP = "backup"


def scripts() -> dict[int, str]:
    found = (file for file in (files("schema") / "migrations").iterdir() if file.name.endswith(".sql"))
    return dict(sorted((int(file.name[:4]), file.read_text(encoding="utf-8")) for file in found))


def migrate(db: Connection, until: int | None = None) -> list[int]:
    """Applies the missing migrations in one transaction, and returns their numbers. Processes take turns."""
    known = scripts()
    try:
        with db.transaction():
            session.lock_transaction(db, "migrate")
            db.execute(sql("migrations.create_tables"))
            applied = set(session.applied_migrations(db))
            if applied - known.keys():
                raise BibleError(
                    f"A newer Company Bible wrote this database: it is at migration {max(applied)}, and version "
                    f"{version('company-bible')} knows {max(known)}. Upgrade this installation. Nothing was changed."
                )
            due = [number for number in known if number not in applied and number <= (until or number)]
            for number in due:
                session.lock_transaction(db, BACKUP)
                db.execute(known[number])
                run(db, "migrations.record_migration", number=number)
            _prepare_queue(db)
            return due
    except psycopg.OperationalError:  # the server failed, as on a full disk, and the advice below would mislead
        raise
    except psycopg.Error as error:
        raise BibleError(
            f"Could not prepare the database: {error}\nIt must be a database of its own, with pgvector "
            "available and the right to create tables, a schema and `CREATE EXTENSION vector`."
        ) from error


def created_names(kind: str) -> list[str]:
    """The names of the tables, views or functions that the migrations create. The database may hold others too."""
    return re.findall(rf"^CREATE {kind} (\w+)", "\n".join(scripts().values()), re.MULTILINE)


def drop_all(db: Connection) -> None:
    """Drops what the migrations made, with all its rows, and nothing else."""
    for kind, names in {
        "TABLE": [*created_names("TABLE"), "migrations"],
        "FUNCTION": created_names("FUNCTION"),
    }.items():
        db.execute(SQL("DROP {} IF EXISTS {} CASCADE").format(SQL(kind), SQL(", ").join(map(Identifier, names))))


def _prepare_queue(db: Connection) -> None:
    """Creates the job queue's schema. A new version starts empty, as the scheduler queues due work again."""
    wanted, path = version("procrastinate").rpartition(".")[0], value(db, "migrations.search_path")
    if value(db, "migrations.queue_version") != wanted:
        from procrastinate.schema import SchemaManager  # slow to import, and needed once

        db.execute(sql("migrations.create_queue") + SchemaManager.get_schema())
        run(db, "migrations.set_search_path", path=path)
        run(db, "migrations.record_queue", version=wanted)
