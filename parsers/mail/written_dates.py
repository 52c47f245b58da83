"""Reads the date that a mail program writes above a quoted message, in the language of its user."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from babel import Locale

# Where two languages give one name to different months, the earlier language wins.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs sk hu ro tr ru uk bg el id ca et lv sl he ar hr lt".split()  # noqa: SIM905
_YEAR, _DAY, _MONTH = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)", r"(?P<month>[^\W\d_]{3,12})"
_NAMED = (
    re.compile(rf"(?<![\d:]){_DAY}(?:st|nd|rd|th|er|[.º])?[ -](?:de )?{_MONTH}\.?,?[ -](?:del? )?{_YEAR}(?!\d)"),
    re.compile(rf"\b{_MONTH}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}(?!\d)"),
    re.compile(rf"(?<!\d){_YEAR}\. {_MONTH}\.? {_DAY}(?!\d)"),
)
_YEAR_FIRST = re.compile(rf"(?<!\d){_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?{_DAY}(?!\d)[日일]?")
_YEAR_LAST = re.compile(r"(?<![\d.:/-])(\d\d?)([-/]|\. ?)(\d\d?)\2((?:19|20)?\d\d)(?!\d)")


class WrittenDate(NamedTuple):
    day: date
    start: int
    end: int


def find(text: str, quoted_on: date | None) -> WrittenDate | None:
    """`quoted_on` is the day of the message that holds the text. It decides whether 2/3/26 is in February or March."""
    for pattern in (*_NAMED, _YEAR_FIRST):
        for match in pattern.finditer(text):
            month = int(match["month"]) if match["month"].isdecimal() else _months().get(match["month"].casefold(), 0)
            with suppress(ValueError):
                return WrittenDate(date(int(match["year"]), month, int(match["day"])), *match.span())
    for match in _YEAR_LAST.finditer(text):
        if days := list(_readings(match, text)):
            # A reply follows its original, and mostly soon. A day's leeway allows for time zones.
            earlier = [day for day in days if quoted_on and day - timedelta(days=1) <= quoted_on]
            return WrittenDate(max(earlier, default=days[0]), *match.span())
    return None


def _readings(match: re.Match[str], text: str) -> Iterator[date]:
    """The days that a date in figures may stand for, the more usual one first."""
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    year += 0 if year > 99 else 2000 if year < 70 else 1900
    orders = [(second, first)] if match[2].startswith(".") else [(second, first), (first, second)]
    for month, day in reversed(orders) if re.search(r"\d\s?[AP]M\b", text) else orders:
        with suppress(ValueError):
            yield date(year, month, day)


@cache
def _months() -> dict[str, int]:
    names: dict[str, int] = {"sept": 9, "mrz": 3}
    for language in _LANGUAGES:
        months = Locale(language).months
        for form in (months[use][width] for use in ("format", "stand-alone") for width in ("wide", "abbreviated")):
            for number, name in form.items():
                names.setdefault(name.casefold().split()[-1].rstrip("."), number)
    return names
