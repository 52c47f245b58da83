"""Reads the dates that a text states, in any format."""

import re
from dataclasses import dataclass
from datetime import date

from compiler.verify.agreement.bounds import time_bound
from compiler.verify.agreement.normalize import BLANK

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues?|thu(?:rs?)?|fri|(?-i:Mon|Wed|Sat|Sun))"

_FULL = r"january|february|(?-i:March|MARCH|May|MAY)|april|june|july|august|september|october|november|december"
_SHORT = r"(?:jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec)\.?"
_MONTH = rf"(?P<month>{_FULL}|march|may(?! (?:be|not|have|also|apply)\b)|{_SHORT})"
_NTH = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_NO_AMOUNT = r"(?!\w|[:.,]\d| ?(?:%|[ap]\.?m\b))"
_DAYS = rf"(?P<day>{_NTH})(?:(?: ?[-&] ?| (?:to|and|or|through) )(?P<last>{_NTH}))?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_START = rf"(?<![\w$€£])(?<!\d[.,:/])(?:(?P<weekday>{WEEKDAY})\.?,? \(?(?:the )?)?"
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_START}{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)(?!\d)T?",
        rf"{_START}(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark){_YEAR}\b",
        rf"{_START}(?P<one>\d\d?)/(?P<two>\d\d?)/(?P<year>\d\d)\b",
        rf"{_START}{_DAYS}(?: of |\. |[ -])?(?!(?-i:may)\b(?! \d)){_MONTH}(?!\w)(?:,?[ -]{_YEAR}\b)?",
        rf"{_START}{_MONTH} ?(?:the )?{_DAYS}{_NO_AMOUNT}(?:,? {_YEAR}\b)?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        rf"{_START}(?!24/7)(?P<one>\d\d?)/(?P<two>\d\d?)(?![\w/])",
        rf"\b(?P<month>{_FULL}|(?-i:Feb|Apr|Aug|Sept?|Oct|Nov|Dec))\b",
        rf"\b(?P<weekday>{WEEKDAY})s?\b",
    )
]
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_SPELLED_DAY = re.compile(
    rf"\b({_ORDINALS.replace(' ', '|')})(?= (?:day )?of (?:{_FULL})\b)(?: day)?", re.IGNORECASE | re.ASCII
)


@dataclass(frozen=True, kw_only=True)
class Day:
    """As much of a date as is given."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None

    @classmethod
    def of(cls, full: date) -> "Day":
        return cls(year=full.year, month=full.month, day=full.day, weekday=full.weekday())

    def full(self, year: int | None = None) -> date | None:
        try:
            return date(self.year or year or 0, self.month or 0, self.day or 0)
        except ValueError:
            return None


@dataclass(frozen=True, kw_only=True)
class Dated:
    text: str
    start: int
    readings: tuple[Day, ...]  # two for 3/2/2026
    bound: str


def read_dates(text: str) -> tuple[list[Dated], str]:
    """The dates, and the text without them."""
    found: list[Dated] = []

    def take(match: re.Match[str]) -> str:
        days = _days(match)
        bound = time_bound(match.string, match.start())
        found.extend(Dated(text=match[0].rstrip("."), start=match.start(), readings=day, bound=bound) for day in days)
        return BLANK * len(match[0]) if days else match[0]

    def number(match: re.Match[str]) -> str:
        return str(_ORDINALS.split().index(match[1].lower()) + 1).rjust(len(match[0]))

    text = _SPELLED_DAY.sub(number, text)
    for form in _FORMS:
        text = form.sub(take, text)
    return found, text


def _days(match: re.Match[str]) -> list[tuple[Day, ...]]:
    parts = {name: part.lower() for name, part in match.groupdict().items() if part}
    year = int(parts["year"].rjust(3, "0").rjust(4, "2")) if "year" in parts else None
    weekday = WEEKDAYS.index(parts["weekday"][:3]) if "weekday" in parts else None
    head = match.string[max(0, match.start() - 12) : match.start()]
    if "one" in parts:
        one, two = int(parts["one"]), int(parts["two"])
        if not year and weekday is None and one < two <= 4 and not re.search(r"\b(?:on|by|until|due) $", head):
            return []  # a fraction
        orders = [(month, day) for month, day in ((one, two), (two, one)) if 0 < month <= 12 and 0 < day <= 31]
        return [tuple(Day(year=year, month=m, day=d, weekday=weekday) for m, d in orders)] if orders else []
    if "month" not in parts:
        return [(Day(weekday=weekday),)]
    if match[0] == "May" and re.match(r" (?:I|we|you|be|not|the|an?)\b", match.string[match.end() : match.end() + 6]):
        return [(Day(month=5),)] if re.search(r"\w $", head) else []
    month = int(parts["month"]) if parts["month"].isdigit() else MONTHS.index(parts["month"][:3]) + 1
    day, last = (int(parts[name].rstrip("stndrh")) if name in parts else None for name in ("day", "last"))
    first = Day(year=year, month=month, day=day, weekday=weekday)
    return [(first,), (Day(year=year, month=month, day=last),)] if last else [(first,)]
