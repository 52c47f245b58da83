"""Narrows a search by date, author, source, path or channel. The conditions are in filters.sql."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from schema.api.responses import Filters, OptionalDay, OptionalName
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, value

_NAME_BREAK = r"""[\s,;<>()"]"""


class SearchFilter(BaseModel):
    """Both dates are included. A document without a date matches neither."""

    model_config = ConfigDict(frozen=True)

    since: OptionalDay = None
    until: OptionalDay = None
    author: OptionalName = None
    source: OptionalName = Field(default=None, description="slack, drive, folder, uploads or a source's name")
    path: OptionalName = Field(default=None, description="file or folder")
    channel: OptionalName = None
    undated: SkipJsonSchema[bool] = False  # lets documents without a date through; not offered to the model

    @classmethod
    def of(cls, asked: Filters) -> Self:
        return cls(**{name: getattr(asked, name) for name in Filters.model_fields})

    @property
    def parameters(self) -> dict[str, Any]:
        """The author, the path and the channel are regular expressions."""
        path = self.path and self.path.replace("\\", "/").removeprefix("./").strip("/")
        return {
            "since": self.since,
            "until": self.until,
            "undated": self.undated,
            "author": self.author and _pattern(" ".join(self.author.removeprefix("@").split()), _NAME_BREAK),
            "source": self.source,
            "path": path and _pattern(path, "/"),
            "channel": self.channel and _pattern(self.channel.removeprefix("#"), "#"),
        }

    @property
    def described(self) -> str:
        given = {name: getattr(self, name) for name in SearchFilter.model_fields if name != "undated"}
        return ", ".join(f"{name} {wanted}" for name, wanted in given.items() if wanted)

    @property
    def is_empty(self) -> bool:
        return not self.described


NO_FILTER = SearchFilter()


def items(db: Connection, reader: Reader, team: int | None, filters: SearchFilter) -> tuple[int, ...]:
    """The first item of each of the reader's documents and threads in which something passes the filter."""
    return tuple(column(db, "filters.items", team=team, **reader.parameters, **filters.parameters))


def passing_texts(
    db: Connection, reader: Reader, team: int | None, filters: SearchFilter, units: Collection[int]
) -> set[int]:
    """The parsed texts in these units that pass the filter."""
    return set(column(db, "filters.texts", units=list(units), team=team, **reader.parameters, **filters.parameters))


def count_undated(db: Connection, reader: Reader, team: int | None, filters: SearchFilter) -> int:
    """How many of the reader's files the filter leaves out only because they have no date."""
    if filters.undated or not (filters.since or filters.until):
        return 0
    any_day = filters.parameters | {"since": None, "until": None}
    return int(value(db, "filters.count_undated", team=team, **reader.parameters, **any_day))


def _pattern(text: str, edge: str) -> str:
    """Matches the text between two edges, in either case. Under the C locale, Postgres knows only ASCII's cases."""
    letters = (
        f"(?:{'|'.join(map(re.escape, sorted({letter, letter.lower(), letter.upper()})))})"
        for letter in unicodedata.normalize("NFC", text)
    )
    return f"(^|{edge}){''.join(letters)}($|{edge})"
