"""Mends a query's typing errors, towards words that its reader's own sources use."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

from store.search.ranking import PassageRanker
from text.words import commonness, stem

# On the Zipf scale: words as common as this are taken as meant, and a mended word is so much more common.
MEANT, LIKELIER = 3.0, 1.5
# Words tried in one query, and the letters that a real word needs before it may be a slip for another.
MAX_WORDS, SHORTEST = 4, 6
# Not a name inside a sentence, and no part of an address or a code.
_WORD = re.compile(r"(?:^[A-Za-z]|(?<![\w@./#'’-])[a-z])[a-z]{3,19}(?![\w@/'’-]|\.\w)")


def mended(finder: PassageRanker, text: str) -> str:
    rare = list(dict.fromkeys(word.lower() for word in _WORD.findall(text) if commonness(word) < MEANT))
    mends = {word: _meant(finder, word) for word in rare[:MAX_WORDS] if not finder.used([stem(word)])}
    return _WORD.sub(lambda match: mends.get(match[0].lower()) or match[0], text)


def _meant(finder: PassageRanker, word: str) -> str | None:
    if commonness(word) and len(word) < SHORTEST:
        return None
    least = commonness(word) + LIKELIER if commonness(word) else 0
    near = [each for each in set(_one_edit_from(word)) if commonness(each) >= least]
    used = finder.used([*map(stem, near)])
    return max((each for each in near if stem(each) in used), key=lambda each: (commonness(each), each), default=None)


def _one_edit_from(word: str) -> Iterator[str]:
    """Slips seldom hit the first letter."""
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        yield from (head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:]))
