"""The options of each export, and the reports that exports give."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from schema.api.responses import Citation, Name, Query

Side = Literal["train", "test"]
PairKind = Literal["overview", "section", "question", "term", "row", "event", "reply", "remark"]


class ExportOptions(BaseModel):
    team: Name | None = Field(default=None, description="Only this team's wiki.")


class Vault(ExportOptions):
    as_of: date | None = Field(default=None, description="Use only what had been stated by this day.")


class Topic(Vault):
    topic: Query
    limit: int = Field(default=15, ge=1, le=100, description="The maximum number of pages.")


class Tuning(ExportOptions):
    test_percent: int = Field(default=10, ge=0, le=50, description="The share of pages that go to the test file.")
    approved: bool = Field(default=False, description="Only claims whose approval is in force.")
    include_restricted: bool = Field(default=False, description="Also what not all employees can read.")
    include_never_send: bool = Field(default=False, description="Also sources that are kept from models. For admins.")
    model: bool = Field(default=True, description="Let the chat model word the questions, if one is set.")


class ExportedPage(BaseModel):
    team: str
    slug: str
    title: str
    file: str
    reason: Literal["named", "found", "linked"] | None = Field(default=None, description="Why the page was chosen.")


class PagesReport(BaseModel):
    pages: list[ExportedPage]
    beyond_limit: int = Field(default=0, description="A topic's pages that did not fit.")


class TuningReport(BaseModel):
    train: int
    test: int
    kinds: dict[PairKind, int]
    worded_by_model: int
    claims_left_out: dict[str, int] = Field(description="By reason.")
    pairs_left_out: dict[str, int] = Field(description="By reason.")
    warnings: list[str]


class AnswerClaim(BaseModel):
    text: str
    citations: list[Citation] = Field(description="Each `n` is a mark in the answer.")


class ProvenanceLine(BaseModel):
    """Where one line of a tuning file comes from."""

    file: str
    line: int
    team: str
    page: str | None = Field(description="Its slug; null for a reply in chat.")
    kind: PairKind
    question: str
    worded_by_model: bool
    asked: Citation | None = Field(description="In chat, the question as it was written.")
    claims: list[AnswerClaim]
