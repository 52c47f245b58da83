"""Narrows a search by date, author, source, path or channel. The conditions are in filters.sql."""

from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from schema.api.audit import Blank
from schema.api.responses import Name

OptionalDay = Annotated[date | None, Blank]
OptionalName = Annotated[Name | None, Blank]


class SearchFilter(BaseModel):
    """Both dates are included. A document without a date matches neither."""

    model_config = ConfigDict(frozen=True)

    since: OptionalDay = None
    until: OptionalDay = None
    author: OptionalName = None
    source: OptionalName = Field(default=None, description="slack, drive, folder, uploads or a source's name")
    path: OptionalName = Field(default=None, description="file or folder")
    channel: OptionalName = None

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "since": self.since,
            "until": self.until,
            "author": self.author and self.author.removeprefix("@"),
            "source": self.source,
            "path": self.path and self.path.strip("/"),
            "channel": self.channel and self.channel.removeprefix("#"),
        }

    @property
    def is_empty(self) -> bool:
        return all(given is None for given in self.parameters.values())


NO_FILTER = SearchFilter()
