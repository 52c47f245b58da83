"""Reads the dates and times of day in a text of any language."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache

from compiler.verify import vocabulary
from compiler.verify.figures import plain
from text.word_lists import FUNCTION_WORDS
from text.words import fold

_DAY = r"(?<![\d.,:])(?P<day>[0-3]?\d)(?![\d:%]|[.,]\d)(?:st|nd|rd|th|er|o|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_OF = r"(?:of |del? )?"
_CLOCK = re.compile(
    r"(?<![\d:.,])(?P<hour>[01]?\d|2[0-4])"
    r"(?:(?:[:h]|\.(?=\d\d ?[ap]\.?m\b))(?P<minute>[0-5]\d)(?::[0-5]\d)?(?!\d)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b)?"
)


@dataclass(frozen=True)
class Day:
    """A date, which may lack its year or its day."""

    year: int | None
    month: int
    day: int | None

    def in_year(self, year: int) -> date | None:
        with suppress(ValueError):
            return date(self.year or year, self.month, self.day or 1)
        return None


@dataclass(frozen=True, kw_only=True)
class WrittenDate:
    start: int
    end: int
    readings: tuple[Day, ...]  # "3/2/2026" has two
    certain: bool  # False if it may be no date at all, like "3/4" or "5 may"


@dataclass(frozen=True, kw_only=True)
class WrittenTime:
    start: int
    end: int
    minutes: frozenset[int]  # since midnight; "3:30" has two readings


def read_dates(text: str) -> list[WrittenDate]:
    """`text` is plain and folded."""
    found: list[WrittenDate] = []
    taken: set[int] = set()
    for pattern in _patterns():
        for match in pattern.finditer(text):
            readings = tuple(day for day in _readings(match.groupdict()) if day.in_year(2000) and day.day != 0)
            if readings and taken.isdisjoint(range(*match.span())):
                taken.update(range(*match.span()))
                certain = _is_certain(match.groupdict())
                found.append(WrittenDate(start=match.start(), end=match.end(), readings=readings, certain=certain))
    return found


def read_times(text: str) -> Iterator[WrittenTime]:
    """`text` is plain and folded."""
    for match in _CLOCK.finditer(text):
        hour = int(match["hour"])
        if match["half"]:
            hours = {hour % 12 + (12 if match["half"] == "p" else 0)}
        else:
            hours = {hour % 24} if hour > 12 or match["hour"][0] == "0" else {hour, (hour + 12) % 24}
        minutes = frozenset(60 * reading + int(match["minute"] or 0) for reading in hours)
        yield WrittenTime(start=match.start(), end=match.end(), minutes=minutes)


def days_in(text: str) -> set[Day]:
    return {day for written in read_dates(fold(plain(text))) for day in written.readings}


def stated_dates(text: str) -> set[date]:
    """The dates that a text gives in full."""
    return {date(day.year, day.month, day.day) for day in days_in(text) if day.year and day.day}


@cache
def _month_names() -> dict[str, set[int]]:
    wide, short = vocabulary.months("wide"), vocabulary.months("abbreviated")
    return {name: wide.get(name, set()) | short.get(name, set()) for name in (*wide, *short) if len(name) > 2}


@cache
def _patterns() -> list[re.Pattern[str]]:
    """The fuller forms come first."""
    names = "|".join(map(re.escape, sorted(_month_names(), key=len, reverse=True)))
    name = rf"(?<![^\W\d])(?P<name>{names})(?![^\W\d])\.?"
    forms = (
        rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)",
        rf"(?:{_YEAR} ?[年년] ?)?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일号])?",
        rf"(?<![\d.])(?P<first>\d\d?)(?:[-/]|\. ?)(?P<second>\d\d?)(?:[-/]|\. ?){_YEAR}",
        rf"{_DAY}[ -]?{_OF}{name},?[ -]{_OF}{_YEAR}",
        rf"{name} (?:the )?{_DAY},? {_YEAR}",
        # English "out" and "set" are months in Portuguese, and must not take the day from "Mar 3 out".
        rf"(?=[a-z])(?=(?:{'|'.join(vocabulary.months('abbreviated', ('en',)))})){name} (?:the )?{_DAY}",
        rf"{_DAY}[ -]?{_OF}{name}",
        rf"{name} {_DAY}",
        rf"{name},? {_OF}{_YEAR}",
        rf"(?<![\d-]){_YEAR}-(?P<numbered>[01]\d)(?![\d-])",
        r"(?<![\d./])(?P<first>\d\d?)(?:/|\.(?=\d\d?\.))(?P<second>\d\d?)(?:[/.](?P<short>\d\d))?(?![\d/]|\.\d)",
    )
    return [re.compile(form) for form in forms]


def _readings(parts: dict[str, str | None]) -> list[Day]:
    numbers = {key: int(text) for key, text in parts.items() if text and key != "name"}
    year = 2000 + numbers["short"] if "short" in numbers else numbers.get("year")
    if "first" in numbers:
        return [Day(year, numbers["second"], numbers["first"]), Day(year, numbers["first"], numbers["second"])]
    name = parts.get("name")
    months = _month_names()[name] if name else {numbers.get("month", numbers.get("numbered", 0))}
    return [Day(year, month, numbers.get("day")) for month in sorted(months)]


def _is_certain(parts: dict[str, str | None]) -> bool:
    if not (name := parts.get("name")):
        return not parts.get("numbered") and bool(parts.get("year") or parts.get("month"))
    usual = name in vocabulary.months("wide") or name in vocabulary.months("abbreviated", ("en",))
    return bool(parts.get("year") and parts.get("day")) or (usual and name not in FUNCTION_WORDS)
