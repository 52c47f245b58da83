"""Finds the other names that a sentence gives a thing, as in "Atlas, formerly Phoenix" or "X was renamed Y"."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from text.naming.names import EVERYDAY
from text.word_lists import CALENDAR, FUNCTION_WORDS, VAGUE_WORDS
from text.words import commonness, key_of

MAX_WORDS, MAX_PER_SENTENCE = 6, 8

_CALLED = r"(?:known as|called|named|referred to as)"
_RENAMED = r"(?:re-?named|rebranded)"
_ADVERB = r"(?:(?:now|just|recently|officially|since|later|then) )?"
_WHEN = r"(?:(?:in|on) (?:\w+ ){0,2}\d{4},? )?"
# What stands between the two names. Where it is `bare`, it does not say that they are names.
_NEW_THEN_OLD = re.compile(
    r"(?:[,:]| \(| [-–—]|\. it)? ?\b(?:which |that )?(?:(?:was|were) )?"
    rf"(?:(?:formerly|previously|originally|used to be) {_CALLED}|once (?:known as|called)|is the new name (?:for|of)"
    rf"|{_RENAMED} from(?!.{{2,60}} to )|f/?k/?a|(?P<bare>formerly|(?<=\()previously)):? ",
    re.IGNORECASE,
)
_OLD_THEN_NEW = re.compile(
    r"(?:[,:]| \(| [-–—]|\. it)? ?\b(?:(?:which|that) )?"
    r"(?:(?:was|were|is|are|has been|have been|got|is being|will be) )?"
    rf"(?:{_ADVERB}{_RENAMED} {_WHEN}(?:to |as )?|now {_CALLED} |will (?:now )?be (?:known as|called) "
    r"|(?:has |have )?changed (?:its|their) name to |(?:the )?(?:old|former|previous) name (?:for|of) "
    r"|(?P<bare>(?<=\()now) )",
    re.IGNORECASE,
)
_ALSO = re.compile(
    rf"(?:,| \(| is| are)? ?\b(?:(?:also|otherwise|better|commonly) {_CALLED}|aka|a\.k\.a\.?) ", re.IGNORECASE
)
_RENAMED_TO = re.compile(
    rf"\b(?:{_RENAMED}|(?:are|['’]re) renaming|changed the name of) (?:(?:the )?(?:\w+ )?from )?"
    r"(?P<old>.{2,80}?) (?:to|as) ",
    re.IGNORECASE,
)
_UNSURE = re.compile(r"\b(?:if|whether|should|could|would|might|not|never|maybe|propos\w+|suggest\w*)\b|n['’]t\b", re.I)
# "Ann Lee, formerly Head of Sales" gives her no other name.
_POST = re.compile(r"\b(?:Head|Director|Manager|Officer|Chief|President|Lead|Engineer|Secretary|Chair|S?VP|C[A-Z]O)\b")
_TOKEN = r"#?[^\W_]+(?:[-_.&/'’][^\W_]+)*"
_QUOTED = r"[\"“‘']([^\"“”‘’]{2,60}?)[,.]?[\"”’']"
_NEVER_NAMES = FUNCTION_WORDS | CALENDAR | {"today", "yesterday", "tomorrow", "fyi", "btw"}
# A name and a description of it: "Osprey, our billing service".
_DESCRIBED = re.compile(
    r"(?P<name>[^,:–—]{2,60}?)(?:(?:,| is| was| [-–—]) (?:our|the|an?) |: \w+ )[a-z][a-z’' -]{2,80}"
)
_LINKS = ("of", "for", "and", "&")

Relation = Literal["former", "alias"]


def renamings(sentence: str) -> Iterator[tuple[Relation, str, str]]:
    """Each former name or alias, followed by the name that is in use."""
    sentence = re.sub(r" \([A-Z&]{2,}s?\)", "", sentence)
    found: list[tuple[Relation, int, str | None, str | None]] = []
    for pattern in (_NEW_THEN_OLD, _OLD_THEN_NEW):
        for match in islice(pattern.finditer(sentence), MAX_PER_SENTENCE):
            loose, before = not match["bare"], sentence[: match.start()]
            first, second = _subject(before, loose=loose), _after(sentence[match.end() :], loose=loose)
            is_verb = _RENAMED_TO.match(sentence, match.end() - len(match[0].split()[-1]) - 1)
            if first and second and not is_verb and (loose or _are_names(match["bare"], before, first, second)):
                found.append(
                    ("former", match.start(), *((second, first) if pattern is _NEW_THEN_OLD else (first, second)))
                )
    for match in islice(_RENAMED_TO.finditer(sentence), MAX_PER_SENTENCE):
        if not re.match(r"(?:to|as|in|on) ", match["old"]):
            old, new = _before(match["old"], loose=True), _after(sentence[match.end() :], loose=True)
            found.append(("former", match.start(), old, new))
    for match in _ALSO.finditer(sentence):
        name, alias = _subject(sentence[: match.start()], loose=False), _after(sentence[match.end() :], loose=False)
        found.append(("alias", match.start(), alias, name))
    for relation, at, other, current in found:
        if other and current and key_of(other) != key_of(current) and not _UNSURE.search(sentence[:at]):
            yield relation, other, current


def _are_names(word: str, before: str, first: str, second: str) -> bool:
    """Whether a bare "formerly", "previously" or "now" joins two names, and not a post or two values of a field."""
    is_value = ": " in before or any(map(str.isdigit, first + second))
    return not _POST.search(second) and (word.lower() == "formerly" or not is_value)


def _subject(text: str, *, loose: bool) -> str | None:
    """The name that the text ends with, or that it ends by describing."""
    described = _DESCRIBED.fullmatch(text.rstrip(", "))
    name = described and _before(described["name"], loose=False)
    # "Sadly, the kiln" names nothing, and nor does "In London, the kiln".
    if (
        described
        and name
        and described["name"].removeprefix("The ").removeprefix("Project ") == name
        and not _opens_only(name)
    ):
        return name
    return _before(text, loose=loose)


def _opens_only(name: str) -> bool:
    """Whether a sentence's first word is likely to have its capital for that reason alone."""
    return not name.isupper() and (_is_everyday(name) or (name.endswith("ly") and commonness(name) > 0))


