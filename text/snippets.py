"""Chooses the part of a passage to show where there is no room for all of it."""

from text.sentences import sentences
from text.words import terms


def from_best_match(text: str, query: str, room: int) -> str:
    """The text from the sentence with the most words of the query, or all of it if that sentence is shown anyway."""
    wanted, spans, offset = set(terms(query)), [], 0
    for line in text.splitlines(keepends=True):
        spans += [(offset + start, offset + end) for start, end in sentences(line)]
        offset += len(line)
    start, end = max(spans, key=lambda span: len(wanted.intersection(terms(text[slice(*span)]))), default=(0, 0))
    return text if end <= room or not start else f"…{text[start:]}"
