"""Finds the names in a statement, and what their place in the sentence says of them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from schema.names import Usage
from text.word_lists import CALENDAR, FUNCTION_WORDS
from text.words import URL, commonness

MAX_WORDS = 6
# Zipf frequencies. Below UNKNOWN a word is hardly English, and below RARE it is jargon even in lower case.
# From EVERYDAY on, a capital proves little.
UNKNOWN, RARE, UNCOMMON, EVERYDAY = 1.8, 2.9, 3.4, 4.4

PERSON = r"@[\w.-]+(?: [A-Z][\w'’-]+)*"
TOKEN = re.compile(r"([^\W_]+(?:[.&'’-][^\W_]+)*(?:\+\+|(?<=\b\w)#)?)")
NOT_PROSE = re.compile(rf"{URL.pattern}|(?<!\S)\S+@\S+|{PERSON}|\[redacted\]")

_STOP = re.compile(r"[.!?:“\"\n|•–—]| - ")
_SHAPED = re.compile(r"[^-][A-Z]|[A-Za-z]\d|[a-z]\.[a-z]{2}|\+\+")
_STRETCH = re.compile("[xd](?:x|d|&x|&d|ox|od)*")
_IS_A = re.compile(r"(?: \([^()]{2,60}\))?(?:, our| (?:is|are)(?: now)? (?:an?|our|the|[A-Z]\S*['’]s)) ")
# A person is neither worked in nor used.
_PLACING = frozenset(["in", "into", "at", "via", "through", "within", "inside", "use", "uses", "using"])
_PREPOSITIONS = _PLACING | {"on", "onto", "to", "for", "from", "with", "by", "of", "about", "under", "like"}
_COUNTING = frozenset(["a", "an", "any", "each", "every", "another", "your", "their", "his", "her", "my", "no"])
_AUXILIARIES = frozenset(["is", "are", "was", "were", "has", "have", "had", "will", "can", "must", "does"])


class _Word(NamedTuple):
    text: str  # without a possessive's ending
    lower: str
    mark: str  # "x" capitalised, "d" spelled like no ordinary word, "o" of, "r" rare, " " anything else
    possessive: bool


def uses(text: str) -> Iterator[tuple[str, Usage, int]]:
    """Each name, with how it is used and the number of words before it."""
    text = NOT_PROSE.sub(" , ", text)
    parts = TOKEN.split(text.replace(" & ", " &and "))
    gaps, words = parts[::2], [_word(written) for written in parts[1::2]]
    # In a title or a shout, capitals mark nothing.
    cased = any(word.text.islower() and word.lower not in FUNCTION_WORDS for word in words)
    start = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or gaps[end] not in (" ", " &"):
            opens = not start or bool(_STOP.search(gaps[start]))
            for first, last in _spans(words, gaps, start, end, opens=opens):
                name = " ".join(word.text for word in words[first:last]).replace(" and ", " & ")
                initial = opens and first == start
                usage = _place(words[start:first], words[last - 1], words[last:end])
                if _is_whole(words, gaps, first, last) and not _is_code(gaps, first, last):
                    marked = words[first].mark == "d" or not initial or last - first > 1 or commonness(name) < UNKNOWN
                    usage |= Usage.PROPER if cased and marked and not name.islower() else Usage.NONE
                    leads = first == start or (first == start + 1 and words[start].lower in ("the", "project"))
                    if opens and leads and _IS_A.match("".join(parts[2 * last : 2 * last + 24])):
                        usage |= Usage.DEFINED
                    yield name, usage, first
            start = end


@lru_cache(maxsize=65536)
def _word(written: str) -> _Word:
    text = re.sub(r"['’]s$", "", written)
    lower = text.lower()
    if is_distinctive(text):
        mark = "d"
    elif lower in CALENDAR or re.split("['’]", lower)[0] in FUNCTION_WORDS or lower.endswith(("n't", "n’t")):
        mark = "o" if text == "of" else " "
    elif text[0].isupper() and len(text) > 1 and not text.isupper():
        mark = "x"
    else:
        mark = "r" if text.isalpha() and len(text) > 2 and commonness(text.removesuffix("s")) < RARE else " "
    return _Word(text, lower, mark, text != written)


def is_distinctive(word: str) -> bool:
    """Whether it is spelled like no ordinary word: in CamelCase, as an acronym, or with digits."""
    shouted = word.isupper() and commonness(word) >= EVERYDAY + 0.4
    return bool(_SHAPED.search(word)) and not shouted and not re.match(r"\d|\w\.\w\b", word)


def _spans(
    words: Sequence[_Word], gaps: Sequence[str], start: int, end: int, *, opens: bool
) -> Iterator[tuple[int, int]]:
    """The runs of capitalised words, and the rare words, among words that no punctuation separates."""
    marks = "".join(["&" if gaps[at] == " &" else words[at].mark for at in range(start, end)])
    for match in _STRETCH.finditer(marks):
        first, last = start + match.start(), start + match.end()
        while owner := next((at for at in range(first + 1, last) if words[at - 1].possessive), None):
            yield first, owner
            first = owner
        ordinary = opens and first == start and words[first].mark == "x" and commonness(words[first].text) >= EVERYDAY
        if last - first > 1 and words[last - 2].text == "Project" and (last - first == 2 or ordinary):
            first = last - 1
        elif ordinary and (last - first == 1 or words[first + 1].mark == "o"):
            continue  # its capital may only open the sentence
        elif ordinary and (words[first + 1].mark == "d" or words[first].lower.endswith("ing")):
            first += 1  # "Contact PeopleOps" opens with a verb
        if last - first <= MAX_WORDS:
            yield first, last
    yield from ((start + at, start + at + 1) for at, mark in enumerate(marks) if mark == "r")


def _place(before: Sequence[_Word], name: _Word, after: Sequence[_Word]) -> Usage:
    """What the words on either side of a name say of it."""
    previous, following = before[-1].lower if before else "", after[0].lower if after else ""
    if before and before[-1].text == "Project":
        return Usage.NOUN | Usage.THING | Usage.TITLED
    if following[:1].isdigit() and name.mark != "d":
        return Usage.NUMBERED
    stands_alone = not following or following in FUNCTION_WORDS or name.possessive
    if previous in _COUNTING:
        return Usage.COUNTED if stands_alone else Usage.THING
    if previous in ("the", "our"):
        return Usage.THE if stands_alone else Usage.THING
    if previous in _PREPOSITIONS and stands_alone:
        return Usage.NOUN | (Usage.THING if previous in _PLACING and not name.possessive else Usage.NONE)
    acts = following in _AUXILIARIES or (following not in FUNCTION_WORDS and following.endswith(("ed", "s")))
    return Usage.NOUN if name.possessive or (acts and not before and name.mark != "r") else Usage.NONE


def _is_whole(words: Sequence[_Word], gaps: Sequence[str], first: int, last: int) -> bool:
    """Whether it cannot be one side of a longer name, as "Human Services" is of "Health and Human Services"."""

    def joins(link: int, own: int, other: int) -> bool:
        if not 0 <= other < len(words) or words[link].text != "and" or gaps[link] + gaps[link + 1] != "  ":
            return False
        return words[own].mark == words[other].mark == "x" and commonness(words[own].text) >= EVERYDAY - 0.4

    return not (joins(first - 1, first, first - 2) or joins(last, last - 1, last + 1))


def _is_code(gaps: Sequence[str], first: int, last: int) -> bool:
    """Whether it is part of a path, a call, an option or a channel's name."""
    return bool(re.search(r"[_#$=<\\.-]$", gaps[first]) or re.match(r"[_(=>\\]", gaps[last]))
