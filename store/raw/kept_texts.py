"""Records which items stay on an earlier parser's text, because a reviewer or a model has worked on it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from schema.events import ItemKind
from store.db import Connection
from store.db.queries import rows, run, value


class EarlierText(NamedTuple):
    revision: int
    parsed_text: int
    redactions: int


@dataclass(frozen=True, kw_only=True)
class KeptItem:
    item: str
    kind: ItemKind
    path: str
    reviewed: bool
    read_by_model: bool


def worth_keeping(db: Connection, revisions: Collection[int], parser: int) -> list[EarlierText]:
    """The texts of these revisions that another parser made, and that a review or a model's reading rests on."""
    found = rows(db, "kept_texts.worth_keeping", revisions=list(revisions), parser=parser)
    return [EarlierText(**row) for row in found]


def keep(db: Connection, text: EarlierText) -> None:
    run(db, "kept_texts.keep", parsed_text=text.parsed_text)


def forget(db: Connection, revision: int) -> None:
    run(db, "kept_texts.forget", revision=revision)


def listed(db: Connection) -> list[KeptItem]:
    return [KeptItem(**row) for row in rows(db, "kept_texts.listed")]


def release(db: Connection, items: Collection[str]) -> None:
    """Makes these items pending, to be compiled from the present parser's text. Call it inside `changing_items`."""
    run(db, "kept_texts.release", items=list(items))


def count_approved(db: Connection) -> int:
    """How many current claims are approved."""
    return int(value(db, "kept_texts.count_approved"))
