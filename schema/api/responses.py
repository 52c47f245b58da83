"""The public JSON of the API and of `--json`. Fields may be added, never changed or removed."""

from datetime import date as Day
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, model_validator

from schema.api.answer_blocks import AnswerBlock, Working
from schema.derived import CHANGE_LABELS, ChangeKind, PageType
from schema.documents import as_described
from schema.events import ItemKind
from schema.versions import STATUS_LABELS, VersionStatus

MAX_CHARACTERS, MAX_RESULTS = 2000, 50


def _printable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def day_from_text(given: object) -> object:
    """Pydantic would read a number, such as a year, as seconds since 1970."""
    try:
        return given if given is None or isinstance(given, Day) else datetime.fromisoformat(str(given)).date()
    except ValueError:
        raise ValueError("write the date like 2026-03-31") from None


# A form sends its empty fields too.
Blank = BeforeValidator(lambda given: (given.strip() or None) if isinstance(given, str) else given)
Name = Annotated[str, StringConstraints(max_length=400), AfterValidator(_printable)]
Query = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_CHARACTERS),
    AfterValidator(_printable),
]
OptionalDay = Annotated[Day | None, BeforeValidator(day_from_text), Blank]
OptionalName = Annotated[Name | None, Blank]


class Filters(BaseModel):
    since: OptionalDay = Field(default=None, description="Only what is dated this day or later.")
    until: OptionalDay = Field(default=None, description="Only what is dated this day or earlier.")
    undated: bool = Field(default=False, description="With `since` or `until`, also files that have no date.")
    author: OptionalName = Field(default=None, description="An author's name, or whole words of it.")
    source: OptionalName = Field(default=None, description="slack, drive, folder, uploads, or a source's name.")
    path: OptionalName = Field(default=None, description="A file or a folder, as in a source's `path`.")
    channel: OptionalName = Field(default=None, description="A Slack channel's name.")

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"the first day, {self.since}, is after the last, {self.until}")
        if self.path and self.channel:
            raise ValueError("give a path or a channel, since nothing has both")
        return self


class Search(Filters):
    q: Query
    limit: int = Field(default=10, ge=1, le=MAX_RESULTS)
    team: Name | None = Field(default=None, description="Use only this team's sources.")


class Question(Filters):
    question: Query
    team: Name | None = Field(default=None, description="Use only this team's sources.")
    as_of: Day | None = Field(default=None, description="Answer from what had been stated by this day.")
    follows: Name | None = Field(default=None, description="The id of your earlier answer that this follows up.")


class Saving(BaseModel):
    answer: Name = Field(description="The id of an answer that you got.")
    title: Name | None = Field(default=None, description="By default, the question.")


class Source(BaseModel):
    id: str = Field(description="The item's id, which stays the same when it is edited.")
    kind: ItemKind
    title: str
    path: str = Field(description="The file's path below its folder, or the channel's name.")
    url: str = Field(description="Opens the original. For a local file it is a route of this API.")
    revision: int = Field(description="The item's revision, counted from 1.")
    page: int | None = Field(default=None, description="The page or slide, counted from 1.")
    ts: str | None = Field(default=None, description="A Slack message's timestamp.")
    author: str | None = None
    date: str | None = Field(default=None, description="The date that a file states, or a message's, in UTC.")
    quoted_mail: bool = Field(
        default=False, description="It is an older mail that the file quotes. `author` and `date` are that mail's."
    )
    picture: bool = Field(
        default=False,
        description="The text is a model's description of a picture in the file, and not the file's own words. "
        "`title` says so too, and `url` opens the picture in the web app.",
    )

    @property
    def place(self) -> str:
        """A file's path or a message's channel, for where the title is not shown."""
        return as_described(self.path) if self.picture else self.path if self.kind == "file" else self.title


class Approval(BaseModel):
    reviewer: str
    day: Day
    until: Day


class Citation(BaseModel):
    n: int
    quote: str
    source: Source
    start: int = Field(
        description="Where the quote starts in that revision's text, in characters. Past its end for a picture."
    )
    approval: Approval | None = Field(default=None, description="On pages and answers, if a reviewer's is in force.")
    unconfirmed: bool = Field(default=False, description="On pages: it is old, and not approved or said again since.")


