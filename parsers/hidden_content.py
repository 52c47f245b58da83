"""Counts the content that a file's author hid. Parsers leave it out, and report the counts to admins."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from schema.documents import Document


@dataclass
class HiddenContent:
    """Counts of hidden rows, columns and other parts. Only parts that hold text are counted."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    others: Counter[str] = field(default_factory=Counter)  # by a plural noun, as "shapes"

    def notes(self, place: str) -> list[str]:
        counts = {"columns": len(self.columns), "rows": len(self.rows), **self.others}
        return [f"hidden {noun} {place}: {count:,}" for noun, count in counts.items() if count]


def with_hidden_notes(document: Document, notes: Iterable[str]) -> Document:
    """Returns the document with these notes about its hidden parts added to its omissions."""
    listed = tuple(notes)
    return replace(document, omissions=(*listed, *document.omissions), has_hidden=True) if listed else document
