"""Decides which version of a document is in force, for one reader on one day. Pages, search and answers ask here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import TypeVar

from compiler.versions import grouping
from schema.conventions import Conventions
from schema.versions import Period, VersionMarks, VersionStatus
from store.wiki import conventions, version_marks
from store.wiki.version_marks import StoredMarks
from store.wiki.wiki_reader import WikiReader

Ordered = TypeVar("Ordered", date, tuple[int, ...])


@dataclass(frozen=True, kw_only=True)
class Version:
    unit: int
    item: int
    marks: VersionMarks
    shared: bool
    status: VersionStatus | None
    leads: bool  # no version that the reader can see has a better claim to be in force
    copy_of: int | None = None  # the unit that stands for it


# The versions of one document: those that lead, and then the others from the newest down.
History = tuple[Version, ...]


class Versions:
    """Looks at what the reader can see, and nothing else. Each team's documents are compared among themselves."""

    def __init__(self, view: WikiReader) -> None:
        self._view = view
        self._histories: dict[int, History] = {}

    def histories(self, units: Iterable[int]) -> dict[int, History]:
        """The history that each of these units is part of. It is empty for chat."""
        wanted = set(units)
        if unknown := wanted.difference(self._histories):
            self._histories |= dict.fromkeys(unknown, ())
            day = self._view.reader.as_of or today()
            for related in version_marks.related(self._view, unknown):
                for files in grouping.documents(related):
                    history = decide(files, day, self._conventions if files[1:] else None)
                    self._histories |= {version.unit: history for version in history}
        return {unit: self._histories[unit] for unit in wanted}

    def of(self, units: Iterable[int]) -> dict[int, Version]:
        return {unit: one for unit, history in self.histories(units).items() for one in history if one.unit == unit}

    def set_aside(self, units: Iterable[int]) -> set[int]:
        """Those of these units in whose place another version is in force."""
        return {unit for unit, version in self.of(units).items() if not version.leads}

    @cached_property
    def _conventions(self) -> Conventions:
        return conventions.current(self._view.db)


def today() -> date:
    return datetime.now(UTC).date()


def decide(files: Sequence[StoredMarks], day: date, schema: Conventions | None) -> History:
    """Orders the files of one document, and gives each its status."""
    ranks = {file.unit: schema.rank(file.marks.source) if schema else 0 for file in files}
    is_numbered_from_one = any((0,) <= file.marks.number <= (1,) for file in files)

    def standing(file: StoredMarks) -> tuple[bool, int, int]:
        """Lower is better. What a file says against itself counts before its rank does."""
        return file.marks.is_upload, _READINESS.index(_own_status(file.marks, day)), ranks[file.unit]

    def is_newer(one: StoredMarks, other: StoredMarks) -> bool:
        return _is_newer(one.marks, other.marks, unnumbered=() if is_numbered_from_one else (1,))

    def preference(file: StoredMarks) -> tuple[object, ...]:
        marks = file.marks
        recency = marks.starts or date.min, marks.stage == "final", marks.number
        return sum(is_newer(file, other) for other in files), file.shared, not marks.is_copy, *recency

    ordered = sorted(sorted(files, key=preference, reverse=True), key=standing)
    best = [file for file in ordered if standing(file) == standing(ordered[0])]
    if _own_status(best[0].marks, day) == "coming":
        best = [file for file in best if file.marks.starts == min(one.marks.starts or day for one in best)]
    leaders = [file for file in best if not any(is_newer(other, file) for other in best)] or best
    # A copy stands or falls with its original, wherever it lies.
    copies: dict[int, list[StoredMarks]] = defaultdict(list)
    originals: list[StoredMarks] = []
    for file in (*leaders, *sorted((file for file in ordered if file not in leaders), key=preference, reverse=True)):
        original = next((one for one in originals if grouping.is_copy(one.marks, file.marks)), file)
        originals += [file] if original is file else []
        copies[original.unit].append(file)
    leaders = [file for file in originals if file in leaders]

    def status(file: StoredMarks) -> VersionStatus | None:
        own = _own_status(file.marks, day)
        if file in leaders:
            return own or ("unclear" if leaders[1:] else "current" if originals[1:] else None)
        is_older = own == "archived" or any(is_newer(leader, file) for leader in leaders)
        if is_older and own != "coming":
            return "draft" if own == "draft" else "replaced"
        return "outranked" if file.marks.is_upload != leaders[0].marks.is_upload else own or "outranked"

    return tuple(
        Version(
            unit=file.unit,
            item=file.item,
            marks=file.marks,
            shared=file.shared,
            status=status(original),
            leads=original in leaders,
            copy_of=None if file is original else original.unit,
        )
        for original in originals
        for file in copies[original.unit]
    )


# An archived version still stands while its successor is only coming, or a draft.
_READINESS: tuple[VersionStatus | None, ...] = (None, "archived", "coming", "draft")


def _own_status(marks: VersionMarks, day: date) -> VersionStatus | None:
    if marks.stage in ("old", "draft"):
        return "archived" if marks.stage == "old" else "draft"
    # The date of a plan or an agenda is its subject.
    return "coming" if (marks.effective or marks.is_rule) and marks.starts and marks.starts > day else None


def _is_newer(one: VersionMarks, other: VersionMarks, *, unnumbered: tuple[int, ...]) -> bool:
    """The strongest kind of mark that tells them apart decides. If dates and numbers disagree, neither is newer."""
    numbers = _order(one.number, other.number) if one.number and other.number else 0
    dates = _later(one.effective, other.effective) or _later(
        one.effective or one.named_date, other.effective or other.named_date
    )
    if numbers * dates < 0:
        return False
    # "Policy v2" follows "Policy".
    guessed = [() if _follows_numbers(one, other) else marks.number or unnumbered for marks in (one, other)]
    is_final = [marks.stage == "final" for marks in (one, other)]
    signs = (
        grouping.names(one, other) - grouping.names(other, one),
        dates or numbers,
        _order(one.source.dated, other.source.dated) if one.source.dated and other.source.dated else 0,
        one.replaces_earlier - other.replaces_earlier,
        _order(*guessed) if all(guessed) else 0,
        is_final[0] - is_final[1] if one.number == other.number or _follows_numbers(one, other) else 0,
    )
    return next(filter(None, signs), 0) > 0


def _follows_numbers(one: VersionMarks, other: VersionMarks) -> bool:
    """Whether the final one has no number, as in "v1, v2, FINAL". "v1 FINAL" says nothing of an unnumbered file."""
    return one.stage != other.stage and any(marks.stage == "final" and not marks.number for marks in (one, other))


def _order(one: Ordered, other: Ordered) -> int:
    return (one > other) - (one < other)


def _later(one: Period | None, other: Period | None) -> int:
    return (one.first > other.last) - (other.first > one.last) if one and other else 0
