"""The folded words for months, weekdays, lengths of time and numbers in many languages, from Unicode's CLDR."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

from babel import Locale
from unicode_rbnf import FormatPurpose, RbnfEngine

from text.word_lists import FUNCTION_WORDS
from text.words import fold

LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "no", "fi", "pl", "cs", "hu", "ro", "tr", "el", "ru", "uk"),
    *("ar", "he", "hi", "id", "vi", "th", "ja", "ko", "zh"),
)
# Common in business writing, but not in CLDR.
_INFORMAL_SCALES = {"bn": 10**9, "mm": 10**6, "mn": 10**6, "grand": 1000, "lakh": 10**5, "crore": 10**7, "dozen": 12}
Meanings = Mapping[str, set[int]]


@cache
def months(width: str, languages: tuple[str, ...] = LANGUAGES) -> Meanings:
    """The names of the months, "wide" or "abbreviated". One name can mean different months in two languages."""
    found = defaultdict(set)
    for language in languages:
        for context in ("format", "stand-alone"):
            for number, name in Locale(language).months[context][width].items():
                if not any(map(str.isdigit, name)):
                    found[_normal(name)].add(number)
    return dict(found)


@cache
def weekdays() -> Meanings:
    """Monday is 0."""
    found = defaultdict(set, {"tues": {1}, "thur": {3}, "thurs": {3}, "weekend": {5, 6}})
    for language in LANGUAGES:
        for width in ("wide", "abbreviated") if language == "en" else ("wide",):
            for number, name in Locale(language).days["format"][width].items():
                found[_normal(name).removesuffix("-feira")].add(number)
    return dict(found)


@cache
def time_units() -> Meanings:
    """The words for a day and for longer units, with their length in days."""
    found = defaultdict(set)
    for language in LANGUAGES:
        for unit, days in {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}.items():
            patterns = Locale(language)._data["unit_patterns"].get(f"duration-{unit}", {}).get("long", {})
            for pattern in patterns.values():
                if isinstance(pattern, str) and (word := _normal(pattern.replace("{0}", ""))):
                    found[word].add(days)
    return dict(found)


@cache
def scales() -> Meanings:
    """What multiplies the number before it, such as "k", "Mio." or "万"."""
    found = defaultdict(set, {word: {factor} for word, factor in _INFORMAL_SCALES.items()})
    for language in LANGUAGES:
        for width in ("short", "long"):
            for patterns in Locale(language).compact_decimal_formats[width].values():
                for size, pattern in patterns.items():
                    if word := _normal(pattern.pattern.replace("0", "").replace("'", "")):
                        found[word].add(int(size) // 10 ** max(pattern.pattern.count("0") - 1, 0))
    return dict(found)


@lru_cache(maxsize=4096)
def spellings(number: int) -> frozenset[str]:
    """A whole number in words, as a count or a rank."""
    return frozenset(
        word
        for language in LANGUAGES
        for word in _spelled(number, language)
        # Danish "to" is 2 and Turkish "on" is 10, which would put both in every English text.
        if language == "en" or word not in FUNCTION_WORDS
    )


def _spelled(number: int, language: str) -> Iterator[str]:
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        try:
            texts = _engine(language).format_number(number, purpose).text_by_ruleset.values()
        except Exception:  # the library has no common error for a language that lacks a rule
            continue
        yield from (_normal(text).replace("\xad", "").replace("-", " ") for text in texts)


@cache
def _engine(language: str) -> RbnfEngine:
    return RbnfEngine.for_language(language)


def _normal(word: str) -> str:
    return fold(word).strip().rstrip(".")
