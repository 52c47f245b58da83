"""Arithmetic on stretches of a text, each given by its start and its end."""

from collections.abc import Iterable

from text.sentences import Span


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap joined."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(end, found[-1][1])
        else:
            found.append((start, end))
    return found


def within(spans: Iterable[Span], start: int, end: int) -> list[Span]:
    return [(max(a, start), min(b, end)) for a, b in spans if a < end and b > start]


def without(spans: Iterable[Span], removed: Iterable[Span]) -> list[Span]:
    found, gaps = [], merged(removed)
    for start, end in spans:
        for a, b in [*within(gaps, start, end), (end, end)]:
            found += [(start, a)] if start < a else []
            start = b
    return found
