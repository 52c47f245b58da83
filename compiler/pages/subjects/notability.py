"""Decides from how sources use a name whether a colleague would look it up."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from babel import Locale

from compiler.pages.subjects.other_names import NameGroup
from schema.names import Usage
from store.wiki.names import NameCounts
from text.naming import acronyms
from text.naming.names import EVERYDAY, RARE, UNCOMMON, UNKNOWN, is_distinctive
from text.word_lists import GENERIC_WORDS
from text.words import commonness, key_of, words

# The documents and threads that must use a name. One fewer will do for a name that a source introduces.
MIN_SOURCES = 3
# On the Zipf scale, how much more common an English word is in English than in German. Names are not.
ENGLISH_MARGIN = 1.1

_CODE = re.compile(
    r"^[a-z]{2,}[A-Z][a-z]{2}|\B(?:Error|Exception)$|^(?:[A-Z][a-z]{3,}){3,}$"  # an identifier
    r"|\.(?!(?:js|gov|com|org|net|io)$)\w+$"  # a file
    r"|-\d|^[Vv][1-3]$"  # a record's number, or a version
    r"|^[a-z]+-[A-Z]|^\w+-[a-z]+$|^[A-Z]{2,}s$"  # an adjective, or an acronym's plural
)


def deserves_page(names: Sequence[NameCounts], group: NameGroup) -> bool:
    """`names` are those of the group's names that statements use."""
    # An acronym for "point of contact" is a term for the glossary, and not a name.
    introduced = any(not stored.definition.meaning.split()[-1].islower() for stored in group.definitions)
    if any(_count(name, Usage.AUTHOR) for name in names) or (group.definitions and not introduced):
        return False
    told = introduced or any(_count(name, Usage.DEFINED | Usage.TITLED) or _is_coined(name) for name in names)
    if len(frozenset[int]().union(*(name.sources for name in names))) < MIN_SOURCES - told:
        return False
    if sum(name.statements for name in names) < (2 if any(name.about for name in names) else 5):
        return False
    eligible = [name for name in names if _may_be_title(name)]
    if group.current != group.keys or any(_count(name, Usage.TITLED) for name in names):
        return bool(eligible)
    return not _is_a_kind(names) and any(_names_a_thing(name, introduced=introduced) for name in eligible)


def spelling(name: NameCounts) -> str:
    # Lower case is how chat types, not how a name is spelled.
    counts = Counter(name.spellings)
    return min(counts, key=lambda written: (written.islower(), -counts[written], written))


def _may_be_title(name: NameCounts) -> bool:
    title = spelling(name)
    is_ordinary = GENERIC_WORDS.issuperset(words(title)) or all(map(_is_german, title.split()))
    return not (is_ordinary or name.key in _world_names() or _CODE.search(title))


def _is_german(word: str) -> bool:
    """German gives every noun a capital, which therefore marks no name. A brand is known in English too."""
    return word.istitle() and commonness(word) < RARE - 0.5 and _in_german(word) > 0


def _in_german(word: str) -> float:
    """Its Zipf frequency there, or 0 if it is no common word."""
    from wordfreq import zipf_frequency  # slow to import

    return float(zipf_frequency(word, "de", "small"))


def _is_coined(name: NameCounts) -> bool:
    """Whether it is a word that somebody made up, such as "Sackbook"."""
    first = spelling(name).split()[0]
    return bool(re.fullmatch(r"[A-Z][^\W\d]*[a-z](?<!ed)(?<!ing)", first)) and _frequency(first) < UNKNOWN


def _frequency(word: str) -> float:
    return max(commonness(word), commonness(word.removesuffix("s")))


def _is_a_kind(names: Sequence[NameCounts]) -> bool:
    """ "A Manager" and "URLs" are kinds of thing, and "Table 3" is a label."""
    uses = [use for name in names for use in name.uses]
    written = {name.lower() for name, _, _ in uses}
    total = sum(times for _, _, times in uses)
    plural = sum(times for name, _, times in uses if name.endswith("s") and name[:-1].lower() in written)
    counted = sum(_count(name, Usage.COUNTED) for name in names) + min(plural, total - plural)
    return 7 * counted > total or 2 * sum(_count(name, Usage.NUMBERED) for name in names) > total


def _names_a_thing(name: NameCounts, *, introduced: bool) -> bool:
    title, total = spelling(name), sum(times for _, _, times in name.uses)
    parts = title.split()
    proper, thing = _count(name, Usage.PROPER), _count(name, Usage.THING)
    defined, the = _count(name, Usage.DEFINED), _count(name, Usage.THE)
    placed = _count(name, Usage.NOUN | Usage.THING | Usage.LINKED)
    lower = name.lower + sum(times for written, usage, times in name.uses if not usage)
    frequency = _frequency(title)
    if (name.speaks and not thing) or (_may_be_person(parts) and 8 * (thing + the) < total):
        return False
    if len(parts) > 1:
        return proper >= 2 and 2 * lower <= proper and (placed + the + defined > 0 or (proper >= 3 and title.istitle()))
    if acronyms.is_acronym(title) and title.isupper() and title.isalpha():
        # One that everybody knows, or that nobody explains, is only shorthand.
        return frequency < UNCOMMON + introduced / 2 and len(title) > 2 and (introduced or defined > 0)
    # Alone after "the", a word is a role or a kind of thing, whatever its capitals.
    if not (placed or _is_coined(name)) or 4 * the > total:
        return False
    if is_distinctive(title):
        return proper + defined >= 2 or thing >= 2
    if frequency >= EVERYDAY:
        return False
    if frequency >= UNCOMMON:
        return 4 * lower <= proper >= 2 and 4 * placed >= total and thing + defined > 0
    return proper >= max(lower, 2 - defined) and not title.endswith(("ed", "ize"))


def _count(name: NameCounts, any_of: Usage) -> int:
    return sum(count for _, usage, count in name.uses if usage & any_of)


def _may_be_person(parts: Sequence[str]) -> bool:
    """Unlike an English word, a given name is about as common in another language."""
    if len(parts) > 3 or not all(part.istitle() and part.isalpha() for part in parts):
        return False
    frequency = commonness(parts[0])
    return frequency >= UNKNOWN and frequency - max(_in_german(parts[0]), 2.5) < ENGLISH_MARGIN


@cache
def _world_names() -> frozenset[str]:
    """Countries, languages and currencies, which nobody looks up in a company's wiki."""
    english = Locale("en")
    spoken = (name for code, name in english.languages.items() if len(code) == 2)
    return frozenset(map(key_of, (*english.territories.values(), *spoken, *english.currencies.values())))
