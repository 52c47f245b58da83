"""The numbers, dates and times that evidence states or may imply. A doubt counts in favour, since the judge follows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import cached_property

from compiler.verify import vocabulary
from compiler.verify.dates import Day, read_dates, read_times
from compiler.verify.figures import Figure, plain, read_figures, rounds_to
from text.words import UNSPACED, fold, spaced, words

# Every language can say these without a numeral: "no", "a", "both", "twice".
_UNSPOKEN_NUMBERS = (0, 1, 2)
# And these percentages: "half", "in full".
_UNSPOKEN_SHARES = (50, 100)
# In days: "the day after tomorrow", "Friday week", and "on the 14th".
_NEARBY, _WEEKDAY_REACH, _DAY_OF_MONTH_REACH = 2, 14, 62
_MAX_SPELLED = 10**9


class KnownValues:
    def __init__(self, texts: Iterable[str], written: Iterable[date] = ()) -> None:
        """`written` are the dates of the sources, and today's."""
        self.original = "\n".join(map(plain, texts))
        self.text = fold(self.original)
        self._written = set(written)

    def has_figure(self, figure: Figure) -> bool:
        if figure.percent and "%" not in self.text and not figure.values.isdisjoint(_UNSPOKEN_SHARES):
            return True
        # "1.5 billion" is not "1.5 million", but may be a bare 1.5 under a column heading that gives the scale.
        bare = self._unscaled if figure.scales else self._numbers
        return (
            any(rounds_to(known, value) for value in figure.scaled for known in self._numbers)
            or any(rounds_to(known, value) for value in figure.values for known in bare)
            or (figure.percent and any(value / 100 in self._numbers for value in figure.values))
            or any(value in _UNSPOKEN_NUMBERS and not figure.scales for value in figure.values)
            or (bool(figure.parts) and all(map(self.has_figure, figure.parts)))
            or any(self._is_implied(value) for value in figure.scaled | figure.values if _is_reading(value, figure))
        )

    def has_number(self, value: Decimal) -> bool:
        """Exactly this number, or this share as a percentage."""
        return value in self._numbers or value * 100 in self._percentages or self._is_implied(value)

    def has_time(self, minutes: int) -> bool:
        hour, minute = divmod(minutes, 60)
        # The evidence may say "noon", "15 Uhr" or "3-5pm".
        hours = {Decimal(f"{reading}.{minute:02}") for reading in (hour, hour % 12)}
        return (
            minutes in self._times
            or minutes % 720 == 0
            or not hours.isdisjoint(self._undated)
            or (minute in (0, 30) and self._is_spelled(hour % 12))
        )

    def has_day(self, day: Day) -> bool:
        if any(self._agree(day, known) for known in self._days):
            return True
        if day.month in self._bare_months and self._may_be_year(day.year):
            return True
        candidates = ((day.in_year(start.year + shift), start) for start in self._written for shift in (-1, 0, 1))
        return any(self._may_imply(day, found, start) for found, start in candidates if found)

    def has_phrase(self, phrase: str) -> bool:
        """`phrase` is folded."""
        return phrase in self.text if UNSPACED.search(phrase) else f" {phrase} " in self._words

    def _agree(self, day: Day, known: Day) -> bool:
        years = day.year == known.year or not day.year or (not known.year and self._may_be_year(day.year))
        # In "March 3-5" only one of the days stands beside its month.
        days = day.day == known.day or not day.day or not known.day or day.day in self._undated
        return years and days and day.month == known.month

    def _may_be_year(self, year: int | None) -> bool:
        return not year or year in self._numbers or any(abs(year - start.year) <= 1 for start in self._written)

    def _may_imply(self, day: Day, found: date, start: date) -> bool:
        """Whether words such as "tomorrow", "next Friday" or "in two weeks", written on `start`, could mean it."""
        distance = abs((found - start).days)
        if not day.day:
            return distance <= 31 + max(self._reach, _WEEKDAY_REACH)
        return (
            distance <= max(_NEARBY, self._reach)
            or (distance <= _WEEKDAY_REACH and found.weekday() in self._meanings(vocabulary.weekdays()))
            or (distance <= _DAY_OF_MONTH_REACH and day.day in self._undated)
        )

    def _is_implied(self, value: Decimal) -> bool:
        """Whether it is in words, or its scale stands apart from it, as in "90-120k" and "two million"."""
        if self._is_spelled(value):
            return True
        years = {start.year + shift for start in self._written for shift in (-1, 0, 1)}
        shares = (value / scale for scale in self._meanings(vocabulary.scales()) | self._attached_scales)
        return value in years or any(
            share in self._unscaled or share in (0.5, 1) or self._is_spelled(share) for share in shares
        )

    def _is_spelled(self, value: Decimal | int) -> bool:
        whole = value == int(value) and 0 <= value <= _MAX_SPELLED
        return whole and any(map(self.has_phrase, vocabulary.spellings(int(value))))

    def _meanings(self, names: Mapping[str, set[int]]) -> set[int]:
        return {
            meaning
            for name, meanings in names.items()
            if (len(name) > 2 or UNSPACED.match(name)) and self.has_phrase(name)
            for meaning in meanings
        }

    @cached_property
    def _words(self) -> str:
        return spaced(self.text)

    @cached_property
    def _figures(self) -> list[Figure]:
        return [part for figure in read_figures(self.text) for part in (figure, *figure.parts)]

    @cached_property
    def _numbers(self) -> set[Decimal]:
        found = {value for figure in self._figures for value in figure.values | figure.scaled}
        for hour, minute in (divmod(minutes, 60) for minutes in self._times):
            found |= {Decimal(hour), Decimal(hour % 12), Decimal(f"{hour}.{minute:02}")}
        return found

    @cached_property
    def _unscaled(self) -> set[Decimal]:
        return {value for figure in self._figures if not figure.scales for value in figure.values} | {
            # A single letter may be a unit instead, as in "5 m" or "30 t".
            Decimal(digits)
            for digits in re.findall(r"(\d{1,30}) ?(?!k)[a-z]\b", self.text)
        }

    @cached_property
    def _attached_scales(self) -> set[int]:
        return {scale for figure in self._figures for scale in figure.scales}

    @cached_property
    def _percentages(self) -> set[Decimal]:
        return {value for figure in self._figures if figure.percent for value in figure.values}

    @cached_property
    def _times(self) -> set[int]:
        return {minutes for written in read_times(self.text) for minutes in written.minutes}

    @cached_property
    def _days(self) -> set[Day]:
        stated = {day for written in read_dates(self.text) for day in written.readings}
        return stated | {Day(start.year, start.month, start.day) for start in self._written}

    @cached_property
    def _outside_dates(self) -> str:
        characters = list(self.text)
        for start, end in self._date_and_time_spans():
            characters[start:end] = ";" * (end - start)
        return "".join(characters)

    def _date_and_time_spans(self) -> Iterator[tuple[int, int]]:
        yield from ((written.start, written.end) for written in read_dates(self.text) if written.certain)
        yield from ((written.start, written.end) for written in read_times(self.text))

    @cached_property
    def _undated(self) -> set[Decimal]:
        figures = read_figures(self._outside_dates)
        return {value for figure in figures for part in (figure, *figure.parts) for value in part.values}

    @cached_property
    def _bare_months(self) -> set[int]:
        """Those named without a day, as in "the end of March", and those of a quarter such as "Q3"."""
        # Other languages' abbreviations, such as "set" and "out", are too often English words.
        names = {"sept": {9}, **vocabulary.months("abbreviated", ("en",)), **vocabulary.months("wide")}
        named = {month for word in words(self._outside_dates) for month in names.get(word, ())}
        quarters = map(int, re.findall(r"\bq([1-4])\b", self.text))
        return named | {3 * quarter - back for quarter in quarters for back in range(3)}

    @cached_property
    def _reach(self) -> int:
        """How many days from its own date the evidence can point, given the lengths of time that it speaks of."""
        units = self._meanings(vocabulary.time_units())
        counts = [int(value) for value in self._undated if value <= 366]
        return max(units, default=0) * (max([*counts, 6]) + 1)


def _is_reading(value: Decimal, figure: Figure) -> bool:
    return value in figure.scaled or not figure.scales or value > max(_UNSPOKEN_NUMBERS)
