"""The tools' inputs and outputs, where they differ from the REST API's. Agents read these descriptions."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from schema.api import responses
from schema.api.admin import PeopleSelection, Request
from schema.source_options import Word

MAX_MEMORY_CHARACTERS = 100_000
AsOf = Annotated[date | None, Field(description="Use only what had been stated by this day.")]
Memo = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MEMORY_CHARACTERS)]


class Search(Request):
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
