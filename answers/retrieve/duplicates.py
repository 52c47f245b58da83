"""Tells whether one excerpt repeats another, so that a copy need not be shown twice."""

import re
from collections.abc import Sequence
from datetime import date

from compiler.link.conflicts_and_duplicates import wording
from compiler.verify.evidence import EvidenceEntry

# A document's excerpt is a near-copy of another if at least this share of its entries are the same.
MIN_SHARED = 0.7


def differences(entries: Sequence[EvidenceEntry], shown: Sequence[EvidenceEntry]) -> list[int] | None:
    """For a near-copy of `shown`, the indexes of the entries that differ by any word or figure. Otherwise None."""
    source, other = entries[0].quotes[0].source, shown[0].quotes[0].source
    # The later or the current one is what an answer should cite, so it is never the one left out.
    if (source.dated or date.min) > (other.dated or date.min) or (other.outdated and not source.outdated):
        return None
    known = set(map(_key, shown))
    different = [at for at, entry in enumerate(entries) if _key(entry) not in known]
    allowed = 0 if source.kind == "message" else (1 - MIN_SHARED) * len(entries)
    return different if len(different) <= allowed else None


def _key(entry: EvidenceEntry) -> tuple[object, ...]:
    """The same clause in the contracts of 2026 and 2027 is not a copy, nor is the same word from another speaker."""
    source = entry.quotes[0].source
    speaker = source.author if source.kind == "message" else None
    headings = entry.place.removeprefix(source.title)
    return (
        wording(entry.text),
        speaker,
        headings,
        *re.findall(r"\d+", source.title),
        *(link.url for link in entry.links),
    )
