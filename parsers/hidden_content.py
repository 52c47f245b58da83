"""Counts what a file's author hid. It is left out, and admins are told so."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from schema.documents import Document


@dataclass
class Hidden:
    """Only what holds any text counts."""

    rows: set[int] = field(default_factory=set)
    columns: set[int] = field(default_factory=set)
    others: Counter[str] = field(default_factory=Counter)  # by a plural noun, as "shapes"

    def notes(self, place: str) -> list[str]:
        counts = {"columns": len(self.columns), "rows": len(self.rows), **self.others}
        return [f"hidden {noun} {place}: {count:,}" for noun, count in counts.items() if count]


def noted(document: Document, notes: Iterable[str]) -> Document:
    """With these notes on its hidden parts."""
    listed = tuple(notes)
    return replace(document, omissions=(*listed, *document.omissions), has_hidden=True) if listed else document
