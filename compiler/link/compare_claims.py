"""The extractive reconcile step: whether two statements say the same, or disagree."""

import re
from dataclasses import dataclass
from functools import lru_cache

from schema.derived import Claim, Mention, Weight
from text.word_lists import ARTICLES, DETERMINERS, FUNCTION_WORDS, NEGATIONS, NUMBER_WORDS
from text.words import URL, commonness, fold, stem, terms, words

_PREAMBLE = re.compile(
    r"^(?:(?:just |a |quick |friendly )*"
    r"(?:reminder|fyi|psa|note|heads[ -]up|remember|again|btw|correction|update)\b(?: that)?\W+)+"
)
_FIGURE = re.compile(r"(?<![\w.])([$€£]?) ?(\d+(?:[.,:]\d+)*)(?:st|nd|rd|th)?[ -]?(%|[a-z]+)?")


@dataclass(frozen=True, kw_only=True)
class _Reading:
    content: frozenset[str]
    figures: frozenset[tuple[str, str]]  # unit and value
    negated: bool


@lru_cache(maxsize=65536)
def wording(text: str) -> tuple[str, ...]:
    """Equal for statements that differ only in case, punctuation, articles or a preamble."""
    tokens = re.findall(r"-?\d+(?:[.,:]\d+)*|[^\W\d_]+|[$€£%<>≤≥+]", _PREAMBLE.sub("", fold(text)))
    return tuple(token for token in tokens if token not in ARTICLES)


@lru_cache(maxsize=65536)
def echo_key(text: str) -> str:
    """Shared by statements that open alike, so that repeats and disputes meet whatever their pages."""
    return "=" + " ".join(terms(_PREAMBLE.sub("", fold(text)))[:2])


def is_echo(key: str) -> bool:
    return key.startswith("=")


def echoes(text: str) -> list[Mention]:
    """None for "Requests must be approved in 5 days": an everyday word as subject takes its scope from its document."""
    opening = [word for word in words(_PREAMBLE.sub("", fold(text))) if word not in DETERMINERS][:2]
    if any(word in FUNCTION_WORDS for word in opening) and commonness(opening[0].removesuffix("s")) >= 4:
        return []
    return [Mention(key=echo_key(text), name="", weight=Weight.NEARBY, named=False)]


def disagree(one: Claim, other: Claim) -> bool:
    return conflict(one.text, other.text) and not one.is_reconciled(other)


def restates(new: str, old: str) -> bool:
    """Whether `new` says `old` again with another figure or a negation, and of no other subject or case."""
    return conflict(new, old) and echo_key(new) == echo_key(old) and _read(new).content <= _read(old).content


def conflict(one: str, other: str) -> bool:
    """True for nearly the same words with another figure, or with one of them negated."""
    a, b = _read(one), _read(other)
    common = len(a.content & b.content)
    smaller, larger = sorted((len(a.content), len(b.content)))
    if common < 3 or common < 0.8 * smaller or common < 0.4 * larger:
        return False
    if a.negated != b.negated:
        return a.content == b.content and a.figures == b.figures
    only_a, only_b = a.figures - b.figures, b.figures - a.figures
    # With two figures apart, the second is likely the scope: another year, another grade.
    return len(only_a) == len(only_b) == 1 and next(iter(only_a))[0] == next(iter(only_b))[0]


@lru_cache(maxsize=65536)
def _read(text: str) -> _Reading:
    plain = _PREAMBLE.sub("", fold(URL.sub("", text)))
    plain = re.sub(r"[a-z]+", lambda match: NUMBER_WORDS.get(match[0], match[0]), plain)
    found = words(plain)
    return _Reading(
        content=frozenset(stem(word) for word in found if word not in FUNCTION_WORDS and not word[0].isdigit()),
        figures=frozenset(
            (currency or ("" if unit in FUNCTION_WORDS else stem(unit)), re.sub(r",|\.0+$", "", number))
            for currency, number, unit in _FIGURE.findall(plain)
        ),
        negated=any(word in NEGATIONS for word in found),
    )
