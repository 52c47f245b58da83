"""Filters, joins, groups and adds up the rows of a table. The query is structured data, and never becomes SQL."""

import operator
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from answers.retrieve.tables import cell_values
from answers.retrieve.tables.cell_values import Amount
from answers.retrieve.tables.columns import Column, Grid, QueryError
from answers.retrieve.tables.find_tables import Table, values
from schema.api.responses import Name, OptionalName
from text.plurals import counted
from text.words import clipped, fold

MAX_JOINED_ROWS, MAX_EXAMPLES = 500_000, 3
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Condition(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: Name
    op: Literal["=", "!=", "contains", "in", "<", "<=", ">", ">="] = "="
    value: Name | list[Name]

    @property
    def values(self) -> list[str]:
        return [value.strip() for value in ([self.value] if isinstance(self.value, str) else self.value)]


class Aggregate(BaseModel):
    function: Literal["count", "distinct", "sum", "avg", "min", "max"]
    column: OptionalName = None


class Join(BaseModel):
    table: Name
    on: Name
    to: OptionalName = Field(default=None, description="its key, if named differently")
    unmatched: bool = Field(default=False, description="keep only rows with no match")


@dataclass(frozen=True, kw_only=True)
class Figure:
    text: str  # with its label, such as "sum of cost: $120"
    order: Decimal | str | None
    rows: Sequence[int]  # those that it rests on


@dataclass(kw_only=True)
class TableQuery:
    """The steps of one query. Each adds to `cautions` whatever could make a figure mislead."""

    deadline: float
    cautions: dict[str, None] = field(default_factory=dict)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise TimeoutError

    def joined(self, left: Grid, right: Grid, join: Join) -> Grid:
        own, other = left.column(join.on), right.column(join.to or join.on)
        index = defaultdict(list)
        for at, cell in enumerate(other.cells):
            if cell:
                index[fold(cell)].append(at)
        matches = [index.get(fold(cell), []) for cell in own.cells]
        if join.unmatched:
            return _selected(left, [at for at, found in enumerate(matches) if not found])
        if not any(matches):
            raise QueryError(
                f"No keys match. {own.name} has {own.listed_values()}; {other.name} has {other.listed_values()}."
            )
        if sum(map(len, matches)) > MAX_JOINED_ROWS:
            raise QueryError(f"That join gives over {MAX_JOINED_ROWS:,} rows. Join on a column that identifies a row.")
        if unmatched := matches.count([]):
            self._caution(f"Left out, with no match in the join: {counted(unmatched, 'row')} of {own.table}.")
        if any(found[1:] for found in matches):
            self._caution(f"A row of {own.table} counts once for each of its matches.")
        first = _selected(left, [at for at, found in enumerate(matches) for _ in found])
        second = _selected(right, [at for found in matches for at in found])
        taken = {column.name for column in first.columns}
        renamed = [
            Column(name=f"{column.table}.{column.name}", cells=column.cells) if column.name in taken else column
            for column in second.columns
        ]
        rows = [(*one, *another) for one, another in zip(first.rows, second.rows, strict=True)]
        return Grid(rows=rows, columns=[*first.columns, *renamed])

    def filtered(self, grid: Grid, conditions: Iterable[Condition]) -> list[int]:
        kept = list(range(len(grid.rows)))
        for condition in conditions:
            self.check_time()
            column = grid.column(condition.column)
            if condition.op in _COMPARISONS:
                passes = cache(_comparison(column, condition))
                self._report_unread(column, kept)
            else:
                passes = cache(self._equality(column, condition))
            kept = [at for at in kept if passes(column.cells[at])]
        return kept

    def _equality(self, column: Column, condition: Condition) -> Callable[[str], bool]:
        """With several values, a cell may have any of them, or for != none of them."""
        matching: set[str] = set()
        folded = {cell: fold(cell) for cell in set(column.cells)}
        for value in condition.values:
            self.check_time()
            wanted = fold(value)
            if condition.op == "contains":
                found = {cell for cell, text in folded.items() if wanted in text}
            else:
                found = {cell for cell, text in folded.items() if wanted == text} | _same_value(column, value)
            if not found and value:
                self._caution(f"No {column.name} matches “{value}”. Its values are: {column.listed_values()}.")
            matching |= found
        return lambda cell: (cell in matching) != (condition.op == "!=")

    def groups(self, columns: Sequence[Column], rows: Iterable[int]) -> list[list[int]]:
        """The rows by their values in these columns, whatever the case."""
        self.check_time()
        found = defaultdict(list)
        for at in rows:
            found[tuple(fold(column.cells[at]) for column in columns)].append(at)
        return list(found.values())

    def figure(self, function: str, column: Column | None, rows: Sequence[int]) -> Figure:
        self.check_time()
        if column is None:
            if function != "count":
                raise QueryError(f"`{function}` needs a column.")
            return Figure(text=f"number of rows: {len(rows):,}", order=Decimal(len(rows)), rows=rows)
        filled = [at for at in rows if column.cells[at]]
        if function in ("count", "distinct"):
            count = len(filled) if function == "count" else len({fold(column.cells[at]) for at in filled})
            label = f"rows with a {column.name}" if function == "count" else f"different values of {column.name}"
            return Figure(text=f"number of {label}: {count:,}", order=Decimal(count), rows=filled)
        if column.kind != "number" and (function in ("sum", "avg") or column.kind == "text"):
            raise QueryError(f"{column.name} does not hold numbers. Its values are: {column.listed_values()}.")
        read = [at for at in filled if column.ordered(column.cells[at]) is not None]
        label = f"{_LABELS[function]} of {column.name}"
        if not read:
            return Figure(text=f"{label}: none, as no row has a value", order=None, rows=rows)
        return _per_unit(label, function, column, read)

    def check_figures(self, function: str, column: Column, rows: Sequence[int]) -> None:
        """Cautions about a sum, an average, a minimum or a maximum of these rows, once for all groups."""
        self._report_unread(column, rows)
        if empty := sum(not column.cells[at] for at in rows):
            self._caution(f"Left out, with an empty {column.name}: {counted(empty, 'row')}.")
        amounts = [amount for at in rows if (amount := column.amounts[column.cells[at]])]
        if column.kind == "number" and len({amount.unit for amount in amounts} - {""}) > 1:
            self._caution(f"{column.name} mixes units, which are kept apart and not converted.")
        numbers = [amount.number for amount in amounts]
        if function != "min" and numbers[2:] and numbers[-1] and numbers[-1] == sum(numbers[:-1]):
            self._caution("The last row equals the sum of the others. If it is a total, filter it out.")

    def _report_unread(self, column: Column, rows: Iterable[int]) -> None:
        unread = [cell for at in rows if (cell := column.cells[at]) and column.ordered(cell) is None]
        if unread:
            examples = ", ".join(f"“{clipped(cell, 30)}”" for cell in list(dict.fromkeys(unread))[:MAX_EXAMPLES])
            self._caution(
                f"Left out, as {column.name} is not a {column.kind}: {counted(len(unread), 'row')} ({examples})."
            )

    def _caution(self, text: str) -> None:
        self.cautions[text] = None


_LABELS = {"sum": "sum", "avg": "average", "min": "minimum", "max": "maximum"}


def grid_of(table: Table, name: str) -> Grid:
    cells = zip(*map(values, table.rows), strict=True)
    columns = [Column(name=header, cells=own, table=name) for header, own in zip(table.columns, cells, strict=True)]
    return Grid(rows=[(row,) for row in table.rows], columns=columns)


def _selected(grid: Grid, rows: Sequence[int]) -> Grid:
    columns = [Column(name=c.name, cells=[c.cells[at] for at in rows], table=c.table) for c in grid.columns]
    return Grid(rows=[grid.rows[at] for at in rows], columns=columns)


def _period(value: str) -> str | None:
    return value if re.fullmatch(r"\d{4}", value) else cell_values.iso_date(value)


def _same_value(column: Column, value: str) -> set[str]:
    """The cells that are the same amount in another format, or that lie in this day, month or year."""
    if column.kind == "date" and (period := _period(value)):
        return {cell for cell, day in column.dates.items() if day and day.startswith(period)}
    if column.kind == "number" and (wanted := cell_values.amount(value)):
        return {
            cell
            for cell, amount in column.amounts.items()
            if amount and amount.number == wanted.number and wanted.unit in ("", amount.unit)
        }
    return set()


def _comparison(column: Column, condition: Condition) -> Callable[[str], bool]:
    compare, value = _COMPARISONS[condition.op], condition.values[0] if len(condition.values) == 1 else ""
    if column.kind == "text":
        raise QueryError(
            f"{column.name} cannot be read as numbers or dates, or does not tell days from months. "
            f"Its values are: {column.listed_values()}."
        )
    if column.kind == "date" and (period := _period(value)):
        # Either may be a month, and a day in it then counts as equal to it.
        return lambda cell: bool((day := column.dates[cell]) and compare(day[: len(period)], period[: len(day)]))
    if column.kind == "number" and (limit := cell_values.amount(value)):
        units = {amount.unit for amount in column.amounts.values() if amount} - {""}
        if units and (limit.unit not in units if limit.unit else len(units) > 1):
            raise QueryError(f"Give the value in one of the units of {column.name}: {', '.join(sorted(units))}.")
        return lambda cell: bool(
            (amount := column.amounts[cell])
            and (not limit.unit or amount.unit in ("", limit.unit))
            and compare(amount.number, limit.number)
        )
    raise QueryError(f"Compare {column.name} with one {'date, as YYYY-MM-DD' if column.kind == 'date' else 'number'}.")


def _per_unit(label: str, function: str, column: Column, rows: Sequence[int]) -> Figure:
    """Dollars are never added to euros. A bare number takes the unit of the others, if they have only one."""
    amounts = {at: amount for at in rows if column.kind == "number" and (amount := column.amounts[column.cells[at]])}
    units = {amount.unit for amount in amounts.values()} - {""}
    by_unit = defaultdict(list)
    for at in rows:
        by_unit[amounts[at].unit if len(units) > 1 else "".join(units)].append(at)
    figures = [_figure(function, column, own, unit) for unit, own in sorted(by_unit.items())]
    return Figure(
        text=f"{label}: {' and '.join(figure.text for figure in figures)}",
        order=None if figures[1:] else figures[0].order,
        rows=sorted(at for figure in figures for at in figure.rows),
    )


def _figure(function: str, column: Column, rows: Sequence[int], unit: str) -> Figure:
    read: dict[int, Any] = {at: column.ordered(column.cells[at]) for at in rows}
    if function in ("min", "max"):
        best = min(read.values()) if function == "min" else max(read.values())
        holders = [at for at in rows if read[at] == best]
        return Figure(text=column.cells[holders[0]], order=best, rows=holders)
    total = sum(read.values(), Decimal(0))
    exact = total if function == "sum" else total / len(rows)
    shown = exact if function == "sum" else Decimal(f"{exact:.2f}" if abs(exact) >= 1 else f"{exact:.4g}")
    return Figure(text=f"{Amount(shown, unit)}{'' if shown == exact else ' (rounded)'}", order=exact, rows=rows)
