"""Finds the tables of a document among its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from answers.retrieve.source_text import SourceText
from compiler.verify.evidence import EvidenceEntry


@dataclass(frozen=True, kw_only=True)
class Table:
    number: int  # in its document, from 1
    columns: Sequence[str]
    rows: Sequence[EvidenceEntry]
    size: int  # its rows, with any that were not loaded


def tables_of(text: SourceText) -> list[Table]:
    """A table goes on for as long as its columns and its heading stay the same, across page breaks and notes."""
    runs: list[list[EvidenceEntry]] = []
    for row in text.rows:
        if runs and (runs[-1][0].place, _headers(runs[-1][0])) == (row.place, _headers(row)):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [
        Table(
            number=number,
            columns=_columns(rows[0]),
            rows=rows,
            size=sum(1 + text.omitted_rows[row.quotes[0].start] for row in rows),
        )
        for number, rows in enumerate(runs, 1)
    ]


def values(row: EvidenceEntry) -> list[str]:
    return [row.text[cell.start : cell.end] for cell in row.cells]


def _headers(row: EvidenceEntry) -> list[str]:
    return [cell.header for cell in row.cells]


def _columns(row: EvidenceEntry) -> list[str]:
    """Gives a name of its own to a column that has none, or shares one."""
    names: list[str] = []
    for number, header in enumerate(_headers(row), 1):
        name = header.rstrip(": ")
        names.append(name if name and name not in names else f"{name or 'column'} {number}")
    return names
