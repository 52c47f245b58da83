"""The plain form of a text, which every comparison reads."""

import re
import unicodedata

from text.word_lists import FUNCTION_WORDS
from text.words import stem, words

# Stands where an earlier reader took something out, so that a later one does not read it again.
BLANK = "\ue000"

_MARKS = str.maketrans("’‘ʼ“”–‑‐−⁄`*", "'''\"\"----/  ")
_CLAUSE_END = re.compile(r"[;!?\n]|[.,:](?=\s)|\b(?:and|but|while|whereas)\b")


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


def rows(text: str) -> list[str]:
    return [row.strip() for row in text.split("|")]


def plain(text: str) -> str:
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text.encode(errors="replace").decode())
    text = unicodedata.normalize("NFKC", text).translate(_MARKS)
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
        text = re.sub(r"[\u00ad\u200b-\u200f\ufeff]", "", text)
    text = re.sub(r"\b([Bb]i)-(?=weekly)", r"\1", text)
    return re.sub(r"[^\S\n]+", " ", text).strip()


def blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: BLANK * len(match[0]), text)


def content(text: str) -> list[str]:
    """The stems of the words that say what a text is about."""
    return [stem(word[:60]) for word in words(text) if word not in FUNCTION_WORDS and not word[0].isdigit()]


def before(text: str, at: int, reach: int = 120) -> str:
    """The clause up to a place, in lower case."""
    return _CLAUSE_END.split(text[max(0, at - reach) : at].lower())[-1]


def after(text: str, at: int, reach: int = 120) -> str:
    """The clause from a place on, in lower case."""
    return _CLAUSE_END.split(text[at : at + reach].lower(), maxsplit=1)[0]
