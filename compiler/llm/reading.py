"""What the readings of a document and of a conversation have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from compiler.llm.check_subjects import Subjects
from compiler.llm.prompt_parts import Part
from compiler.llm.reply_schemas import ProposedFact
from compiler.verify.dates import Day, days_in
from compiler.verify.evidence import Statement, Verdict
from schema.conventions import Conventions
from schema.derived import Claim, Evidence, Extraction, RejectedText
from schema.parsed_texts import Unit
from text.words import shorten

# Characters of a claim's sentence, and of what is kept of a rejected one.
MAX_CLAIM_LENGTH = 700
Verdicts = Mapping[Statement, Verdict]


class Reading(ABC):
    """A model's replies about one unit. Its statements are checked, perhaps with those of others, before it is used."""

    def __init__(self, conventions: Conventions, unit: Unit, plain: Extraction, parts: Iterable[Part]) -> None:
        """`plain` is what code alone extracts from the unit."""
        self.unit, self.plain = unit, plain
        self.subjects = Subjects(list(parts), conventions)
        self.rejects: list[RejectedText] = []

    @abstractmethod
    def statements(self) -> list[Statement]:
        """All that must be checked."""

    @abstractmethod
    def extraction(self, verdicts: Verdicts) -> Extraction:
        """What has passed the check."""

    def reject(self, statement: Statement, reason: str) -> None:
        self.rejects.append(rejected(statement, reason))


def rejected(statement: Statement, reason: str) -> RejectedText:
    quotes = tuple(shorten(entry.text, MAX_CLAIM_LENGTH) for entry in statement.evidence[:10])
    return RejectedText(text=shorten(statement.text, MAX_CLAIM_LENGTH), quotes=quotes, reason=reason)


def dated(claim: Claim, proposed: ProposedFact, cited: Sequence[Evidence]) -> Claim:
    """The judge does not see these dates, so each must be the source's, or stand in the quotes or the checked text."""
    written = [quote.source.dated for quote in cited if quote.source.dated]
    stated = days_in("\n".join([claim.text, *(quote.quote for quote in cited)]))

    def checked(text: str | None) -> date | None:
        try:
            day = date.fromisoformat(text or "")
        except ValueError:
            return None
        yearless = Day(None, day.month, day.day) in stated and any(abs((day - on).days) < 366 for on in written)
        return day if day in written or Day(day.year, day.month, day.day) in stated or yearless else None

    starts, ends = checked(proposed.starts), checked(proposed.ends)
    return replace(
        claim,
        effective=checked(proposed.date),
        starts=starts,
        ends=ends if ends and ends >= (starts or ends) else None,
        corrects=proposed.changes,
    )
