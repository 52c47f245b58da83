"""An answer's structure in the public JSON. All text in it is plain text, and never markup."""

from typing import Literal

from pydantic import BaseModel, Field


class TextRun(BaseModel):
    text: str
    url: str | None = Field(default=None, description="A link that a source has: to the web, or to an email address.")


class AnswerSentence(BaseModel):
    """A sentence, a heading or a table cell."""

    runs: list[TextRun]
    kind: Literal["stated", "concluded", "quoted"] = Field(
        default="stated",
        description="A concluded one follows from its sources, which do not state it. A quoted one is their own words.",
    )
    citations: list[int] = Field(default=[], description="The `n` of each citation that it rests on.")
    marked: bool = Field(default=True, description="False in a list if what follows has the same citations.")

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def marks(self) -> list[int]:
        """The citations to show beside it."""
        return self.citations if self.marked else []


class ListItem(BaseModel):
    level: int = Field(description="Its depth, from 1. It is at most one more than that of the item before.")
    number: int | None = Field(default=None, description="A step's number. A bullet has none.")
    sentences: list[AnswerSentence]


class AnswerBlock(BaseModel):
    kind: Literal["heading", "paragraph", "list", "table"]
    sentences: list[AnswerSentence] = Field(default=[], description="Of a heading or a paragraph.")
    items: list[ListItem] = Field(default=[], description="Of a list.")
    rows: list[list[AnswerSentence]] = Field(default=[], description="Of a table. The first is its header.")


class Working(BaseModel):
    """How code worked out the figures of one sentence or cell."""

    text: str
    calculations: list[str]
