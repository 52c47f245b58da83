"""Finds acronyms that a sentence spells out, as in "Change Advisory Board (CAB)" or "CAB stands for …"."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from text.word_lists import ARTICLES, FUNCTION_WORDS
from text.words import commonness, fold

MAX_LETTERS, MAX_WORDS = 10, 10
# What it costs to take a letter from inside a word, and to pass over a word. A running start of a word is free.
INNER_LETTER, SKIPPED_WORD = 2, 3
# The most that a spelling may cost where only punctuation joins the two, and where words say that it is one.
IMPLIED, STATED = 3, 6
# On the Zipf scale, how common letters that can be pronounced must be to count as a word.
KNOWN_WORD = 2.6

_SHORT = r"(?<![\w&/@#.-])(?P<short>(?:[^\W\d_]\.){2,}|[^\W_]+(?:[&/-][^\W_]+){0,2})"
_CAPITALS = rf"(?=[^\W_]?[^\W_]?[A-ZÀ-Þ]){_SHORT}"
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?|&")
_JOINED = re.compile(r",? +|[-/‑–]|(?<=\b\w)\. ?|(?<=s)['’] |")
_OPEN, _CLOSE = r"[\"“'‘]?", r"[\"”'’]?"
_ALSO = r"(?:or|aka|a\.k\.a\.?|(?:also |commonly |better )?(?:known as|called)|abbreviated(?: as| to)?|hereinafter)"
_AFTER_LONG_FORM = (
    re.compile(rf"{_CLOSE} ?[(\[](?:{_ALSO},? )?(?:the |an? )?{_OPEN}{_CAPITALS}{_CLOSE}(?: for short)?(?=[)\],;])"),
    re.compile(rf"{_CLOSE}(?:,| is| are)? {_ALSO} (?:the |an? )?{_OPEN}{_CAPITALS}{_CLOSE}(?=[,.;:)]| for short|$)"),
    re.compile(rf"(?:,| [-–—=]|:) {_CAPITALS}(?= for short|\.?$)"),
)
_IN_BRACKETS = re.compile(rf"{_CAPITALS}{_CLOSE} \((?:{_ALSO} |i\.e\.,? |short for )?(?P<long>[^()]{{3,120}})\)")
_STANDS_FOR = re.compile(
    rf"{_SHORT}{_CLOSE},? \(?(?:(?:which|that|it|here|just) )?"
    r"(?:stands? for|(?:is )?short(?:hand)? for|is (?:an?|the|our) (?:acronym|abbreviation|initialism) (?:for|of)):? "
)
_EQUALS = re.compile(rf"{_SHORT}{_CLOSE}(?: ?==? ?| means | we mean | refers to )")
_BESIDE = re.compile(rf"{_CAPITALS}{_CLOSE}(?:: | [-–] | ?— ?|,? {_ALSO} | is | are |, (?=the ))")
_LISTED = re.compile(rf"{_CAPITALS}\s+")
# The next entry of a list ends a phrase too, since line breaks may have been lost.
_PHRASE_ENDS = re.compile(r"[\"”'’]?(?:\s*(?:[,.;:!(){}—–]|- |$)| (?:which|that|who|where|and it|btw|[A-Z&]{2,})\b)")
_NEVER_OUTERMOST = ARTICLES | {"&", "and", "or", "of"}
_DIGITS = {"two": "2", "three": "3"}
_SYLLABLES = re.compile(
    r"(?:s?[cp][lr]?|[bfg][lr]?|s?t[rw]?|d[rw]?|[cpstw]h|[st]hr|s[kmnw]|s?qu|[hjklmnrsvwyz]|sl|wr|kn)?"
    r"[aeiouy](?:.*[aeiouy])?"
    r"(?:[lnr]?(?:[cst]h|[bdfgkmpt])|[lr][mn]|sm|rl|[cs]k|[cfpsx]t|sp|ght?|tch|m[bp]|ff|ll|zz|w[kln]|[chlnrswxz])?s?"
)


def definitions(sentence: str, *, in_glossary: bool = False) -> Iterator[tuple[str, str]]:
    """Each acronym that the sentence defines, with its long form. In a glossary, nothing need join the two."""
    for pattern in _AFTER_LONG_FORM:
        for match in pattern.finditer(sentence):
            if is_acronym(match["short"]) and (long := _ending(match["short"], sentence[: match.start()])):
                yield singular(match["short"]), long
    for match in _IN_BRACKETS.finditer(sentence):
        if is_acronym(match["short"]) and (long := opening(match["short"], match["long"])):
            yield singular(match["short"]), long
    joins = [(_STANDS_FOR, STATED), (_EQUALS, IMPLIED), (_BESIDE, 0), *([(_LISTED, 0)] if in_glossary else [])]
    for pattern, limit in joins:
        for match in pattern.finditer(sentence):
            short = match["short"]
            if short.islower() and short not in FUNCTION_WORDS and (limit == STATED or not is_word(short)):
                short = short.upper()  # as people type in chat
            long = opening(short, sentence[match.end() :], limit) if is_acronym(short) else None
            # Two letters are too easily met by chance, as in "PM: please merge".
            if long and (limit or in_glossary or len(short) > 2 or not long.islower()):
                yield singular(short), long


def is_acronym(text: str) -> bool:
    """Whether it is written like one: "CAB", "PoC", "R&D", "K8s"."""
    capitals, letters = sum(map(str.isupper, text)), _letters(text)
    shaped = capitals > 1 or (capitals == 1 and any(map(str.isdigit, text)))
    return shaped and " " not in text and 2 <= len(letters) <= MAX_LETTERS


def is_word(text: str) -> bool:
    """Whether these letters, typed in lower case, are an ordinary word: "cab" and "toil", but not "sso" or "hr"."""
    return commonness(text) >= KNOWN_WORD and bool(_SYLLABLES.fullmatch(text.lower()))


def opening(short: str, text: str, limit: int = IMPLIED) -> str | None:
    """The words at the start of the text that spell the acronym, if they make a phrase of their own."""
    text = text.lstrip("\"“'‘ ")
    words = _joined(list(_WORD.finditer(text[: 30 * MAX_WORDS])), text)
    found = []
    for start in range(1 + sum(map(_leads_in, words[:2]))):
        for end in range(start + 1, min(len(words), start + MAX_WORDS) + 1):
            own = words[start:end]
            named = all(word[0][0].isupper() for word in (own[0], own[-1])) and len(own) > 1
            ends = _PHRASE_ENDS.match(text, own[-1].end())
            if ends or limit == STATED or (named and not text[own[-1].end() :][1:2].isupper()):
                cost = _cost(short, [word[0] for word in own])
                if cost <= limit and not words[0].start():
                    found.append((cost, not ends, text[own[0].start() : own[-1].end()]))
    return min(found)[2] if found else None


def _leads_in(word: re.Match[str]) -> bool:
    return word[0].lower() in ARTICLES | {"our"} or word[0].endswith(("'s", "’s"))


def _ending(short: str, text: str) -> str | None:
    """The words at the end of the text that spell the acronym."""
    text = re.sub(r" of \d{4}$", "", text)  # the year of an act
    words = list(_WORD.finditer(text, max(0, len(text) - 30 * MAX_WORDS)))
    if not words or words[-1].end() != len(text):
        return None
    words = _joined(words[::-1], text)[:MAX_WORDS][::-1]
    costs = [(_cost(short, [word[0] for word in words[at:]]), -word.start()) for at, word in enumerate(words)]
    cost, start = min(costs)
    long = re.sub(r"['’]s$", "", text[-start:])
    # Capitals mark where a name begins and ends, so less has to be proved by its letters.
    named = all(word[0].isupper() or word in FUNCTION_WORDS for word in long.split()[:-1]) and " " in long
    return long if cost <= (IMPLIED + 1 if named else IMPLIED - 1) else None


def _joined(words: Sequence[re.Match[str]], text: str) -> list[re.Match[str]]:
    """As many of the words as no punctuation separates. They may be given in either direction."""
    for at in range(1, len(words)):
        one, other = sorted(words[at - 1 : at + 1], key=re.Match.start)
        if not _JOINED.fullmatch(text, one.end(), other.start()):
            return list(words[:at])
    return list(words)


def _cost(short: str, words: Sequence[str]) -> float:
    """How far the acronym is from the initials of the words. Infinite if they cannot spell it."""
    letters, plain = _letters(short), tuple(_DIGITS.get(word, word) for word in map(fold, words))
    if letters in plain or f"{letters}s" in plain or len("".join(words)) < len(letters) + 3:
        return math.inf
    if not (plain[0].startswith(letters[0]) or (letters[0], plain[0][:2]) == ("x", "ex")):
        return math.inf
    # "to be decided" and "single sign on" are whole, but not "to Secure Files" or "sign on to".
    intrudes = words[0] in FUNCTION_WORDS and words[-1][0].isupper()
    dangles = plain[-1] in FUNCTION_WORDS and plain[-1][0] != letters[-1]
    return (
        math.inf if intrudes or dangles or {plain[0], plain[-1]} & _NEVER_OUTERMOST else _spelling_cost(letters, plain)
    )


@lru_cache(maxsize=4096)
def _spelling_cost(letters: str, words: tuple[str, ...]) -> float:
    if not words:
        return math.inf if letters else 0
    word, rest = words[0], words[1:]
    minor = word in FUNCTION_WORDS or word == "&"
    best = _spelling_cost(letters, rest) + (0 if minor else SKIPPED_WORD)
    if letters[:1] == "x" and word.startswith("ex"):
        word = word[1:]
    if letters[:1] != word[0]:
        return best
    at, cost = 0, 0
    for taken in range(1, len(letters) + 1):
        best = min(best, cost + _spelling_cost(letters[taken:], rest))
        following = word.find(letters[taken], at + 1) if taken < len(letters) else -1
        if following < 0:
            break
        at, cost = following, cost + (INNER_LETTER if following > at + 1 else 0)
    return best


def _letters(short: str) -> str:
    return "".join(filter(str.isalnum, fold(singular(short))))


def singular(short: str) -> str:
    """An acronym without the "s" of a plural."""
    return re.sub(r"(?<=[A-Z])s$", "", short) if sum(map(str.isupper, short)) > 1 else short
