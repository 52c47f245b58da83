"""Evaluates the expression that a model gives for a computed figure, and compares the result with its sentence."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, getcontext
from typing import Any

import numpy as np
from dateutil.relativedelta import relativedelta

from compiler.verify.dates import Day, read_dates, read_times
from compiler.verify.figures import plain, read_figures, rounds_to
from compiler.verify.known_values import KnownValues
from text.words import fold

GUIDE = (
    "An expression uses only values from the cited evidence or the question, and unit constants (7, 12, 60, 100). "
    "Write numbers plainly: 480000, 1.5, 5%. It has + - * / ( ), round(x, digits), floor, ceil, abs, min, max, sum. "
    "Dates are 2026-03-02 or today; times are 14:30. date - date gives days, time - time minutes, months(from, to) "
    "whole months. Shift with + or - 3 days (minutes, hours, workdays, weeks, months, years). "
    "count is the number of items in the list after the sentence."
)
UNIT_CONSTANTS = frozenset({0, 1, 2, 3, 4, 7, 12, 24, 30, 52, 60, 100, 365, 1000, 1024, 3600, 10**6, 10**9})
MAX_LENGTH = 1000
# The day on which a time without a date is taken to fall.
_NO_DAY = date(1900, 1, 1)
_LITERAL = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)(?:[ t](?P<at>\d\d?:\d\d))?|(?P<time>\d\d?:\d\d)"
    r"|(?P<number>\d+(?:\.\d+)?)(?: ?(?P<suffix>%|k\b|(?:minute|hour|workday|day|week|month|year)(?=s?\b))s?)?"
)
Value = Decimal | date | datetime


class CalculationError(Exception):
    """Its message tells the writer what to repair."""


@dataclass(frozen=True)
class _Period:
    count: Decimal
    unit: str


@dataclass(frozen=True, kw_only=True)
class Calculation:
    expression: str
    value: Value
    minutes: bool = False  # it is the difference of two times

    @property
    def result(self) -> str:
        if isinstance(self.value, datetime):
            return f"{self.value:%H:%M}" if self.value.year <= _NO_DAY.year else f"{self.value:%Y-%m-%d %H:%M}"
        if isinstance(self.value, date):
            return self.value.isoformat()
        places = max(4, 3 - self.value.adjusted())
        return f"{round(self.value, places).normalize():f}" + (" minutes" if self.minutes else "")

    @property
    def working(self) -> str:
        return f"{self.expression} = {self.result}"

    def stated_in(self, sentence: str) -> list[str]:
        """The values of the sentence that give the result. It is empty if the sentence gives another."""
        text, value = fold(plain(sentence)), self.value
        if isinstance(value, datetime):
            found = any(60 * value.hour + value.minute in clock.minutes for clock in read_times(text))
            return [self.result] if found or (not value.minute and _figures_for(Decimal(value.hour), text)) else []
        if isinstance(value, date):
            days = (day for written in read_dates(text) for day in written.readings)
            found = any(
                day in (Day(y, value.month, d) for y in (value.year, None) for d in (value.day, None)) for day in days
            )
            return [self.result] if found else []
        amount = abs(value)
        if not self.minutes:
            return _figures_for(amount, text)
        hours, minutes = (_figures_for(part, text) for part in divmod(amount, 60))
        return _figures_for(amount, text) or _figures_for(amount / 60, text) or (hours and minutes and hours + minutes)


def calculate(expression: str, known: KnownValues, *, today: date | None, count: int | None) -> Calculation:
    """Raises CalculationError if the expression is malformed, or uses a value that is not known."""
    expression = " ".join(expression.split()).removeprefix("=").strip()
    if len(expression) > MAX_LENGTH:
        raise CalculationError("its calculation is too long")
    evaluator = _Evaluator(known, {"today": today, "count": None if count is None else Decimal(count)})
    try:
        value = evaluator.run(expression)
        calculation = Calculation(expression=expression, value=value, minutes=evaluator.gave_minutes)
        calculation.result  # noqa: B018 (a number can be too large to round)
    except (ArithmeticError, AttributeError, LookupError, RecursionError, SyntaxError, TypeError, ValueError):
        raise CalculationError(f"the calculation {expression} cannot be evaluated") from None
    if not evaluator.grounded:
        raise CalculationError(f"the calculation {expression} uses no value from the evidence")
    return calculation


class _Evaluator:
    def __init__(self, known: KnownValues, names: dict[str, Any]) -> None:
        self._known = known
        self._names = {name: value for name, value in names.items() if value is not None}
        self._literals: list[re.Match[str]] = []
        self.grounded = False  # whether any operand is more than a constant
        self.gave_minutes = False

    def run(self, expression: str) -> Value:
        text = (
            re.sub(r"[$€£¥'\"]|(?<=\d)_", "", plain(expression.replace("*", "×")).lower())
            .replace("×", "*")
            .replace("÷", "/")
        )
        if "#" in text:  # Python would skip a comment, and the working would show its unchecked words
            raise SyntaxError
        if not re.search(r"min\b|max|sum|add_", text):
            text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
        value = self._evaluate(ast.parse(_LITERAL.sub(self._placeholder, text).strip(), mode="eval").body)
        if not isinstance(value, Decimal | date):
            raise TypeError
        return value

    def _placeholder(self, literal: re.Match[str]) -> str:
        self._literals.append(literal)
        return f" {len(self._literals) - 1} "

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int(position)) if not isinstance(position, bool):
                return self._operand(self._literals[position])
            case ast.Name(id=name):
                self.grounded = True
                return self._names[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self._evaluate(operand)
            case ast.BinOp(left=left, op=op, right=right):
                first, second = self._evaluate(left), self._evaluate(right)
                self.gave_minutes = isinstance(first, datetime) and isinstance(second, datetime)
                return _apply(_OPERATORS[type(op)], first, second)
            case ast.Call(func=ast.Name(id="round"), args=[number, ast.Constant(value=int(position))], keywords=[]):
                return _round(self._evaluate(number), int(self._literals[position]["number"]))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                value = _FUNCTIONS[name](*map(self._evaluate, arguments))
                self.gave_minutes = self.gave_minutes or name == "minutes"
                return value
        raise SyntaxError

    def _operand(self, literal: re.Match[str]) -> Value | _Period:
        if literal["number"]:
            suffix = literal["suffix"]
            number = Decimal(literal["number"]) * (1000 if suffix == "k" else 1)
            value = number / 100 if suffix == "%" else number
            known = self._known.has_number(number) or self._known.has_number(value)
            self._require(known, literal, constant=value in UNIT_CONSTANTS or value == Decimal("0.5"))
            return value if suffix in (None, "%", "k") else _Period(number, suffix)
        day = date.fromisoformat(literal["date"]) if literal["date"] else _NO_DAY
        if literal["date"]:
            self._require(self._known.has_day(Day(day.year, day.month, day.day)), literal)
        if not (clock := literal["at"] or literal["time"]):
            return day
        hour, minute = map(int, clock.split(":"))
        self._require(self._known.has_time(60 * hour + minute), literal)
        return datetime.combine(day, time()) + timedelta(hours=hour, minutes=minute)

    def _require(self, known: bool, literal: re.Match[str], *, constant: bool = False) -> None:
        if not known and not constant:
            raise CalculationError(f"the value {literal[0]} in its calculation is not in the evidence")
        self.grounded = self.grounded or known


def _apply(operation: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    if isinstance(first, date) and not isinstance(second, date):
        period = (
            second
            if isinstance(second, _Period)
            else _Period(second, "minute" if isinstance(first, datetime) else "day")
        )
        if period.unit == "workday":
            count = operation(0, int(period.count))
            return np.busday_offset(first, count, roll="backward" if count > 0 else "forward").item()
        units: dict[str, Any] = {f"{period.unit}s": float(period.count)}
        return operation(first, relativedelta(**units))
    # Outside a shift of a date, "3 days" is only the number.
    result = operation(*(value.count if isinstance(value, _Period) else value for value in (first, second)))
    if isinstance(result, timedelta):
        return Decimal(result // timedelta(minutes=1) if isinstance(first, datetime) else result.days)
    return result


def _round(number: Decimal, digits: int = 0) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-int(digits)), ROUND_HALF_UP)


def _months(start: date, end: date) -> Decimal:
    between = relativedelta(end, start)
    return Decimal(12 * between.years + between.months)


def _figures_for(amount: Decimal, text: str) -> list[str]:
    """The figures of the text that are the amount, perhaps rounded or as a percentage."""
    found = []
    for figure in (part for whole in read_figures(text) for part in (whole, *whole.parts)):
        # A share may be followed by the word for percent, in any language.
        amounts = (amount, amount * 100) if figure.percent or amount < 1 else (amount,)
        for value, written in ((value, written) for value in amounts for written in figure.values | figure.scaled):
            places = -int(written.as_tuple().exponent)
            can_round = 0 <= places < 9 and value.adjusted() + places < getcontext().prec - 1
            if rounds_to(value, written) or (written and can_round and _round(value, places) == written):
                found.append(f"{written:f}")
    in_words = not found and KnownValues([re.sub(r"\d", "", text)]).has_number(amount)
    return [f"{amount:f}"] if in_words else found


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": _round,
    "floor": lambda number: Decimal(math.floor(number)),
    "ceil": lambda number: Decimal(math.ceil(number)),
    "abs": abs,
    "min": min,
    "max": max,
    "sum": lambda *numbers: sum(numbers, Decimal(0)),
    "months": _months,
    # Models also write these, without being told of them.
    "days": lambda start, end: _apply(operator.sub, end, start),
    "minutes": lambda start, end: _apply(operator.sub, end, start),
    "add_days": lambda start, count: _apply(operator.add, start, _Period(count, "day")),
    "add_months": lambda start, count: _apply(operator.add, start, _Period(count, "month")),
}
