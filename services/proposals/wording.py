"""Chooses the words in which a group of questions is shown, so that they hold nothing that only one person typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from services.proposals import likeness
from services.proposals.grouping import Variant
from text.words import commonness, terms, words

GAP = "…"
MIN_TYPISTS = 2
# Words at least this frequent, such as "get", "need" and "long", tell nothing about whoever typed them.
EVERYDAY = 5.75
_CLAUSE_END = re.compile(r"(?<=[.?!,;:])\s+")


def shared_wording(group: Sequence[Variant], viewer: str) -> str | None:
    """The question with the fewest gaps, or None if no question has anything to show.

    The viewer's own words do not count, or they could type a guess to see whether someone else typed it too.
    """
    typed: dict[str, set[str]] = defaultdict(set)
    for variant in group:
        for person in variant.people - {viewer}:
            typed[person] |= variant.signature.words
    typists = Counter(word for vocabulary in typed.values() for word in vocabulary)
    shared = {word for word, count in typists.items() if count >= MIN_TYPISTS}
    # The most central variant comes first, and wins a tie.
    texts = dict.fromkeys(asked.text for variant in group for asked in variant.asked if asked.stands_alone)
    shown = filter(None, (_masked(text, shared) for text in texts))
    return min(shown, key=lambda text: _flaws(text, shared), default=None)


def _flaws(text: str, shared: set[str]) -> tuple[int, int, bool, int]:
    """The worst first. A question that ends in its mark was usually typed with more care."""
    return text.count(GAP), len(set(terms(text)) - shared), not text.endswith("?"), len(likeness.stems(text) - shared)


def _masked(text: str, shared: set[str]) -> str:
    """Drops the clauses that have no shared term, and leaves a gap for the other words that are not shared."""
    # Emoji and invisible characters are no words, but can say as much.
    plain = "".join(" " if unicodedata.category(sign) in ("So", "Sk", "Cc", "Cf") else sign for sign in text)
    clauses = (clause for clause in _CLAUSE_END.split(plain.replace(GAP, " ")) if shared.intersection(terms(clause)))
    tokens = [token for clause in clauses for token in clause.split() if words(token) or len(token) == 1]
    runs = groupby(tokens, key=lambda token: all(_is_harmless(word, shared) for word in words(token)))
    masked = " ".join(" ".join(run) if is_shown else GAP for is_shown, run in runs).rstrip(",;:")
    return masked[:1].upper() + masked[1:] if masked.partition(" ")[0].islower() else masked


def _is_harmless(word: str, shared: set[str]) -> bool:
    return shared.issuperset(terms(word)) or (word.isalpha() and commonness(word) >= EVERYDAY)
