"""Stores the parsed text of each revision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import DictRow
from psycopg.types.json import Jsonb
from pydantic import TypeAdapter

from schema.documents import Document, PackedBlocks
from schema.events import ItemKind
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import rows, run, table, value

_DOCUMENT = TypeAdapter(Document)
# As many as the SQL function `sentence_sample` looks at.
LISTED_BLOCKS = 2000
# A document and how many credentials it held, or why there is none.
ParseOutcome = tuple[Document, int] | str


@dataclass(frozen=True, kw_only=True)
class CurrentItem:
    """A live item's current revision, with the id of its parsed text."""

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
    def path(self) -> str:
        return str(self.about["path"])

    @property
    def url(self) -> str:
        return str(self.about["url"])

    @property
    def author(self) -> str | None:
        author: str | None = self.about["author"]
        return author

    @property
    def authored_on(self) -> date | None:
        return datetime.fromisoformat(self.about["authored_at"]).date() if self.about["authored_at"] else None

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


@dataclass(frozen=True, kw_only=True)
class UnparsedFile:
    item_id: int
    revision: int
    blob: bytes
    media_type: str
    passwords: list[bytes] = field(repr=False)  # encrypted, from each source that holds the file
    passwords_hash: str


@dataclass(frozen=True, kw_only=True)
class ParserSetup:
    """The tools and settings that files are parsed with.

    A file that failed, was read in part or needed OCR is stored with these, and parsed again when they change.
    """

    fingerprint: str
    ocr_languages: str

    @property
    def ocr_fingerprint(self) -> str:
        return f"ocr:{self.ocr_languages}"

    @property
    def parameters(self) -> dict[str, str]:
        """For the statements that include `parsed.tried`."""
        return {"means": self.fingerprint, "ocr": self.ocr_fingerprint}


class TooLargeError(Exception):
    """A document exceeds what Postgres can hold in one value."""


class StoredText(NamedTuple):
    """A parsed text that has not been turned back into a document yet."""

    text: str
    outline: dict[str, Any]

    @property
    def is_packed(self) -> bool:
        return "layout" in self.outline

    def document(self) -> Document:
        for at, formatting in self.outline.get("formatting", {}).items():
            self.outline["blocks"][int(at)]["formatting"] = formatting
        if self.is_packed:
            styles = self.outline["blocks"][len(self.outline["lengths"]) :]
            document = _DOCUMENT.validate_python(self.outline | {"blocks": styles})
            packed = PackedBlocks(text=self.text, styles=tuple(document.blocks), layout=self.outline["layout"])
            return replace(document, blocks=packed)
        offset = 0
        for block, length in zip(self.outline["blocks"], self.outline["lengths"], strict=True):
            block["text"] = self.text[offset : offset + length]
            offset += length + 1
        return _DOCUMENT.validate_python(self.outline)


def save(db: Connection, revision: int, parser: int, outcome: ParseOutcome, setup: str) -> None:
    """`setup` is the fingerprint of the tools and settings, or empty if no others could do better."""
    columns = _columns(outcome)
    columns["outline"] = columns["outline"] and Jsonb(columns["outline"])
    try:
        run(db, "parsed.add", revision=revision, parser=parser, means=setup, **columns)
    except (psycopg.errors.ProgramLimitExceeded, psycopg.errors.InternalError_) as error:
        raise TooLargeError from error


def save_final(db: Connection, parser: int, outcomes: Mapping[int, ParseOutcome]) -> None:
    """Stores many small outcomes by revision. They are never parsed again with other tools or settings."""
    made = ({"revision": revision, **_columns(outcome)} for revision, outcome in outcomes.items())
    run(db, "parsed.add_final", parser=parser, rows=table(made))


def _columns(outcome: ParseOutcome) -> dict[str, Any]:
    if isinstance(outcome, str):
        return {"text": "", "outline": None, "redactions": 0, "error": outcome}
    document, redactions = outcome
    if isinstance(packed := document.blocks, PackedBlocks):
        # The first blocks are listed as in any outline, for the SQL that reads them. The styles follow.
        listed = _columns((replace(document, blocks=(*packed[:LISTED_BLOCKS], *packed.styles)), redactions))
        outline = listed["outline"] | {"lengths": listed["outline"]["lengths"][:LISTED_BLOCKS], "layout": packed.layout}
        return listed | {"text": packed.text, "outline": outline}
    outline = _DOCUMENT.dump_python(document, mode="json", exclude_defaults=True)
    texts = [block["text"] for block in outline["blocks"]]
    for block in outline["blocks"]:
        block["text"] = ""
    outline["lengths"] = [*map(len, texts)]
    # Kept apart, so that a text which differs only in this counts as the same text.
    formatted = {
        str(at): block.pop("formatting") for at, block in enumerate(outline["blocks"]) if "formatting" in block
    }
    outline |= {"formatting": formatted} if formatted else {}
    return {"text": "\n".join(texts), "outline": outline, "redactions": redactions, "error": None}


def stored(db: Connection, ids: list[int]) -> dict[int, StoredText]:
    return {row["id"]: StoredText(row["text"], row["outline"]) for row in rows(db, "parsed.by_ids", ids=ids)}


def with_newest_formatting(db: Connection, parsed_text: int) -> Document:
    (row,) = rows(db, "parsed.with_newest_formatting", id=parsed_text)
    return StoredText(**row).document()


def documents(db: Connection, ids: list[int]) -> dict[int, Document]:
    return {identifier: text.document() for identifier, text in stored(db, ids).items()}


def any_failed_with(db: Connection, parser: int, cause: str) -> bool:
    """Whether a current file could not be read, or was read only in part, for this reason."""
    return bool(value(db, "parsed.any_failed_with", parser=parser, cause=cause))


def retry(db: Connection, parser: int, setup: ParserSetup) -> None:
    """Makes the files pending that this setup might parse better."""
    if value(db, "parsed.retriable", parser=parser, **setup.parameters):
        with changing_items(db):
            run(db, "parsed.retry", parser=parser, **setup.parameters)


def of_units(db: Connection, units: Iterable[int]) -> dict[int, frozenset[int]]:
    """The ids of the parsed texts that each unit is made from."""
    return {row["unit_id"]: frozenset(row["renditions"]) for row in rows(db, "parsed.of_units", units=list(units))}


def current_item(row: DictRow) -> CurrentItem:
    return CurrentItem(acl_id=row.pop("audience_id"), parsed_text_id=row.pop("rendition_id"), **row)
