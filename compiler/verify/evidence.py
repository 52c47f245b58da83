"""The evidence that a model is shown and cites by number, and the statements that it makes from it."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from schema.derived import Evidence
from schema.documents import Cell, Hyperlink

READ_WITH_SEPARATOR = " › "
EntryKind = Literal["sentence", "item", "row", "code", "message", "result"]
# A label is a heading, a column name or a lead-in. It cites nothing, and may claim no more than the text under it.
# A copy is a source's own text, which the judge only has to find fit to publish.
StatementKind = Literal["stated", "computed", "concluded", "label", "copied"]


@dataclass(frozen=True, kw_only=True)
class EvidenceEntry:
    """A sentence, list item, table row or message of a source, or a result that code worked out from sources."""

    text: str
    quotes: tuple[Evidence, ...]  # empty only where the text is not a source's, such as a checked claim
    place: str  # its document and the headings above it, or its channel
    kind: EntryKind = "sentence"
    lead_in: str = ""  # the sentence that introduces its list, or the opening of its thread
    people: tuple[str, ...] = ()  # the full names of those who write or are mentioned in its thread
    block: int = 0  # entries with the same block and parsed text form one paragraph or item
    level: int = 0  # its depth in a list, from 1
    number: int | None = None  # its number in a numbered list
    links: tuple[Hyperlink, ...] = ()  # places in `text`, with absolute addresses
    cells: tuple[Cell, ...] = ()
    working: str = ""  # for a result: how it was worked out, and what it covered
    superseded_by: tuple[Evidence, ...] = ()
    note: str = ""  # how it stands today, if it is not simply in force or superseded


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What the statements of one check have in common."""

    parsed_texts: frozenset[int] = frozenset()  # all that the writer was shown, besides those of each `Origin`
    question: str = ""
    today: date | None = None  # None while compiling, where the outcome must not depend on the day
    stated_only: bool = False  # a repair may not compute or conclude, as a claim could not show that it did


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The source or page that a statement was written for, where one check covers several."""

    parsed_texts: frozenset[int]  # all that the writer was shown
    background: str = ""  # shown to the judge above its statements, such as the rest of their conversation


@dataclass(frozen=True, kw_only=True)
class Statement:
    """A sentence, list item, table cell or label that a model wrote, with the evidence that it cited."""

    text: str
    kind: StatementKind = "stated"
    evidence: tuple[EvidenceEntry, ...] = ()  # for a label, that of the statements under it
    calculations: tuple[str, ...] = ()  # expressions over the cited values, one for each computed figure
    read_with: str = ""  # what a reader sees it under: headings, a lead-in, or a cell's row and column
    list_length: int | None = None  # the number of items in the list that follows it, which is the value of `count`
    origin: Origin = Origin(parsed_texts=frozenset())


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What the checker made of a statement."""

    statement: Statement  # as it was written, or as it was repaired
    problem: str | None = None  # why it may not be published
    quotable: bool = True  # False if its evidence may not stand in for it, as with private news
    repairable: bool = True  # False if no other wording could pass
    working: tuple[str, ...] = ()  # each calculation with its result

    def has_passed(self, written: Statement) -> bool:
        """Whether it passed as it was written, with no repair."""
        return not self.problem and self.statement == written
