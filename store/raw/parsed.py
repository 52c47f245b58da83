"""Stores renditions, and lists the items that wait for the compiler."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from schema.documents import Document
from schema.events import ItemKind
from store.db import Connection
from store.db.queries import rows, run, table

_DOCUMENT = TypeAdapter(Document)
# A document and how many credentials it held, or why there is none.
Outcome = tuple[Document, int] | str


@dataclass(frozen=True, kw_only=True)
class CurrentItem:
    """A live item's current rendition, without its text."""

    item_id: int
    public_id: str
    kind: ItemKind
    origin: str
    team_id: int
    acl_id: int
    number: int
    parsed_text_id: int
    about: dict[str, Any]

    @property
    def ts(self) -> str | None:
        return self._detail("ts")

    @property
    def thread(self) -> str | None:
        return self._detail("thread")

    @property
    def automated(self) -> bool:
        return self._detail("bot") == "true"

    def _detail(self, name: str) -> str | None:
        details: dict[str, str] = self.about["details"]
        return details.get(name)


class Stored(NamedTuple):
    text: str
    outline: dict[str, Any]

    def document(self) -> Document:
        offset = 0
        for block, length in zip(self.outline["blocks"], self.outline["lengths"], strict=True):
            block["text"] = self.text[offset : offset + length]
            offset += length + 1
        return _DOCUMENT.validate_python(self.outline)


def save(db: Connection, revision: int, parser: int, outcome: Outcome, means: str) -> None:
    made = _columns(outcome)
    made["outline"] = made["outline"] and Jsonb(made["outline"])
    run(db, "parsed.add_rendition", revision=revision, parser=parser, means=means, **made)


def save_final(db: Connection, parser: int, outcomes: Mapping[int, Outcome]) -> None:
    """By revision, small ones that no other means could improve on."""
    made = ({"revision": revision, **_columns(each)} for revision, each in outcomes.items())
    run(db, "parsed.add_final_renditions", parser=parser, rows=table(made))


def _columns(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {"text": "", "outline": None, "redactions": 0, "error": outcome}
    document, redactions = outcome
    outline = _DOCUMENT.dump_python(document, mode="json", exclude_defaults=True)
    texts = [block["text"] for block in outline["blocks"]]
    for block in outline["blocks"]:
        block["text"] = ""
    outline["lengths"] = [*map(len, texts)]
    return {"text": "\n".join(texts), "outline": outline, "redactions": redactions, "error": None}


def stored(db: Connection, ids: list[int]) -> dict[int, Stored]:
    return {row["id"]: Stored(row["text"], row["outline"]) for row in rows(db, "parsed.renditions", ids=ids)}


def documents(db: Connection, ids: list[int]) -> dict[int, Document]:
    return {at: each.document() for at, each in stored(db, ids).items()}


def current(db: Connection, query: str, /, **parameters: Any) -> list[CurrentItem]:
    """For any of the statements with the columns of `derived.current`."""
    return [current_item(row) for row in rows(db, query, **parameters)]


def of_units(db: Connection, units: Iterable[int]) -> dict[int, frozenset[int]]:
    """The renditions that each unit, and so all that a model made of it, comes from."""
    return {
        row["unit_id"]: frozenset(row["renditions"])
        for row in rows(db, "parsed.readings_renditions", units=list(units))
    }


def current_item(row: DictRow) -> CurrentItem:
    return CurrentItem(acl_id=row.pop("audience_id"), parsed_text_id=row.pop("rendition_id"), **row)
