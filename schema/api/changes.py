"""The public JSON of `bible changes` and `/v1/changes`."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from schema.api.responses import Citation, OptionalDay, OptionalName, Source, day_from_text

MAX_CHANGES = 200


class ChangesQuery(BaseModel):
    since: Annotated[date, BeforeValidator(day_from_text)] = Field(description="The first day, in UTC.")
    until: OptionalDay = Field(default=None, description="The last day. By default, today.")
    team: OptionalName = Field(default=None, description="Only this team's wiki.")
    limit: int = Field(default=50, ge=1, le=MAX_CHANGES)
    cursor: OptionalName = Field(default=None, description="The `next_cursor` of the reply before.")


class Value(BaseModel):
    old: str
    new: str


class Words(BaseModel):
    mark: Literal["kept", "added", "removed"]
    text: str


class StatementEdit(BaseModel):
    kind: Literal["added", "removed", "changed"]
    section: str = Field(description="The headings above it.")
    old: str | None
    new: str | None
    values: list[Value] = Field(description="The figures, names and other short runs that were replaced.")
    words: list[Words] = Field(description="The old and the new statement in one, for showing the difference.")
    citations: list[Citation] = Field(description="Those of the new statement, and then those of the old.")


class PageChange(BaseModel):
    change: Literal["added", "changed", "gone"]
    team: str
    date: date
    slug: str | None = Field(default=None, description="Today's page. For a page that is gone, where it leads now.")
    title: str | None = Field(default=None, description="Null for deleted documents, of which nothing is shown.")
    former_title: str | None = None
    count: int = Field(default=1, description="For deleted documents, how many went on this day.")
    sources: list[Source] = Field(default=[], description="The files that were added or edited.")
    edits: list[StatementEdit] = []
    more_edits: int = Field(default=0, description="How many less important edits are left out.")
    compared: bool = Field(default=True, description="False if a file's earlier text is closed to you, or too long.")


class PeriodChanges(BaseModel):
    since: date
    until: date
    changes: list[PageChange] = Field(description="Edited, new and gone documents, then what chat added to pages.")
    imported: int = Field(description="Documents that came with a source's first sync. Only dated ones are listed.")
    next_cursor: str | None
