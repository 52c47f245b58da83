"""Copies whole tables out of and into a database, with no program or right beyond those of their owner."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

from psycopg.sql import SQL, Composed, Identifier

from store.db import Connection
from store.db.migrations import made
from store.db.queries import rows, run, value


def tables(db: Connection) -> dict[str, list[str]]:
    """Each with the columns that are not computed."""
    return {row["name"]: row["columns"] for row in rows(db, "dumps.tables", made=made("TABLE"))}


def sequences(db: Connection) -> dict[str, int]:
    return {row["name"]: row["last"] for row in rows(db, "dumps.sequences", made=made("TABLE"))}


def set_sequences(db: Connection, values: Mapping[str, int]) -> None:
    run(db, "dumps.set_sequences", names=list(values), values=list(values.values()))


def is_prepared(db: Connection) -> bool:
    return bool(value(db, "dumps.is_prepared"))


def dump(db: Connection, table: str, columns: Sequence[str], file: IO[bytes]) -> int:
    """Returns the number of rows."""
    with db.cursor() as cursor:
        with cursor.copy(_copying(table, columns, "TO STDOUT")) as stream:
            for row in stream:
                file.write(row)
        return cursor.rowcount


def load(db: Connection, table: str, columns: Sequence[str], file: IO[bytes]) -> int:
    """Inside `unguarded`, in place of the rows that it has."""
    with db.cursor() as cursor:
        cursor.execute(SQL("DELETE FROM {}").format(Identifier(table)))
        with cursor.copy(_copying(table, columns, "FROM STDIN")) as stream:
            while part := file.read(2**20):
                stream.write(part)
        return cursor.rowcount


@contextmanager
def unguarded(db: Connection) -> Iterator[None]:
    """Inside a transaction. Triggers rest. Indexes and foreign keys are made again, and so checked, at the end."""
    steps = rows(db, "dumps.guards", made=made("TABLE"))
    for step in steps:
        db.execute(step["lift"])
    yield
    for step in reversed(steps):
        db.execute(step["restore"])
    for name in tables(db):
        db.execute(SQL("ANALYZE {}").format(Identifier(name)))


def _copying(table: str, columns: Sequence[str], way: str) -> Composed:
    return SQL("COPY {} ({}) {}").format(Identifier(table), SQL(", ").join(map(Identifier, columns)), SQL(way))
