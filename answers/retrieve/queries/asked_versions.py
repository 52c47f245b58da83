"""Tells which version of each document a query is about: the one in force, unless it names another."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from answers.retrieve.queries.identifiers import Identifier
from compiler.versions import names
from compiler.versions.in_force import History, Version, Versions
from schema.versions import VersionStatus
from text.words import terms

_WORDS: dict[VersionStatus, str] = {
    "replaced": r"old|older|previous|earlier|former|prior|original|archived|superseded",
    "draft": r"draft|proposed",
    "coming": r"upcoming|coming|future|next",
    "current": r"current|new|latest",
}
# The word and the two after it, one of which must be the document.
_DESCRIBED = {
    status: re.compile(rf"(?i)(?<!how )\b(?:{forms})\b(?=((?: [\w-]+){{0,2}}))") for status, forms in _WORDS.items()
}
_PAST = re.compile(
    r"(?i)\b(?:was|were|did)\b.*\b(?:the (?:old|previous|former|original)(?! (?:year|quarter|month|week|day))"
    r"|previously|formerly)\b|\bused? to be\b"
)
_PERIOD_AFTER = re.compile(r"(?i) (?:\w+ )?(?:year|quarter|month|week|day)s?\b")


@dataclass(frozen=True, kw_only=True)
class VersionMatch:
    status: VersionStatus | None = None
    is_named: bool = False  # the query gives its number, its date or its status
    gives_way_to: tuple[Version, ...] = ()  # the versions that the query is about, if it is not among them

    def settles(self, identifier: Identifier) -> bool:
        """Whether the identifier has chosen this version, whose text need not have it."""
        is_number = identifier.kind != "clause" and bool(re.fullmatch(r"(?i)v[\d.]+|\d\d?(\.\d+)*", identifier.value))
        return self.is_named and (identifier.kind == "year" or is_number)


def find(versions: Versions, query: str, units: Iterable[int]) -> dict[int, VersionMatch]:
    found = {}
    for unit, history in versions.histories(units).items():
        named = _named(query, history) if history[1:] else set()
        wanted = tuple(version for version in history if (version.unit in named if named else version.leads))
        found[unit] = VersionMatch(
            status=next((version.status for version in history if version.unit == unit), None),
            is_named=unit in named,
            gives_way_to=() if any(version.unit == unit for version in wanted) else wanted,
        )
    return found


def _named(query: str, history: History) -> set[int]:
    originals = [version for version in history if version.copy_of is None]
    numbers = names.numbers_in(query)
    named = [version for version in originals if version.marks.number in numbers]
    named = named or [one for _, _, period in names.periods(query) for one in _in_force(originals, period.last)]
    nouns = {"version", "revision", "edition", *terms("policy rules"), *terms(history[0].marks.name)}
    described = {
        status
        for status, pattern in _DESCRIBED.items()
        for match in pattern.finditer(query)
        if not _PERIOD_AFTER.match(match[1]) and (nouns.intersection(terms(match[1])) or _is_noun(match))
    }
    described |= {"replaced"} if _PAST.search(query) else set()
    for status in () if named else described - {"current"}:
        others = [version for version in originals if version.status == status and not version.leads]
        named += others[-1:] if re.search(r"(?i)\boriginal\b", query) else others[:1]
    if named and "current" in described:  # it compares them
        named += [version for version in originals if version.leads]
    units = {version.unit for version in named}
    return units | {version.unit for version in history if version.copy_of in units}


def _is_noun(match: re.Match[str]) -> bool:
    return match[0].lower() == "draft" and match.string[: match.start()].lower().endswith("the ")


def _in_force(versions: list[Version], day: date) -> list[Version]:
    """The last to have started by that day. A leader that states no date may have started at any time."""
    started = [
        (starts, version)
        for version in versions
        if (version.leads or version.status in ("replaced", "coming")) and (starts := version.marks.starts)
        if starts <= day
    ]
    if not started:
        return []
    starts, latest = max(started, key=lambda pair: pair[0])
    leaders = [version for version in versions if version.leads]
    is_open = latest.status == "replaced" and starts.year < day.year and not leaders[0].marks.starts
    return leaders if latest.leads or is_open else [latest]
