"""Finds everything in a text that is written like a name, wherever it stands, so that its page can be linked."""

import re
from functools import lru_cache

from text.naming.key_phrases import is_ordinary
from text.word_lists import FUNCTION_WORDS
from text.words import URL, key_of

MAX_WORDS, MAX_LOWER_CASE_WORDS = 5, 2
_WORD = r"[^\W_]+(?:[.&-][^\W_]+)*"
_RUN = re.compile(rf"(?<![\w@#./-]){_WORD}(?: {_WORD})*")


@lru_cache(maxsize=16384)
def keys(text: str) -> frozenset[str]:
    """Each run of words with capitals and its parts and, within a sentence, a title such as "the Leave policy"."""
    found: set[str] = set()
    for run in _RUN.findall(URL.sub(",", text)):
        said = run.split()
        for start in (at for at, word in enumerate(said) if _is_capital(word)):
            spare = MAX_LOWER_CASE_WORDS if start and not said[start][1:2].isupper() else 0
            for end, word in enumerate(said[start : start + MAX_WORDS], start + 1):
                if (spare := spare - (not _is_capital(word))) < 0:
                    break
                # One everyday word may mean anything.
                if word.lower() not in FUNCTION_WORDS and (end - start > 1 or not is_ordinary(word)):
                    found.add(key_of(" ".join(said[start:end])))
    return frozenset(found)


def _is_capital(word: str) -> bool:
    return word != word.lower() and word.lower() not in FUNCTION_WORDS
