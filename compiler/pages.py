"""A page as it is written, before it is rendered."""

from dataclasses import dataclass, field
from typing import Literal

from compiler.place import Head
from schema.derived import Claim, Evidence

MOST_CITATIONS = 5


@dataclass(kw_only=True, eq=False)
class Statement:
    claim: Claim
    repeats: list[Evidence] = field(default_factory=list)
    disputes: list[Claim] = field(default_factory=list)
    weight: int = 0  # for a gathered statement, how much it is about the subject
    home: Head | None = None  # for a statement gathered from another document, that one's page

    @property
    def evidence(self) -> list[Evidence]:
        """The first place that says it, and the last few."""
        return [self.claim.evidence, *self.repeats[1 - MOST_CITATIONS :]]


@dataclass(frozen=True, kw_only=True)
class Section:
    heading: str | None  # None: the main document, under its own headings
    style: Literal["document", "gathered"]
    statements: list[Statement]


@dataclass(frozen=True, kw_only=True)
class Page:
    head: Head
    summary: Statement
    summary_leads: bool  # false when the page's own opening lines hold it
    sections: list[Section]
    restricted: list[Section]  # what this reader can see, but not the whole team
    wholly_restricted: bool
    related: list[Head]
    backlinks: list[Head]
    targets: dict[str, list[Head]]  # every key that was looked up, and where it leads
