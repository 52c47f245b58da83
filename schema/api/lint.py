"""The public JSON of lint. Fields may be added, never changed or removed."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from schema.api.admin import Request
from schema.api.responses import Name

Kind = Literal["contradiction", "stale", "orphan", "broken-link", "missing-link", "duplicate", "missing-page", "schema"]


class Fault(BaseModel):
    kind: Kind = Field(description="More may come.")
    team: str
    page: str | None = Field(description="A slug, unless it is about no page.")
    detail: str
    other: str | None = Field(default=None, description="The slug of the page that it repeats, or should link to.")
    fixable: bool = False
    fixed: bool = False


class Gap(BaseModel):
    """A question that the wiki could not answer. Who asked it is not kept."""

    question: str
    day: date
    count: int


class Report(BaseModel):
    pages: int = 0
    faults: list[Fault] = []
    unanswered: int = 0
    gaps: list[Gap] = Field(default=[], description="Those questions, for a holder of the audit grant.")
    skipped: list[str] = Field(default=[], description="Teams of whose repo you cannot read all.")


class Pass(Request):
    team: Name | None = None
    fix: bool = False


class Merge(Request):
    team: Name
    page: Name = Field(description="The slug that becomes a redirect.")
    into: Name