class PageReference(BaseModel):
    team: str
    slug: str
    title: str


class FoundPage(PageReference):
    summary: str = Field(description="One line, which may be empty.")


class Notice(BaseModel):
    kind: str = Field(
        description="disputed, version, old_evidence, incomplete, mended, not_sent, model_failed, or a new one."
    )
    text: str


class LaterChange(BaseModel):
    kind: ChangeKind = Field(
        description="It has replaced something in the passage, will do so, changes a part, is a temporary exception, "
        "or is the other side of a change that the document's owner disputes."
    )
    text: str
    starts: Day | None = Field(default=None, description="Its first day, if its source gives one.")
    ends: Day | None = Field(default=None, description="Its last day, if it is temporary.")
    citations: list[Citation]

    @property
    def label(self) -> str:
        period = (f"{word} {day}" for word, day in (("from", self.starts), ("until", self.ends)) if day)
        return " ".join([CHANGE_LABELS[self.kind], *period])


class Result(BaseModel):
    text: str
    sources: list[Source]
    start: int = Field(description="Where it begins in the text of its first source.")
    end: int
    version: VersionStatus | None = Field(
        default=None, description="Whether its document is in force. Null for chat, and for a plain single version."
    )
    changes: list[LaterChange] = Field(
        default=[], description="What later sources have changed in it. A model finds these."
    )

    @property
    def warning(self) -> str:
        """What to say beside a passage that is not plainly in force."""
        return "" if self.version in (None, "current") else STATUS_LABELS[self.version]

    @property
    def body(self) -> str:
        """The text without its first line, which names the source."""
        return self.text.partition("\n")[2] or self.text


class Answer(BaseModel):
    answered: bool
    answer: str = Field(description="Text with citations marked [n], any Markdown structure, and the notices.")
    citations: list[Citation]
    pages: list[PageReference]
    id: str = Field(description="For following it up or saving it.")
    mode: Literal["model", "extractive"]
    notices: list[Notice]
    blocks: list[AnswerBlock] = Field(default=[], description="The answer as a structure to show, without the notices.")
    working: list[Working] = Field(default=[], description="The calculations behind its computed figures.")
    question_back: bool = Field(default=False, description="The text is a question to you. Reply with `follows`.")
    searched: list[str] = Field(default=[], description="If no answer was found: what was searched for.")
    closest: list[Result] = Field(default=[], description="If no answer was found: up to three passages.")
    closest_pages: list[FoundPage] = Field(default=[], description="If no answer was found: matching wiki pages.")
    people_to_ask: list[str] = Field(default=[], description="If no answer was found: who is likely to know.")

    @property
    def statement(self) -> str:
        """The text, for a screen that shows the notices apart."""
        return self.answer.removesuffix("".join(f"\n\n{notice.text}" for notice in self.notices))


class Step(BaseModel):
    """While an answer is streamed: what is being done."""

    step: str


class Text(BaseModel):
    """While an answer is streamed: the next part of its text, which has passed the checker."""

    text: str
    block: AnswerBlock | None = Field(default=None, description="The same part as a structure, if it is in `blocks`.")


class Results(BaseModel):
    pages: list[FoundPage] = Field(
        default=[], description="Wiki pages that match, best first. None if a filter is set."
    )
    results: list[Result]
    mended: str | None = Field(default=None, description="What was searched for, if a typo was corrected.")
    notices: list[Notice] = Field(default=[], description="Why nothing was found, and what the filters left out.")


class Team(BaseModel):
    name: str


class Teams(BaseModel):
    teams: list[Team]


class PageEntry(BaseModel):
    slug: str
    title: str
    type: PageType


class Pages(BaseModel):
    pages: list[PageEntry]
    next_cursor: str | None


class Page(PageEntry):
    markdown: str
    citations: list[Citation]
    related: list[PageEntry]
    backlinks: list[PageEntry]


class Change(BaseModel):
    change: Literal["added", "removed"]
    text: str
    date: str | None = Field(description="When its source stated it.")
    citations: list[Citation]


class Changes(BaseModel):
    changes: list[Change]


class Rejected(BaseModel):
    team: str
    origin: str
    text: str
    quotes: list[str]
    reason: str


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
