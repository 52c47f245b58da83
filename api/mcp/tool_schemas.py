"""The tools' inputs and outputs, where they differ from the REST API's. Agents read these descriptions."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from compiler.verify.evidence import EntryKind
from schema.api import responses
from schema.api.admin import PeopleSelection, Request
from schema.source_options import Word

MAX_MEMORY_CHARACTERS = 100_000
AsOf = Annotated[date | None, Field(description="Use only what had been stated by this day.")]
Memo = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MEMORY_CHARACTERS)]


class Search(Request, responses.Filters):
    query: responses.Query = Field(description="Keywords or a sentence.")
    team: responses.Name | None = Field(default=None, description="Use only this team's sources.")
    limit: int = Field(default=10, ge=1, le=responses.MAX_RESULTS, description="How many passages.")


class Question(responses.Question, Request):
    pass


class PageAddress(Request):
    team: responses.Name = Field(description="As `list_pages` or `ask` gave it.")
    slug: responses.Name = Field(description="As `list_pages`, `ask` or another page gave it.")
    as_of: AsOf = None


class Browsing(Request):
    team: responses.Name | None = Field(default=None, description="Leave it out for the pages of every team.")
    cursor: str | None = Field(default=None, pattern=r"^[^\x00]*$", description="The last reply's `next_cursor`.")
    limit: int = Field(default=100, ge=1, le=1000, description="How many pages.")


class Listed(responses.PageEntry):
    team: str


class Listing(BaseModel):
    teams: list[str] = Field(description="Every team that you can read something of.")
    pages: list[Listed]
    next_cursor: str | None = Field(description="Null when no pages are left.")


class Memory(PeopleSelection):
    text: Memo = Field(description="Markdown, in whole sentences that make sense without this conversation.")
    title: Word = Field(default="Memory", description="What it is about, as a page would be called.")
    team: Word = Field(default="company", description="The wiki that it feeds. This shares it with nobody.")


class ResearchScope(Request):
    team: responses.Name | None = Field(default=None, description="Use only this team's sources.")
    as_of: AsOf = None
    max_tokens: int = Field(default=4000, ge=500, le=30_000, description="Roughly how much source text to return.")


class Span(BaseModel):
    source: int = Field(description="A position in `sources`, from 0.")
    start: int = Field(description="In the text of that revision, in characters.")
    end: int


class Entry(BaseModel):
    text: str
    kind: EntryKind = Field(description="A `result` was worked out by code. The others are a source's own words.")
    place: str = Field(description="Its document and headings, or its channel.")
    spans: list[Span]
    level: int | None = Field(default=None, description="Its depth in a list.")
    number: int | None = Field(default=None, description="Its number in a list.")
    links: list[str] | None = None
    working: str | None = Field(default=None, description="For a result, what it covered.")
    outdated: bool | None = Field(default=None, description="Its document is marked as outdated, or was edited since.")
    superseded_by: list[Span] | None = None


class Excerpt(BaseModel):
    handle: str | None = Field(description="What `open` and `query_table` take to reach its document or thread.")
    note: str | None
    entries: list[Entry]


class Findings(BaseModel):
    excerpts: list[Excerpt]
    notes: list[str] = Field(description="Listings, what was left out, and the `skip` that gives the next part.")
    sources: list[responses.Source]
