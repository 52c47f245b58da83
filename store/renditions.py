"""Stores renditions, and lists the items that wait for the compiler."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from schema.documents import Document
from schema.events import ItemKind
from store.queries import Connection, rows, run

_DOCUMENT = TypeAdapter(Document)


@dataclass(frozen=True, kw_only=True)
class Current:
    """A live item's current rendition, without its text."""

    item_id: int
    public_id: str
    kind: ItemKind
    origin: str
    team_id: int
    audience_id: int
    number: int
    rendition_id: int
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


def save(db: Connection, revision: int, parser: int, document: Document, redactions: int, means: str) -> None:
    bare = replace(document, blocks=tuple(replace(block, text="") for block in document.blocks))
    outline = _DOCUMENT.dump_python(bare, mode="json", exclude_defaults=True)
    outline["lengths"] = [len(block.text) for block in document.blocks]
    text = "\n".join(block.text for block in document.blocks)
    made = {"text": text, "outline": Jsonb(outline), "redactions": redactions, "error": None}
    run(db, "derived.add_rendition", revision=revision, parser=parser, means=means, **made)


def save_failure(db: Connection, revision: int, parser: int, reason: str, means: str) -> None:
    made = {"text": "", "outline": None, "redactions": 0, "error": reason}
    run(db, "derived.add_rendition", revision=revision, parser=parser, means=means, **made)


def documents(db: Connection, ids: list[int]) -> dict[int, Document]:
    return {row["id"]: _joined(row["text"], row["outline"]) for row in rows(db, "derived.renditions", ids=ids)}


def current(db: Connection, query: str, /, **parameters: Any) -> list[Current]:
    """For any of the statements that build on `derived.current`."""
    return [Current(**row) for row in rows(db, query, **parameters)]


def of_units(db: Connection, units: Iterable[int]) -> dict[int, frozenset[int]]:
    """The renditions that each unit, and so all that a model made of it, comes from."""
    return {row["unit_id"]: frozenset(row["renditions"]) for row in rows(db, "readings.renditions", units=list(units))}


def _joined(text: str, outline: dict[str, Any]) -> Document:
    offset = 0
    for block, length in zip(outline["blocks"], outline.pop("lengths"), strict=True):
        block["text"] = text[offset : offset + length]
        offset += length + 1
    return _DOCUMENT.validate_python(outline)
