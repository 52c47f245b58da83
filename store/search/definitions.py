"""Stores the acronyms, former names and glossary terms that sources define, and finds those that a reader may see."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pydantic import TypeAdapter

from schema.derived import Definition
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import copy, rows, run, table, texts, value
from text.words import key_of

# Among the keys of every unit that defines anything.
STALE_KEY = "=definitions"

_DEFINITION = TypeAdapter(Definition)


class StoredDefinition(NamedTuple):
    passage: int
    unit: int
    definition: Definition


def add(db: Connection, found: Iterable[tuple[int, int, Definition]]) -> None:
    """Stores definitions, each given after the ids of its passage and its unit."""
    records = []
    for passage, unit, definition in found:
        quote = definition.evidence
        keys = key_of(definition.name), None if definition.kind == "term" else key_of(definition.meaning)
        span = f"[{quote.start},{quote.start + len(quote.quote)})"
        said = quote.source.dated if quote.source.kind == "message" else None
        record = _DEFINITION.dump_json(definition, exclude_defaults=True).decode()
        records.append((passage, unit, *keys, quote.parsed_text, span, said, record))
    copy(db, "definitions.copy", records)
    # Pages depend on which names belong together.
    if touched := {(unit, key) for _, unit, name, other, *_ in records for key in (name, other, STALE_KEY) if key}:
        run(db, "names.add_keys", rows=table({"unit": unit, "key": key} for unit, key in touched))


def naming(db: Connection, reader: Reader, keys: Collection[str], *, team: int | None) -> list[StoredDefinition]:
    """A definition for each pair of names that the keys may lead to. The caller must follow them from key to key."""
    return _stored(db, "definitions.naming", reader, team, keys=texts(keys))


def readable(db: Connection, reader: Reader, *, team: int | None) -> list[StoredDefinition]:
    """Every definition that the reader may see, by name, with documents before chat."""
    return _stored(db, "definitions.readable", reader, team)


def at_least(db: Connection, reader: Reader, count: int, *, team: int | None, shared: bool = False) -> bool:
    """Whether the reader may see this many names defined. With `shared`, only what the whole team can read counts."""
    return bool(value(db, "definitions.at_least", team=team, count=count, shared=shared, **reader.parameters))


def _stored(db: Connection, query: str, reader: Reader, team: int | None, **more: str) -> list[StoredDefinition]:
    found = rows(db, query, team=team, **reader.parameters, **more)
    return [
        StoredDefinition(row["passage_id"], row["unit_id"], _DEFINITION.validate_json(row["record"])) for row in found
    ]
