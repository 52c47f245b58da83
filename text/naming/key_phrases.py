"""Finds the phrases that a statement may be about, looking at nothing but that statement."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from schema.derived import Mention, MentionWeight
from schema.names import Usage
from text.naming import names
from text.naming.names import EVERYDAY, NOT_PROSE, RARE, TOKEN, UNCOMMON
from text.sentences import Span, has_figure, has_rule
from text.word_lists import CALENDAR, DETERMINERS, FUNCTION_WORDS, VAGUE_WORDS
from text.words import commonness, key_of

# Words in a phrase, and at the start of a statement, where its subject stands.
MAX_PHRASE_WORDS, OPENING_WORDS = 5, 4

_STOP = re.compile(r"[.!?:“\"]")
_PROPER, _NOUNS = re.compile("x+(?:ox+)?"), re.compile("x+")
_VERBS = frozenset(["is", "are", "has", "have", "must", "will"])
_NEVER_NAMES = FUNCTION_WORDS | CALENDAR


class _Token(NamedTuple):
    text: str
    lower: str
    opens: bool  # first in its sentence, so a capital means little
    bounds: bool  # a phrase may begin or end here
    distinctive: bool  # spelled like no ordinary word: CamelCase, an acronym, letters with digits
    proper: bool
    capital: bool  # it may be part of a proper name
    noun: bool  # as far as its spelling tells


def mentions(text: str, *, chat: bool) -> list[Mention]:
    """The subjects that a statement may be about."""
    found = list(_phrases(text, chat=chat))
    for name, usage, before in names.uses(text):
        named = Usage.PROPER in usage or (not name.islower() and commonness(name) < RARE) or Usage.DEFINED in usage
        named = named or (Usage.NOUN in usage and not name.islower() and not is_ordinary(name))
        weight = MentionWeight.SUBJECT if before < OPENING_WORDS else MentionWeight.PASSING
        weight = MentionWeight.DECLARED if Usage.DEFINED in usage else weight
        if named and len(key := key_of(name)) > 1:
            found.append(Mention(key=key, name=name, weight=weight, named=True))
    return strongest(found)


def _phrases(text: str, *, chat: bool) -> Iterator[Mention]:
    figure = has_figure(text)
    informative = chat or figure or has_rule(text)
    for before, run in _runs(text):
        if before >= OPENING_WORDS and not informative:
            break
        proper = _proper_stretches(run)
        jargon = _outermost(set(_chat_names(run, before, figure))) if chat else set()
        texts, edges = [token.text for token in run], [at for at, token in enumerate(run) if token.bounds]
        spans = {
            (a, b + 1)
            for at, a in enumerate(edges)
            for b in edges[at : at + MAX_PHRASE_WORDS]
            if b - a < MAX_PHRASE_WORDS
        }
        for start, end in sorted(spans | {(a, b) for a, b in jargon if b - a <= MAX_PHRASE_WORDS}):
            named, early, alone = (start, end) in jargon, before + start < OPENING_WORDS, end - start == 1 and not chat
            inside = (early or alone) and not named and bool(proper) and _is_inside(start, end, proper)
            weight = MentionWeight.SUBJECT if early and not inside else MentionWeight.PASSING
            if alone and not named and not _counts_alone(run, start, inside):
                continue
            name = " ".join(texts[start:end])
            key = key_of(name)
            if len(key) > 1 and not name.isdigit() and (informative or weight > MentionWeight.PASSING):
                yield Mention(key=key, name=name, weight=weight, named=named)


def is_ordinary(name: str) -> bool:
    """One word that is mostly used for something else, such as "Tools"."""
    return max(commonness(name), commonness(name.removesuffix("s"))) >= UNCOMMON


def strongest(found: Iterable[Mention]) -> list[Mention]:
    """One mention for each key."""
    best: dict[str, Mention] = {}
    for mention in found:
        other = best.setdefault(mention.key, mention)
        if other is mention:
            continue
        name = other.name if other.named or not mention.named else mention.name
        weight, named = max(other.weight, mention.weight), other.named or mention.named
        best[mention.key] = Mention(key=mention.key, name=name, weight=weight, named=named)
    return list(best.values())


def _runs(text: str) -> Iterator[tuple[int, list[_Token]]]:
    """Words that no punctuation separates, with the number of words before them."""
    parts = TOKEN.split(NOT_PROSE.sub(" , ", text))
    run: list[_Token] = []
    before = 0
    for gap, word in zip(parts[::2], parts[1::2], strict=False):
        if run and not gap.strip(" _"):
            run.append(_token(word, False))
            continue
        if run:
            yield before, run
        before += len(run)
        run = [_token(word, not before or bool(_STOP.search(gap)))]
    if run:
        yield before, run


@lru_cache(maxsize=65536)
def _token(written: str, opens: bool) -> _Token:
    text = re.sub(r"['’]s$|(?<=[A-Z]{2})s$", "", written)
    lower, frequency = text.lower(), commonness(text)
    acronym = text.isupper() and len(text) > 1
    slight = re.split("['’]", lower)[0] in FUNCTION_WORDS or re.search("n['’]t$", lower)
    bounds = lower not in VAGUE_WORDS and (acronym or not slight)
    distinctive = names.is_distinctive(text)
    capital = text[0].isupper() and len(text) > 1 and "." not in text and (not opens or frequency < EVERYDAY)
    proper = bounds and lower not in CALENDAR and (distinctive or capital)
    return _Token(
        text=text,
        lower=lower,
        opens=opens,
        bounds=bounds,
        distinctive=distinctive,
        proper=proper,
        capital=proper or (text.istitle() and lower not in _NEVER_NAMES),
        noun=bounds and text.replace("-", "").isalpha() and lower not in CALENDAR,
    )


def _proper_stretches(run: list[_Token]) -> list[Span]:
    """Runs of capitalised words, through the "of" in "Office of Consulting"."""
    marks = "".join(["x" if token.capital else "o" if token.lower == "of" else " " for token in run])
    return [match.span() for match in _PROPER.finditer(marks)]


def _counts_alone(run: list[_Token], index: int, inside: bool) -> bool:
    """In a document, a lone ordinary word is too often just a word."""
    token = run[index]
    if token.distinctive or not token.proper:
        return token.distinctive
    modifies = index + 1 < len(run) and run[index + 1].bounds and commonness(token.text) >= EVERYDAY
    return not inside and not modifies


def _chat_names(run: list[_Token], before: int, figure: bool) -> Iterator[Span]:
    """Chat seldom capitalises. Its names are jargon, "the billing migration", and what a figure is stated of."""
    for match in _NOUNS.finditer("".join(["x" if token.noun else " " for token in run])):
        start, end = match.span()
        # Before another noun, a rare word may only describe it.
        yield from ((at, at + 1) for at in range(start, end) if _unusual(run[at], RARE - (at < end - 1)))
        determined = start > 0 and run[start - 1].lower in DETERMINERS
        subject = before + start <= determined and end < len(run) and run[end].lower in _VERBS
        if subject and end - start <= 3 and (figure or end - start > 1):
            yield start, end
        elif determined and end - start >= 2 and not run[start + 1].lower.endswith(("ed", "ly")):
            yield start, start + 2
        elif determined and ("-" in run[start].text or _unusual(run[start], UNCOMMON)):
            yield start, start + 1


def _unusual(token: _Token, below: float) -> bool:
    return _plain_commonness(token.lower) < below


@lru_cache(maxsize=65536)
def _plain_commonness(word: str) -> float:
    """Infinite for a word whose form shows it to be no name."""
    plain = word.isalpha() and len(word) > 3 and not re.search(r"(ing|ed|ly|able|ful|ness|ize)$|(.)\2\2", word)
    return max(commonness(word), commonness(word.removesuffix("s"))) if plain else math.inf


def _outermost(spans: set[Span]) -> set[Span]:
    return spans if len(spans) < 2 else {(start, end) for start, end in spans if not _is_inside(start, end, spans)}


def _is_inside(start: int, end: int, spans: Iterable[Span]) -> bool:
    return any(a <= start and end <= b and b - a > end - start for a, b in spans)
