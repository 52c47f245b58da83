"""Decides, without a model, whether two claims are duplicates or conflict."""

import re
from dataclasses import dataclass
from functools import lru_cache

from schema.derived import Claim, Mention, MentionWeight
from text import list_labels
from text.word_lists import ARTICLES, DETERMINERS, FUNCTION_WORDS, NEGATIONS, NUMBER_WORDS
from text.words import SIGN, SIGNS, URL, commonness, fold, stem, terms, words

_PREAMBLE = re.compile(
    r"^(?:(?:just |a |quick |friendly )*"
    r"(?:reminder|fyi|psa|note|heads[ -]up|remember|again|btw|correction|update)\b(?: that)?\W+)+"
)
_FIGURE = re.compile(r"(?<![\w.])([$€£]?) ?(\d+(?:[.,:]\d+)*)(?:st|nd|rd|th)?[ -]?(%|[a-z]+)?")


@dataclass(frozen=True, kw_only=True)
class _Gist:
    content: frozenset[str]
    figures: frozenset[tuple[str, str]]  # unit and value
    negated: bool


@lru_cache(maxsize=65536)
def wording(text: str) -> tuple[str, ...]:
    """Equal for statements that differ only in case, punctuation, articles or a preamble."""
    tokens = re.findall(r"-?\d+(?:[.,:]\d+)*|[^\W\d_]+|[$€£%<>≤≥+]", _bare(text))
    return tuple(token for token in tokens if token not in ARTICLES)


@lru_cache(maxsize=65536)
def duplicate_key(text: str) -> str:
    """A key for statements that open with the same terms. It finds duplicates and conflicts across pages."""
    return "=" + " ".join(terms(_bare(list_labels.without(text)))[:2])


def is_duplicate_key(key: str) -> bool:
    return key.startswith("=")


def duplicate_mentions(text: str) -> list[Mention]:
    """The duplicate key as a mention. "Requests must be approved in 5 days" gets none: its subject is too general."""
    opening = [word for word in words(_bare(list_labels.without(text))) if word not in DETERMINERS][:2]
    if any(word in FUNCTION_WORDS for word in opening) and commonness(opening[0].removesuffix("s")) >= 4:
        return []
    return [Mention(key=duplicate_key(text), name="", weight=MentionWeight.NEARBY, named=False)]


def disagree(claim: Claim, other: Claim) -> bool:
    """Whether two claims conflict, and no reviewer has found that both hold."""
    return conflict(claim.text, other.text) and not claim.is_reconciled(other)


def restates(new: str, old: str) -> bool:
    """Whether `new` says `old` again with another figure or a negation, and of no other subject or case."""
    return conflict(new, old) and duplicate_key(new) == duplicate_key(old) and _gist(new).content <= _gist(old).content


def conflict(text: str, other: str) -> bool:
    """True for nearly the same words with another figure, or with one of them negated."""
    a, b = _gist(text), _gist(other)
    common = len(a.content & b.content)
    smaller, larger = sorted((len(a.content), len(b.content)))
    if common < 3 or common < 0.8 * smaller or common < 0.4 * larger:
        return False
    if a.negated != b.negated:
        return a.content == b.content and a.figures == b.figures
    only_a, only_b = a.figures - b.figures, b.figures - a.figures
    # With two figures apart, the second is likely the scope: another year, another grade.
    return len(only_a) == len(only_b) == 1 and next(iter(only_a))[0] == next(iter(only_b))[0]


def _bare(text: str) -> str:
    """In lower case, without a preamble, and with ticks as words."""
    text = SIGN.sub(lambda sign: f" {SIGNS[sign[0]]} ", text).strip()
    return _PREAMBLE.sub("", fold(text))


@lru_cache(maxsize=65536)
def _gist(text: str) -> _Gist:
    plain = _bare(URL.sub("", list_labels.without(text)))  # a clause's number is no figure
    plain = re.sub(r"[a-z]+", lambda match: NUMBER_WORDS.get(match[0], match[0]), plain)
    found = words(plain)
    return _Gist(
        content=frozenset(stem(word) for word in found if word not in FUNCTION_WORDS and not word[0].isdigit()),
        figures=frozenset(
            (currency or ("" if unit in FUNCTION_WORDS else stem(unit)), re.sub(r",|\.0+$", "", number))
            for currency, number, unit in _FIGURE.findall(plain)
        ),
        negated=any(word in NEGATIONS for word in found),
    )
