"""Prints a list of changes."""

from collections.abc import Iterator
from itertools import groupby

from schema.api.changes import PageChange, PeriodChanges, StatementEdit
from text.plurals import counted


def lines(found: PeriodChanges) -> Iterator[str]:
    for change in found.changes:
        yield from _page(change)
        yield ""
    if not (found.changes or found.next_cursor):
        yield f"No changes were found from {found.since} to {found.until}."
    if found.imported:
        yield f"{counted(found.imported, 'document')} came with a first import, which is not listed as a change."
    if found.next_cursor:
        yield f"There is more. Run this again with --cursor {found.next_cursor}"


def _page(change: PageChange) -> Iterator[str]:
    name = change.title or counted(change.count, "deleted document")
    place = "/".join(filter(None, [change.team, change.slug]))
    leads = "now leads to " if change.change == "gone" and change.slug else ""
    yield f"{change.date}  {change.change.capitalize()}: {name} ({leads}{place})"
    if change.former_title:
        yield f"  It was called {change.former_title}."
    for heading, edits in groupby(change.edits, _heading):
        yield from [f"  {heading}"] if heading else []
        yield from (line for edit in edits for line in _statements(edit))
    if change.more_edits:
        yield f"  And {counted(change.more_edits, 'smaller edit')}."
    if not change.compared:
        yield "  Its earlier text is not open to you, or is too long to compare."


def _heading(edit: StatementEdit) -> str:
    source = edit.citations[0].source
    place = ", ".join(filter(None, [source.title, source.author])) if source.kind == "message" else edit.section
    values = "; ".join(f"{value.old} → {value.new}" for value in edit.values)
    return ": ".join(filter(None, [place, values]))


def _statements(edit: StatementEdit) -> Iterator[str]:
    for sign, text in (("-", edit.old), ("+", edit.new)):
        if text:
            yield f"    {sign} {' '.join(text.split())}"
