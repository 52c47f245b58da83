"""The dates that evidence implies, given when it was written, and whether a sentence keeps to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import product

from compiler.verify.agreement.bounds import flipped, time_bound
from compiler.verify.agreement.dates import WEEKDAY, WEEKDAYS, Dated, Day, read_dates
from compiler.verify.agreement.normalize import after, before
from compiler.verify.agreement.numerals import NUMERAL, value_of

_FLAGS = re.IGNORECASE | re.ASCII
_SHIFTS = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
}
_NEAR = re.compile(rf"\b(?:{'|'.join(_SHIFTS)})\b", _FLAGS)
_NAMED = re.compile(rf"\b(?:(this coming|this past|this|next|last|every|each) )?({WEEKDAY}|weekend)\b", _FLAGS)
_PERIOD = re.compile(r"\b(this|next|last) (week|month|year)\b", _FLAGS)
_COUNTED = re.compile(rf"\b(in )?({NUMERAL}|an?) (day|week|month|year)s?( ago| from (?:now|today))?\b", _FLAGS)
_NTH = re.compile(r"\bthe (\d\d?)(?:st|nd|rd|th)\b", _FLAGS)
_PASSING = re.compile(
    rf"{_NEAR.pattern}|\b(?:this coming|this past|this|next|last) (?:{WEEKDAY}|weekend|week|month)\b(?! of\b)", _FLAGS
)
_ANCHORED = re.compile(r"(?:\b(?:the|their|his|her|its|your|our|every|each|a)|'s) (?:very )?$")
_YEAR = re.compile(r"(?<![\d$€£.,])(?:19|20)\d\d(?!\d)")
_FUTURE = re.compile(r"\b(?:will|going to|upcoming)\b|'ll\b")
_PAST = re.compile(r"\b(?:was|were|had|did|went|met|came)\b")


def implied_dates(text: str, written: date | None) -> set[date]:
    stated, rest = read_dates(text)
    days = [day for dated in stated for day in dated.readings]
    found = {day.full() for day in days}
    if written:
        for dated in stated:
            clause = _clause(text, dated.start)
            found |= {day.full(_year_of(day, written, clause)) for day in dated.readings}
        found |= {day.full() for day, _ in _relative(text, rest, stated, written)}
    return {day for day in found if day}


class Timeline:
    """Every date that a sentence may give on the strength of its evidence."""

    def __init__(self, evidence: str, written: Sequence[date]) -> None:
        stated, self.rest = read_dates(evidence)
        self.years = {int(year) for year in _YEAR.findall(evidence)}
        self._bounds: dict[Day, list[str]] = defaultdict(list)
        self._evidence = evidence.lower()
        self._written = sorted(set(written))
        days = {(day, dated.bound) for dated in stated for day in dated.readings}
        self._weekdays = {day.weekday for day, _ in days} - {None}
        self._months = {day.month for day, _ in days} - {None}
        for day, bound in days:
            self._add(day, bound)
            if day.month and not day.year:
                near = {_year_of(day, one, tense) for one in self._written for tense in ("will", "was")}
                for year in near | self.years | {one.year for one in self._written}:
                    self._add(replace(day, year=year), bound)
        for one in self._written:
            for day, bound in [*_relative(evidence, self.rest, stated, one), *_weeks(evidence, one)]:
                self._add(day, bound)
        for one in self._written:
            self._add(Day.of(one), "")
        self.years |= {day.year for day in self._bounds if day.year}
        self.days = {day.day for day, _ in days if day.day}

    def _add(self, day: Day, bound: str) -> None:
        if full := day.full():
            self._bounds[Day.of(full)].append(bound)
            day = replace(day, weekday=full.weekday() if day.weekday is None else day.weekday)
        # A sentence may leave out any part.
        for year, month, number, weekday in product(*({part, None} for part in vars(day).values())):
            self._bounds[Day(year=year, month=month, day=number, weekday=weekday)].append(bound)

    def unknown(self, stated: list[Dated]) -> str | None:
        for dated in stated:
            known = [day for day in dated.readings if self._knows(day)]
            if not known:
                return f"the date {dated.text} is not in the evidence"
            if flipped(dated.bound, [bound for day in known for bound in self._bounds.get(day, [])[:50]]):
                return f"the evidence does not say {dated.bound} {dated.text}"
        return None

    def _knows(self, day: Day) -> bool:
        # A name that stands alone must be the one the evidence gives, not by chance that of the writing date.
        if day == Day(weekday=day.weekday) and self._weekdays:
            return day.weekday in self._weekdays
        if day == Day(month=day.month) and self._months:
            return day.month in self._months
        if day in self._bounds:
            return True
        return day.weekday in self._weekdays and not day.year and replace(day, weekday=None) in self._bounds

    def passing(self, sentence: str, stated: list[Dated]) -> str | None:
        """On a page that is read months later, "tomorrow" is false."""
        if _YEAR.search(sentence) or any(day.month for dated in stated for day in dated.readings):
            return None
        for match in _PASSING.finditer(sentence):
            if not _NEAR.match(match[0]) and _ANCHORED.search(before(sentence, match.start())):
                continue
            if self._written:
                return f'"{match[0]}" needs a date'
            if match[0].lower() not in self._evidence and _PASSING.search(self._evidence):
                return f'"{match[0]}" is not in the evidence'
        return None


def _clause(text: str, at: int) -> str:
    return before(text, at) + after(text, at)


def _year_of(day: Day, written: date, clause: str) -> int:
    """That of the writing date, unless the date lies across the turn of the year."""
    ahead = (day.month or written.month) - written.month
    if ahead <= (-3 if _FUTURE.search(clause) else -8) and not _PAST.search(clause):
        return written.year + 1
    return written.year - 1 if ahead >= 3 and _PAST.search(clause) else written.year


def _shift(written: date, count: int, unit: str = "day") -> Day:
    if unit == "year":
        return Day(year=written.year + count)
    if unit == "month":
        year, month = divmod(written.year * 12 + written.month - 1 + count, 12)
        return Day(year=year, month=month + 1)
    try:
        return Day.of(written + timedelta(days=count * (7 if unit == "week" else 1)))
    except OverflowError:
        return Day()


def _relative(text: str, rest: str, stated: list[Dated], written: date) -> Iterator[tuple[Day, str]]:
    for match in _NEAR.finditer(text):
        yield _shift(written, _SHIFTS[match[0].lower()]), time_bound(text, match.start())
    dated = {one.start for one in stated if one.readings[0].month}
    for match in _NAMED.finditer(text):
        if match.start(2) not in dated:
            for count in _distances(match, written):
                yield _shift(written, count), time_bound(text, match.start())
    for match in _PERIOD.finditer(text):
        if match[2].lower() != "week":
            yield _shift(written, {"this": 0, "next": 1, "last": -1}[match[1].lower()], match[2].lower()), ""
    for match in _COUNTED.finditer(rest):
        if match[1] or match[4]:
            count = 1 if match[2].lower() in ("a", "an") else int(value_of(match[2]))
            yield _shift(written, -count if (match[4] or "").lower() == " ago" else count, match[3].lower()), ""
    for match in _NTH.finditer(rest):
        number, past = int(match[1]), bool(_PAST.search(_clause(text, match.start())))
        months = -(number > written.day) if past else int(number < written.day)
        yield replace(_shift(written, months, "month"), day=number), time_bound(text, match.start())


def _distances(match: re.Match[str], written: date) -> Iterator[int]:
    """Days from the writing date to a named weekday: two where the wording leaves it open."""
    which, name = (match[1] or "").lower(), match[2].lower()
    clause = _clause(match.string, match.start())
    for weekday in (5, 6) if name == "weekend" else (WEEKDAYS.index(name[:3]),):
        within = weekday - written.weekday()
        ahead, back = within % 7, -(-within % 7)
        if which in ("every", "each"):
            return
        if which == "next" or "next week" in clause:
            yield from (ahead or 7, within + 7)
        elif which in ("last", "this past") or "last week" in clause:
            yield from (back or -7, within - 7)
        elif _PAST.search(clause):
            yield back
        elif which or _FUTURE.search(clause):
            yield ahead
        else:
            yield from (ahead, back)


def _weeks(text: str, written: date) -> Iterator[tuple[Day, str]]:
    """A paraphrase may give "next week" as "the week of" its Monday, or of the writing date's weekday."""
    for which in {match[1].lower() for match in _PERIOD.finditer(text) if match[2].lower() == "week"}:
        count = {"this": 0, "next": 7, "last": -7}[which]
        yield _shift(written, count), ""
        yield _shift(written, count - written.weekday()), ""
