"""The columns of a table or of two joined tables, with their cells read as text, amounts or dates."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Literal

from answers.retrieve.tables import cell_values
from answers.retrieve.tables.cell_values import Amount
from compiler.verify.evidence import EvidenceEntry
from text.words import clipped, fold

# The cells that decide what kind a column is, and the values that a message lists.
SAMPLE_SIZE, MAX_LISTED = 200, 20
_OPERATORS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


class QueryError(Exception):
    """The query does not fit the table. The message may name its columns and values."""


@dataclass(frozen=True, kw_only=True)
class Column:
    name: str
    cells: Sequence[str]  # one for each row
    table: str = ""

    @cached_property
    def amounts(self) -> dict[str, Amount | None]:
        distinct = set(self.cells)
        mark = cell_values.decimal_mark(distinct)
        return {cell: cell_values.amount(cell, mark) for cell in distinct}

    @cached_property
    def dates(self) -> dict[str, str | None]:
        distinct = set(self.cells)
        day_first = cell_values.is_day_first(distinct)
        return {cell: cell_values.iso_date(cell, day_first=day_first) for cell in distinct}

    @cached_property
    def kind(self) -> Literal["number", "date", "text"]:
        """Cells without a digit, such as "n/a", do not count against a column of numbers."""
        sample = [cell for cell in dict.fromkeys(self.cells) if any(map(str.isdigit, cell))][:SAMPLE_SIZE]
        some = Column(name=self.name, cells=sample)
        if 2 * sum(some.dates[cell] is not None for cell in sample) > len(sample):
            return "date"
        return (
            "number" if sample and 2 * sum(some.amounts[cell] is not None for cell in sample) >= len(sample) else "text"
        )

    def ordered(self, cell: str) -> Decimal | str | None:
        """What a cell is compared and sorted by. None if it is empty, or not of the column's kind."""
        if self.kind == "number":
            amount = self.amounts[cell]
            return amount.number if amount else None
        return self.dates[cell] if self.kind == "date" else fold(cell) or None

    def listed_values(self) -> str:
        counts = Counter(filter(None, self.cells))
        rest = f", and {len(counts) - MAX_LISTED:,} others" if len(counts) > MAX_LISTED else ""
        return ", ".join(f"“{clipped(cell, 40)}”" for cell, _ in counts.most_common(MAX_LISTED)) + rest or "none"


@dataclass(frozen=True, kw_only=True)
class Grid:
    rows: Sequence[tuple[EvidenceEntry, ...]]  # after a join, one from each table
    columns: Sequence[Column]

    def column(self, name: str) -> Column:
        """Takes a column's name, `table.name`, `name:month`, `name:year`, or two of those around + - * or /."""
        if found := self._named(name):
            return found
        if (match := re.fullmatch(r"(.+): ?(month|year)", name)) and (dated := self._named(match[1])):
            length = len("2000-01" if match[2] == "month" else "2000")
            periods = [day[:length] if (day := dated.dates[cell]) else cell for cell in dated.cells]
            return Column(name=f"{match[2]} of {dated.name}", cells=periods)
        for sign in re.finditer(r"[-+*/]", name):
            left, right = self._named(name[: sign.start()]), self._named(name[sign.end() :])
            if left and right:
                return Column(name=f"{left.name} {sign[0]} {right.name}", cells=list(_combined(left, sign[0], right)))
        raise QueryError(f"There is no column “{name}”. The columns are: {', '.join(c.name for c in self.columns)}.")

    def _named(self, name: str) -> Column | None:
        exact = [column for column in self.columns if column.name == name.strip()]
        loose = [
            column
            for column in self.columns
            if _loosely(name) in (_loosely(column.name), _loosely(f"{column.table}.{column.name}"))
        ]
        return next(iter(exact or loose), None)


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", "", fold(name))


def _combined(left: Column, sign: str, right: Column) -> Iterator[str]:
    """The difference of two dates is in days. A row with an empty cell stays empty, and one with text stays text."""
    for one, other in zip(left.cells, right.cells, strict=True):
        value = None
        if sign == "-" and left.kind == right.kind == "date":
            end, start = left.dates[one] or "", right.dates[other] or ""
            if len(end) == len(start) == len("2000-01-01"):
                value = Amount(Decimal((date.fromisoformat(end) - date.fromisoformat(start)).days), "days")
        elif (first := left.amounts[one]) and (second := right.amounts[other]):
            value = _calculated(first, sign, second)
        yield str(value) if value else f"{one} {sign} {other}" if one and other else ""


def _calculated(first: Amount, sign: str, second: Amount) -> Amount | None:
    if sign in "+-":
        if first.unit and second.unit and first.unit != second.unit:
            return None
        return Amount(_OPERATORS[sign](first.number, second.number), first.unit or second.unit)
    first, second = (Amount(side.number / 100) if side.unit == "%" else side for side in (first, second))
    if sign == "/" and not second.number:
        return None
    # A product of two units, or a quotient of any but a plain number, has no unit that we could name.
    unit = "" if second.unit and (first.unit or sign == "/") else first.unit or second.unit
    return Amount(Decimal(f"{_OPERATORS[sign](first.number, second.number):.8f}"), unit)
