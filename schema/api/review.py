"""The public JSON of review and corrections. Fields may be added, never changed or removed."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from schema.api.admin import Request
from schema.api.erasure import Text
from schema.api.responses import Blank, Citation, Name, Page, PageReference
from schema.derived import ClaimState, Verdict

MAX_AT_ONCE = 500
ClaimId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]*$")]
Offset = Annotated[int, Field(ge=0, lt=2**31)]
Format = Literal["csv", "html"]
CorrectionState = Literal["open", "accepted", "rejected"]


class Decision(Request):
    claims: list[ClaimId] = Field(min_length=1, max_length=MAX_AT_ONCE)
    verdict: Literal["approve", "reject", "flag", "reopen"]
    note: Note = Field(default="", description="Needed to reject or flag.")
    days: int | None = Field(default=None, ge=1, le=36_500, description="An approval's term, if not the usual one.")


class Resolution(Request):
    claims: list[ClaimId] = Field(min_length=2, max_length=20, description="The sides of one conflict.")
    keep: ClaimId | None = Field(description="It is approved, and the others are rejected. Null: they all hold.")
    note: Note = ""


class Decided(BaseModel):
    claims: int


class Review(BaseModel):
    verdict: Verdict
    reviewer: str
    at: datetime
    until: datetime | None
    note: str
    revision: int = Field(description="Of the source, when it was reviewed.")
    text: str | None = Field(description="What the claim said then, if that differs and you may still see it.")


class Exhibit(Citation):
    before: str = Field(description="The source's text up to the quote.")
    after: str
    hash: str = Field(description="The SHA-256 of that revision's original.")
    seen_at: datetime = Field(description="When that revision was stored.")


class Rival(Citation):
    """The other side of a dispute."""

    claim: str | None = Field(description="Its claim's id, if it is one.")


class Claim(BaseModel):
    id: str = Field(description="Changes with its wording, its quotes, or what they stand under.")
    team: str
    text: str
    headings: list[str]
    state: ClaimState
    draft: bool = Field(description="Readers do not get it until it is approved.")
    risks: list[str] = Field(description="conflict, figure, rule, worded, picture, chat or old. More may come.")
    uses: int = Field(description="How often its source was shown lately.")
    evidence: list[Exhibit]
    source_changed: bool = Field(description="Whether its source has a newer revision than the last review saw.")
    reviews: list[Review] = Field(description="The latest first.")
    pages: list[PageReference]
    rivals: list[Rival] = Field(default=[], description="What an answer has said that it conflicts with.")


class QueueQuery(BaseModel):
    team: Annotated[Name | None, Blank] = None
    state: Annotated[ClaimState | Literal["draft"] | None, Blank] = Field(default=None, description="Or all that wait.")
    offset: Offset = 0
    limit: int = Field(default=25, ge=1, le=200)


class Queue(BaseModel):
    total: int
    claims: list[Claim] = Field(description="By risk and use, the highest first.")


class Dossier(BaseModel):
    team: str
    page: Page = Field(description="With its drafts.")
    claims: list[Claim] = Field(description="In the order of the footnotes, and then those that were taken off it.")
    conflicts: list[list[str]] = Field(description="The ids of the claims on each side.")


class DraftRule(Request):
    team: Annotated[Text | None, Blank] = Field(default=None, description="Null: every team.")
    type: Annotated[Text | None, Blank] = Field(default=None, description="Null: every type of page.")


class DraftRules(BaseModel):
    rules: list[DraftRule]
    waiting: int = Field(description="Files and conversations that a worker has yet to apply them to.")


class Quoted(Request):
    item: Name
    revision: Offset = Field(default=0, description="The citation's. 0: the current one.")
    start: Offset
    end: Offset


class NewCorrection(Request):
    text: Text = Field(description="What is right, as a full statement.")
    answer: Name | None = Field(default=None, description="The id of an answer that you got.")
    quote: Quoted | None = Field(default=None, description="Or the place of a citation's quote.")

    @model_validator(mode="after")
    def _one(self) -> Self:
        if (self.answer is None) == (self.quote is None):
            raise ValueError("name either an answer or a quote")
        return self

    @property
    def about(self) -> str | Quoted:
        return self.quote or str(self.answer)


class Proposed(BaseModel):
    id: str
    recipients: list[str] = Field(description="Who may decide it.")


class Ruling(Request):
    accept: bool
    replaces: int | None = Field(
        default=None,
        ge=0,
        description="The citation that holds the wrong sentence. 0: it only adds. Null: the `suggested` one, if any.",
    )
    sentence: Name | None = Field(default=None, description="Or the id of the one of its `sentences` that is wrong.")
    note: Note = ""


class Replaceable(BaseModel):
    id: str
    citation: int
    text: str
    earlier: bool = Field(description="It is from a correction of that citation which was accepted already.")
    suggested: bool = Field(description="The correction plainly means it, so accepting replaces it by default.")


class Correction(BaseModel):
    id: str
    team: str
    proposer: str
    at: datetime
    question: str = Field(description="Or the title of the source that it corrects, while you can read that.")
    text: str
    answer: str = Field(description="Or the quote. Empty once a source of it has changed or closed.")
    citations: list[Citation]
    for_team: bool = Field(description="It corrects no source, so accepting shows it to the whole team.")
    state: CorrectionState
    decider: str | None
    note: str
    own: bool
    decidable: bool
    sentences: list[Replaceable] = Field(description="What it could replace, while you may decide it.")
    effect: str = Field(description="What accepting it does by default, while you may decide it.")


class Corrections(BaseModel):
    corrections: list[Correction]
