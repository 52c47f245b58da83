"""The public JSON of lint. Fields may be added, never changed or removed."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from schema.api.admin import Request
from schema.api.responses import Name

Kind = Literal["contradiction", "stale", "orphan", "broken-link", "missing-link", "duplicate", "missing-page", "schema"]
# The kinds that are reported, the most serious first, each with its heading and what to do about it.
KINDS: dict[Kind, tuple[str, str]] = {
    "contradiction": ("Sources that disagree", "Resolve the conflict in review, or correct one of the sources."),
    "broken-link": ("Broken links", "Correct the link in its source, or add the missing file to this wiki."),
    "duplicate": ("Duplicate pages", "Merge the pages, or remove one of the sources."),
    "stale": ("Old statements", "Update the source, or approve in review what still holds."),
    "missing-page": ("Unexplained names", "Write a document about it, or define it in a glossary."),
    "schema": ("Departures from the schema", "Add the template to the schema. Make edits in the sources, not in git."),
}


class Fault(BaseModel):
    kind: Kind = Field(description="More may come.")
    team: str
    page: str | None = Field(description="A slug, unless it is about no page.")
    detail: str
    other: str | None = Field(default=None, description="The slug of the page that it repeats, if any.")
    title: str | None = Field(default=None, description="The page's.")
    source: str | None = Field(default=None, description="The path of the file to correct.")
    target: str | None = Field(default=None, description="A link's address as it is written, or a name or title.")
    remedy: str = ""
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
    checked: dict[str, datetime] = Field(default={}, description="When each team's wiki was checked.")

    def by_kind(self) -> list[tuple[Kind, str, str, list[Fault]]]:
        """Each kind that was found, with its heading, its remedy and its faults."""
        groups = ((kind, *about, [f for f in self.faults if f.kind == kind]) for kind, about in KINDS.items())
        return [group for group in groups if group[-1]]


class Pass(Request):
    team: Name | None = None
    fix: bool = False


class Merge(Request):
    team: Name
    page: Name = Field(description="The slug that becomes a redirect.")
    into: Name
