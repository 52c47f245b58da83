"""The public JSON of the API and of `--json`. Fields may be added, never changed or removed."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from schema.derived import PageType
from schema.events import ItemKind

MOST_CHARACTERS, MOST_RESULTS = 2000, 50


def _printable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


Name = Annotated[str, StringConstraints(max_length=400), AfterValidator(_printable)]
Query = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MOST_CHARACTERS),
    AfterValidator(_printable),
]


class Question(BaseModel):
    question: Query
    team: Name | None = Field(default=None, description="Use only this team's sources.")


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


class Citation(BaseModel):
    n: int
    quote: str
    source: Source


class PageReference(BaseModel):
    team: str
    slug: str
    title: str


class Answer(BaseModel):
    answered: bool
    answer: str = Field(description="Plain text, with citations marked [n].")
    citations: list[Citation]
    pages: list[PageReference]


class Result(BaseModel):
    text: str
    sources: list[Source]


class Results(BaseModel):
    results: list[Result]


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


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
