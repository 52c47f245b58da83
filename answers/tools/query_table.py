"""The `query_table` tool: the rows of a table that pass a filter, or figures that code works out from them."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader, SourceText
from answers.retrieve.tables.columns import Column, Grid, QueryError
from answers.retrieve.tables.find_tables import Table, tables_of
from answers.retrieve.tables.query import Aggregate, Condition, Figure, Join, TableQuery, grid_of
from answers.tools import handles, results
from answers.tools.results import MAX_QUOTED_ROWS, TIMEOUT_SECONDS
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from compiler.verify.evidence import EvidenceEntry
from inference.llm.tokens import cut
from schema.api.responses import Name, OptionalName
from schema.errors import NotFoundError, UsageError
from text.plurals import counted
from text.words import clipped

MAX_CLAUSES = 20
T = TypeVar("T")


class QueryTableArguments(BaseModel):
    table: Name = Field(description="its handle")
    join: Join | None = None
    where: list[Condition] = []
    group_by: list[Name] = []
    compute: list[Aggregate] = []
    sort: OptionalName = Field(default=None, description="groups sort by the first figure")
    descending: bool = Field(default=True, description="true by default")
    limit: Skip | None = None
    skip: Skip = 0


@dataclass(frozen=True, kw_only=True)
class _OpenTable:
    text: SourceText
    table: Table
    handle: str

    @property
    def grid(self) -> Grid:
        return grid_of(self.table, PurePosixPath(self.text.source.path).stem)


@dataclass(frozen=True, kw_only=True)
class _Group:
    label: str
    rows: Sequence[int]
    figures: Sequence[Figure]


def run(context: RequestContext, arguments: QueryTableArguments, max_tokens: int) -> ToolResult:
    if max(len(arguments.where), len(arguments.group_by), len(arguments.compute)) > MAX_CLAUSES:
        raise UsageError(f"Give at most {MAX_CLAUSES} conditions, groupings and figures.")
    query = TableQuery(deadline=time.monotonic() + TIMEOUT_SECONDS)
    read: set[int] = set()
    with results.reading(context) as (wiki, loader):
        try:
            names = [arguments.table, *([arguments.join.table] if arguments.join else [])]
            opened = [_open(loader, name.strip(), read) for name in names]
            entries, notes = _entries(query, opened, arguments, max_tokens)
        except QueryError as error:
            # Not raised, because it names columns and values, and a result records where those come from.
            message = cut(str(error), max_tokens - results.CLOSING_NOTE)
            return ToolResult(notes=[message if message == str(error) else f"{message}…"], parsed_texts=frozenset(read))
        excerpt = Excerpt(handle=opened[0].handle, entries=entries)
        result = results.part(wiki, [excerpt], max_tokens, arguments.skip, notes)
    return replace(result, parsed_texts=result.parsed_texts | read)


def _open(loader: SourceLoader, handle: str, read: set[int]) -> _OpenTable:
    """Adds the document to `read`."""
    number = None
    try:
        text = handles.resolve_to_copy(loader, handle)
    except NotFoundError:
        if not (numbered := re.fullmatch(r"(.+)#(\d{1,6})", handle)):
            raise
        text, number = handles.resolve_to_copy(loader, numbered[1]), int(numbered[2])
    read |= text.parsed_texts
    tables = tables_of(text)
    chosen = [table for table in tables if number in (None, table.number)]
    if len(chosen) != 1:
        listed = "; ".join(f"{table.rows[0].place}: {results.described(text, table, len(tables))}" for table in tables)
        raise QueryError(f"Name one of its tables. {listed}" if tables else "It has no table. Use `open` to read it.")
    return _OpenTable(text=text, table=chosen[0], handle=handles.of_table(text.source, chosen[0], len(tables)))


def _entries(
    query: TableQuery, opened: Sequence[_OpenTable], arguments: QueryTableArguments, max_tokens: int
) -> tuple[list[EvidenceEntry], list[str]]:
    """First a result for all the rows that match, and then one for each group, or the rows themselves."""
    # No more than this could fit, so the others need not be worded.
    most = min(arguments.limit or sys.maxsize, arguments.skip + max_tokens // results.ENTRY_OVERHEAD)
    grid = opened[0].grid
    query.check_time()
    if arguments.join:
        grid = query.joined(grid, opened[1].grid, arguments.join)
    rows = query.filtered(grid, arguments.where)
    asked = arguments.compute or [Aggregate(function="count")]
    wanted = [
        (figure.function, grid.column(figure.column) if figure.column not in (None, "*") else None) for figure in asked
    ]
    keys = [grid.column(name) for name in arguments.group_by]
    sort = _sort_column(grid, arguments, keys)

    def group(label: str, own: Sequence[int]) -> _Group:
        return _Group(
            label=label, rows=own, figures=[query.figure(function, column, own) for function, column in wanted]
        )

    whole = group("", rows)
    for function, column in wanted:
        if column and function not in ("count", "distinct"):
            query.check_figures(function, column, rows)
    groups = [group(_label(keys, own[0]), own) for own in query.groups(keys, rows)] if keys else []
    writer = _Writer(opened=opened, grid=grid, arguments=arguments, cautions=list(query.cautions))
    if keys:
        groups = _sorted(
            groups, lambda own: sort.ordered(sort.cells[own.rows[0]]) if sort else own.figures[0].order, arguments
        )
        total = writer.total(whole, f"; {counted(len(groups), 'group')} by {', '.join(key.name for key in keys)}")
        ranks = {} if sort else _ranks(groups, descending=arguments.descending)
        shown = [writer.result(own, ranks.get(own.figures[0].order, "")) for own in groups[:most]]
        query.check_time()
        return [total, *shown], _beyond_limit(len(groups), arguments, "group")
    if arguments.compute:
        return [writer.total(whole)], []
    rows = _sorted(rows, lambda at: sort.ordered(sort.cells[at]), arguments) if sort else rows
    listed = [entry for at in rows[:most] for entry in writer.row(at)]
    query.check_time()
    order = f"; listed by {sort.name}, {'highest' if arguments.descending else 'lowest'} first" if sort else ""
    notes = _beyond_limit(len(rows), arguments, "row")
    if sort and notes and len({sort.ordered(sort.cells[at]) for at in rows[(arguments.limit or 1) - 1 :][:2]}) == 1:
        notes.append("The next row ties with the last one shown.")
    return [writer.total(whole, order), *listed], notes


def _sort_column(grid: Grid, arguments: QueryTableArguments, keys: Sequence[Column]) -> Column | None:
    """For groups, any name but that of a grouping column is taken to mean the figure."""
    if not arguments.sort:
        return None
    if not keys:
        return None if arguments.compute else grid.column(arguments.sort)
    names = zip(arguments.group_by, keys, strict=True)
    return next((key for name, key in names if arguments.sort in (name, key.name, name.partition(":")[0])), None)


def _sorted(items: Sequence[T], key: Callable[[T], Any], arguments: QueryTableArguments) -> list[T]:
    """Those without a value come last, in either direction."""
    valued = sorted((item for item in items if key(item) is not None), key=key, reverse=arguments.descending)
    return [*valued, *(item for item in items if key(item) is None)]


def _ranks(groups: Sequence[_Group], *, descending: bool) -> dict[object, str]:
    """Each figure's rank in words, so that "the most" can be checked against one group, and a tie is seen."""
    ranks: dict[object, str] = {}
    position = 1
    for figure, count in Counter(group.figures[0].order for group in groups).items():
        if figure is not None:
            tie = f", tied with {counted(count - 1, 'other')}" if count > 1 else ""
            ranks[figure] = f" Rank {position} of {len(groups):,} from the {'top' if descending else 'bottom'}{tie}."
        position += count
    return ranks


