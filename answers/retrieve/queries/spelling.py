"""Corrects typos of one character in a query, to words that occur in the reader's own sources."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from store.search.ranking import PassageRanker
from text.words import commonness, stem

# On the Zipf scale. A word this common is never corrected, and a correction must be this much more common.
COMMON_WORD, MIN_GAIN = 3.0, 1.5
# How many words of a query are tried, and how long a real word must be before it can be taken for a typo.
MAX_WORDS, MIN_LENGTH = 4, 6
# Skips capitalised names inside a sentence, and parts of addresses and codes.
_WORD = re.compile(r"(?:^[A-Za-z]|(?<![\w@./#'’-])[a-z])[a-z]{3,19}(?![\w@/'’-]|\.\w)")


def corrected(ranker: PassageRanker, text: str) -> str:
    rare = list(dict.fromkeys(word.lower() for word in _WORD.findall(text) if commonness(word) < COMMON_WORD))
    corrections = {word: _best_correction(ranker, word) for word in rare[:MAX_WORDS] if not ranker.used([stem(word)])}
    return _WORD.sub(lambda match: corrections.get(match[0].lower()) or match[0], text)


def _best_correction(ranker: PassageRanker, word: str) -> str | None:
    """The most common word that is one edit away and occurs in the reader's sources."""
    if commonness(word) and len(word) < MIN_LENGTH:
        return None
    least = commonness(word) + MIN_GAIN if commonness(word) else 0
    near = [candidate for candidate in set(_one_edit_from(word)) if commonness(candidate) >= least]
    used = ranker.used([*map(stem, near)])
    return max(
        (candidate for candidate in near if stem(candidate) in used),
        key=lambda candidate: (commonness(candidate), candidate),
        default=None,
    )


def _one_edit_from(word: str) -> Iterator[str]:
    """Leaves the first letter alone, since typos are rare there."""
    for at in range(1, len(word) + 1):
        start, end = word[:at], word[at:]
        yield start + end[1:]
        yield start + end[1:2] + end[:1] + end[2:]
        yield from (start + letter + rest for letter in ascii_lowercase for rest in (end, end[1:]))
