"""The public JSON of `bible overtaken` and `/v1/overtaken`."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from schema.api.responses import Citation, OptionalName, Source
from schema.derived import CHANGE_LABELS, ChangeKind

MAX_PASSAGES = 200


class OvertakenQuery(BaseModel):
    unowned: bool = Field(
        default=False, description="List the documents with no known owner. It is for team owners and reviewers."
    )
    team: OptionalName = Field(default=None, description="Only this team's documents.")
    limit: int = Field(default=50, ge=1, le=MAX_PASSAGES)
    offset: int = Field(default=0, ge=0)


class NewerStatement(BaseModel):
    text: str
    author: str | None
    channel: str
    day: date | None = Field(description="When it was said, in UTC.")
    citations: list[Citation]


class OwnerDecision(BaseModel):
    state: Literal["confirmed", "disputed"]
    by: str
    day: date


class OvertakenPassage(BaseModel):
    id: str = Field(description="It stays the same while the passage and the quoted message do.")
    team: str
    document: Source
    section: str = Field(description="The headings above the passage.")
    passage: Citation
    kind: ChangeKind = Field(description="replaced, amended or coming.")
    statement: NewerStatement
    holds_from: date | None = Field(description="The first day that the statement gives, or else the day it was said.")
    suggestion: str = Field(description="A wording for the passage that says what now holds.")
    suggested_by_model: bool = Field(description="If false, the suggestion is the newer statement itself.")
    decision: OwnerDecision | None
    decidable: bool = Field(description="Whether you own the document, and so may confirm or dispute the change.")

    @property
    def label(self) -> str:
        return CHANGE_LABELS[self.kind] + (f", from {self.holds_from}" if self.holds_from else "")


class OvertakenPassages(BaseModel):
    total: int
    passages: list[OvertakenPassage] = Field(
        description="Those that wait for a decision come first, the latest on top."
    )


class ChangeDecided(BaseModel):
    result: str = Field(description="A sentence that says what the decision has done.")
