"""Copies whole tables out of and into a database. It needs no pg_dump, and no rights beyond owning the tables."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from store.db import Connection
from store.db.migrations import created_names
from store.db.queries import rows, run, value

# What loading raises if the rows are malformed or break a constraint.
BAD_DATA_ERRORS = (psycopg.DataError, psycopg.IntegrityError)


def tables(db: Connection) -> dict[str, list[str]]:
    """The product's tables, each with its columns that are not generated."""
    return {row["name"]: row["columns"] for row in rows(db, "dumps.tables", made=created_names("TABLE"))}


def sequences(db: Connection) -> dict[str, int]:
    return {row["name"]: row["last"] for row in rows(db, "dumps.sequences", made=created_names("TABLE"))}


def set_sequences(db: Connection, values: Mapping[str, int]) -> None:
    run(db, "dumps.set_sequences", names=list(values), values=list(values.values()))


def has_tables(db: Connection) -> bool:
    return bool(value(db, "dumps.has_tables"))


def has_data(db: Connection) -> bool:
    """Whether anything has been stored since the tables were created."""
    return bool(value(db, "dumps.has_data"))


def configure_transaction(db: Connection) -> None:
    """Lifts the timeouts and fixes the text formats, for a transaction that dumps or loads tables."""
    run(db, "dumps.configure_transaction")


def dump(db: Connection, table: str, columns: Sequence[str], file: IO[bytes]) -> int:
    """Writes the table's rows to the file, and returns their number."""
    with db.cursor() as cursor:
        with cursor.copy(_copy_statement(table, columns, "TO STDOUT")) as stream:
            for row in stream:
                file.write(row)
        return cursor.rowcount


def load(db: Connection, table: str, columns: Sequence[str], file: IO[bytes]) -> int:
    """Replaces the table's rows with the file's, and returns their number. Call it inside `without_constraints`."""
    with db.cursor() as cursor:
        cursor.execute(SQL("DELETE FROM {}").format(Identifier(table)))
        with cursor.copy(_copy_statement(table, columns, "FROM STDIN")) as stream:
            while part := file.read(2**20):
                stream.write(part)
        return cursor.rowcount


@contextmanager
def without_constraints(db: Connection) -> Iterator[None]:
    """Turns off triggers, indexes and foreign keys inside a transaction. They are restored and checked at the end."""
    steps = rows(db, "dumps.constraints", made=created_names("TABLE"))
    for step in steps:
        db.execute(step["remove"])
    yield
    for step in reversed(steps):
        db.execute(step["restore"])
    for name in tables(db):
        db.execute(SQL("ANALYZE {}").format(Identifier(name)))


def _copy_statement(table: str, columns: Sequence[str], direction: str) -> Composed:
    return SQL("COPY {} ({}) {}").format(Identifier(table), SQL(", ").join(map(Identifier, columns)), SQL(direction))