def _label(keys: Sequence[Column], row: int) -> str:
    return ", ".join(f"{key.name} = {clipped(key.cells[row], 200) or '(empty)'}" for key in keys)


def _beyond_limit(count: int, arguments: QueryTableArguments, noun: str) -> list[str]:
    rest = count - (arguments.limit or count)
    return [f"`limit` left out {counted(rest, noun)}."] if rest > 0 else []


@dataclass(frozen=True, kw_only=True)
class _Writer:
    """Words the results. Each says what it covers, since an answer may cite it alone."""

    opened: Sequence[_OpenTable]
    grid: Grid
    arguments: QueryTableArguments
    cautions: Sequence[str]

    def total(self, group: _Group, more: str = "") -> EvidenceEntry:
        result = self.result(group)
        return replace(result, text=result.text + more, working=" ".join([result.working, *self.cautions]))

    def result(self, group: _Group, rank: str = "") -> EvidenceEntry:
        scope = " and ".join(filter(None, [*map(_condition, self.arguments.where), group.label]))
        behind = sorted({at for figure in group.figures for at in figure.rows}) or group.rows
        quotes = list(
            dict.fromkeys(row.quotes[0] for at in behind[: 5 * MAX_QUOTED_ROWS] for row in self.grid.rows[at])
        )
        working = f"{len(group.rows):,} of {counted(len(self.grid.rows), 'row')} of {self._source}"
        working += f", where {scope}." if scope else "."
        if not quotes:
            working += " The first row is cited only to show the table."
        elif quotes[MAX_QUOTED_ROWS:]:
            working += f" The first {MAX_QUOTED_ROWS} are cited."
        if group.label:
            working += "".join(
                f" In all groups: {caution}" for caution in self.cautions if caution.startswith("Left out")
            )
        figures = "; ".join(figure.text for figure in group.figures)
        unmatched = f" without a match in {self.opened[1].handle}" if self._is_unmatched else ""
        label = group.label or f"{'Rows' if scope else 'All rows'}{unmatched}{scope and f' where {scope}'}"
        return EvidenceEntry(
            kind="result",
            text=f"{label}: {figures}",
            quotes=tuple(quotes[:MAX_QUOTED_ROWS]) or self.opened[0].table.rows[0].quotes,
            place=self._place,
            working=working + rank,
        )

    def row(self, at: int) -> Iterator[EvidenceEntry]:
        """A joined row is a result, since no source has those words together."""
        first, *others = self.grid.rows[at]
        if others:
            text = " | ".join(clipped(row.text, 1000) for row in (first, *others))
            quotes = tuple(row.quotes[0] for row in (first, *others))
            yield EvidenceEntry(kind="result", text=text, quotes=quotes, place=self._place, working="Two joined rows.")
        else:
            source = self.opened[0].text
            yield from (source.entries[position] for position in source.positions(first.quotes))

    @property
    def _is_unmatched(self) -> bool:
        return bool(self.arguments.join and self.arguments.join.unmatched)

    @property
    def _place(self) -> str:
        return " and ".join(table.table.rows[0].place for table in self.opened[: 1 if self._is_unmatched else None])

    @property
    def _source(self) -> str:
        join, first = self.arguments.join, self.opened[0].handle
        if not join:
            return first
        return (
            f"{first} {'without a match in' if join.unmatched else 'joined with'} {self.opened[1].handle} on {join.on}"
        )


def _condition(condition: Condition) -> str:
    values = ", ".join(value or "(empty)" for value in condition.values)
    return f"{condition.column} {condition.op} {clipped(values, 300)}"


TOOL = Tool(
    name="query_table",
    description="Filter, join, group, count or add up all rows of a table. Without `compute` it gives the rows. "
    "A column may also be `a * b` (+ - * /), `date:month` or `date:year`. A date value may be a month or a year.",
    arguments=QueryTableArguments,
    run=results.guarded(run),
    progress="Querying a table",
)
