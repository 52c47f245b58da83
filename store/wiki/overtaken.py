"""Finds the passages that chat may have overtaken, and stores the wordings that are suggested for them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from psycopg.rows import DictRow

from schema.derived import Reference
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import rows, run, table


class Pair(NamedTuple):
    passage: Reference  # a document's claim
    statement: Reference  # a claim from chat


class Suggestion(NamedTuple):
    wording: str | None
    may_notify: bool  # False until the model's step has looked at it, and for what an earlier version found


@dataclass(frozen=True, kw_only=True)
class UnwordedPair:
    pair: Pair
    document: str  # its item's id
    document_acl: int
    chat_acl: int
    is_news: bool


def readable(
    db: Connection, reader: Reader, team: int | None, *, items: Collection[str] | None, owners: Collection[str] | None
) -> dict[Pair, Suggestion]:
    """Those of which the reader can read both ends. `items` and the accounts in `owners` narrow the documents."""
    narrowed = {"items": None if items is None else list(items), "owners": None if owners is None else list(owners)}
    found = rows(db, "overtaken.readable", team=team, **narrowed, **reader.parameters)
    return {_pair(row): Suggestion(row["wording"], row["may_notify"]) for row in found}


def unworded(db: Connection) -> list[UnwordedPair]:
    """The pairs that the model's step has yet to look at, or has failed on."""
    return [UnwordedPair(pair=_pair(row), **row) for row in rows(db, "overtaken.unworded")]


def save_wordings(db: Connection, pairs: Collection[UnwordedPair], wordings: Mapping[Pair, str], failed: bool) -> None:
    """Marks these pairs as looked at, with a wording or without. Call it inside `changing_items`."""
    saved = (
        dict(zip(("document_unit", "passage", "chat_unit", "statement"), (*old, *new), strict=True))
        | {"wording": wordings.get(one.pair), "is_news": one.is_news}
        for one in pairs
        for old, new in [one.pair]
    )
    run(db, "overtaken.save_wordings", rows=table(saved), failed=failed)


def _pair(row: DictRow) -> Pair:
    """Takes its columns out of the row."""
    return Pair((row.pop("document_unit"), row.pop("passage")), (row.pop("chat_unit"), row.pop("statement")))
