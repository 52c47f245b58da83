"""Runs the named statements of the .sql files in store/. The rest of the product calls typed functions instead."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from psycopg.rows import DictRow
from pydantic import TypeAdapter

from store.db import Connection

_RECORDS = TypeAdapter(list[Any])


@cache
def _statements() -> dict[str, str]:
    found: dict[str, str] = {}
    for file in Path(__file__).parents[1].glob("*/*.sql"):
        _, *parts = re.split(r"^-- (\w+) --$", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        area = file.stem
        found.update({f"{area}.{name}": body for name, body in zip(parts[::2], parts[1::2], strict=True)})
    return found


@cache
def sql(name: str) -> str:
    """The statement `file.name`, with each `{file.name}` in it replaced by that statement."""
    return re.sub(r"\{(\w+\.\w+)\}", lambda match: sql(match[1]), _statements()[name])


def run(db: Connection, query: str, /, **parameters: Any) -> int:
    return db.execute(sql(query), parameters).rowcount


def rows(db: Connection, query: str, /, **parameters: Any) -> list[DictRow]:
    return db.execute(sql(query), parameters).fetchall()


def first(db: Connection, query: str, /, **parameters: Any) -> DictRow | None:
    return db.execute(sql(query), parameters).fetchone()


def column(db: Connection, query: str, /, **parameters: Any) -> list[Any]:
    return [next(iter(row.values())) for row in rows(db, query, **parameters)]


def value(db: Connection, query: str, /, **parameters: Any) -> Any:
    return next(iter(column(db, query, **parameters)), None)


def stream(db: Connection, query: str, /, **parameters: Any) -> Iterator[Any]:
    """Like `column`, for more rows than fit in memory."""
    with db.cursor(name=query, withhold=True) as cursor:
        for row in cursor.execute(sql(query), parameters):
            yield next(iter(row.values()))


def copy(db: Connection, query: str, /, records: Sequence[Sequence[Any]], types: Sequence[str] = ()) -> None:
    """A binary COPY needs the `types` of its columns."""
    if records:
        with db.cursor() as cursor, cursor.copy(sql(query)) as stream:
            if types:
                stream.set_types(types)
            for record in records:
                stream.write_row(record)


def table(records: Iterable[Mapping[str, Any]]) -> str:
    """For `jsonb_to_recordset`, which unlike `unnest` can hold a list in each row."""
    return _RECORDS.dump_json(list(records)).decode()


def texts(values: Iterable[str]) -> str:
    """For a parameter that is cast to `text[]`. The driver takes ten times as long over a list."""
    escaped = [text.replace("\\", "\\\\").replace('"', '\\"') for text in values]
    return '{"' + '","'.join(escaped) + '"}' if escaped else "{}"