def _before(text: str, *, loose: bool) -> str | None:
    """The name that the text ends with. Unless `loose`, capitals or quotes must mark it."""
    text = re.sub(r" \([^()]*\)$", "", text[-200:].rstrip())
    # In "the Tech Operations team", the last word only says what kind of thing is named.
    if kind := re.search(r"\b[Tt]he (((?:[A-Z]\S* )+)[a-z]+)$", text):
        return _checked(kind[1 if _is_everyday(kind[2].strip()) else 2].split())
    text = re.sub(r"(?<=[A-Z][a-z]{2})\.$", "", text)  # as in "Ltd."
    if quoted := re.search(rf"{_QUOTED}$", text):
        return _checked(quoted[1].split())
    run = re.search(rf"(?<![\w@/:.])(?:(?:{_TOKEN}|&) )*{_TOKEN}$", text)
    words = run[0].split()[::-1] if run and text[: run.start()][-1:] != "@" else []
    return _checked(_name(words, loose=loose)[::-1])


def _after(text: str, *, loose: bool) -> str | None:
    """The name that the text begins with."""
    text = re.sub(r"^(?:the|The|our) ", "", text[:200])
    if quoted := re.match(_QUOTED, text):
        return _checked(quoted[1].split())
    run = re.match(rf"{_TOKEN}(?: (?:{_TOKEN}|&))*(?!\w|://)", text)
    words = run[0].split() if run else []
    if words and _is_marked(words[0]):
        return _checked(_name(words, loose=False))
    return _checked(_name(words, loose=True)) if loose else None


def _name(words: list[str], *, loose: bool) -> list[str]:
    """As many of the words as make one name. They may be given in either direction."""
    taken: list[str] = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        marked = bool(taken) and _is_marked(taken[-1])
        if word in _LINKS and marked and _is_marked(following) and "." not in following:
            taken.append(word)
            continue
        slight = (
            word.lower() in _NEVER_NAMES
            or word in VAGUE_WORDS
            or (word.isdigit() and not (taken or _is_marked(following)))
        )
        if (slight and not (word.isupper() and len(word) > 1)) or re.search(r"['’](?:s|ve|re|d|ll)$", word):
            break
        if not _is_marked(word) and not (word.isdigit() and (marked or not taken)) and (marked or not loose):
            break
        taken.append(word)
    return taken[:-1] if taken and taken[-1] in _LINKS else taken


def _is_marked(word: str) -> bool:
    return word.startswith("#") or "." in word or any(map(str.isupper, word))


def _is_everyday(name: str) -> bool:
    return commonness(name) >= EVERYDAY


def _checked(words: list[str]) -> str | None:
    """The words as a name, unless they say too little to be one, as in "I renamed the file"."""
    words = words[1:] if words[1:] and words[0] == "Project" else words
    name = " ".join(words)
    plain = not any(map(_is_marked, words))
    if not 0 < len(words) <= (3 if plain else MAX_WORDS) or len(key_of(name)) < 2 or "redacted" in name:
        return None
    return None if plain and _is_everyday(name) else name
