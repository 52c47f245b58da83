"""Finds the phrases that a statement may be about, looking at nothing but that statement."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compiler.sentences import has_figure, has_rule
from compiler.vocabulary import CALENDAR, DETERMINERS, FUNCTION_WORDS, GENERIC_WORDS, VAGUE_WORDS
from compiler.words import URL, commonness, key_of
from schema.derived import Mention

LONGEST = 5
# Zipf frequencies: below RARE a word is jargon even in lower case; from EVERYDAY on, a capital proves nothing.
RARE, EVERYDAY = 2.9, 4.4

_TOKEN = re.compile(r"[^\W_]+(?:[.&'’][^\W_]+)*(?:\+\+|(?<=\b\w)#)?")
_NOT_PROSE = re.compile(rf"{URL.pattern}|\S+@\S+|@[\w.-]+(?: [A-Z][\w'’-]+)*|\[redacted\]")
_EDGE_WORDS = FUNCTION_WORDS | VAGUE_WORDS


@dataclass(frozen=True, kw_only=True)
class _Token:
    text: str
    index: int
    opens: bool  # first in its sentence, so a capital means nothing

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def bounds(self) -> bool:
        """Whether a phrase may begin or end here."""
        if self.text.isupper() and len(self.text) > 1 and self.lower not in VAGUE_WORDS:
            return True
        return re.split("['’]", self.lower)[0].removesuffix("n") not in FUNCTION_WORDS and not (
            self.lower in _EDGE_WORDS or re.search("n['’]t$", self.lower)
        )

    @property
    def distinctive(self) -> bool:
        """Spelled like no ordinary word: CamelCase, an acronym, or letters with digits."""
        shaped = re.search(r".[A-Z]|[A-Za-z]\d|[a-z]\.[a-z]{2}|\+\+", self.text) and self.text[0].isalpha()
        return bool(shaped) and not (self.text.isupper() and commonness(self.text) >= EVERYDAY + 0.4)

    @property
    def proper(self) -> bool:
        if not self.bounds or self.lower in CALENDAR:
            return False
        capital = self.text[0].isupper() and (not self.opens or commonness(self.text) < EVERYDAY)
        return self.distinctive or capital


def mentions(text: str, *, chat: bool, known: frozenset[str] = frozenset()) -> list[Mention]:
    """`known` holds keys that the statement's own place shows to be names, such as its channel's."""
    informative = chat or has_figure(text) or has_rule(text)
    found = []
    for run in _runs(text):
        names = set(_names(run, chat))
        for start, first in enumerate(run):
            for end in range(start + 1, min(start + LONGEST, len(run)) + 1):
                if not (first.bounds and run[end - 1].bounds) and (start, end) not in names:
                    continue
                name = " ".join(token.text for token in run[start:end])
                key = key_of(name)
                weight = 3 if first.index < 4 else 1
                # In a document, a lone ordinary word is too often just a word.
                ordinary = end - start == 1 and not chat and not (first.proper and _apart(run, start))
                if len(key) > 1 and not name[0].isdigit() and not ordinary and (weight > 1 or informative):
                    named = (start, end) in names or key in known
                    found.append(Mention(key=key, name=name, weight=weight, named=named))
    return strongest(found)


def strongest(found: Iterable[Mention]) -> list[Mention]:
    """One mention for each key."""
    best: dict[str, Mention] = {}
    for mention in found:
        other = best.get(mention.key, mention)
        name = other.name if other.named or not mention.named else mention.name
        weight, named = max(other.weight, mention.weight), other.named or mention.named
        best[mention.key] = Mention(key=mention.key, name=name, weight=weight, named=named)
    return list(best.values())


def _runs(text: str) -> Iterator[list[_Token]]:
    """Words that no punctuation separates."""
    prose = _NOT_PROSE.sub(" , ", text)
    run: list[_Token] = []
    position = 0
    for index, match in enumerate(_TOKEN.finditer(prose)):
        gap = prose[position : match.start()]
        if run and gap.strip(" -_"):
            yield run
            run = []
        opens = index == 0 or bool(re.search(r"[.!?:“\"]", gap))
        run.append(_Token(text=re.sub(r"['’]s$", "", match[0]), index=index, opens=opens))
        position = match.end()
    if run:
        yield run


def _apart(run: list[_Token], index: int) -> bool:
    """Whether a capitalised word is a name alone, and not part of a longer one."""
    if run[index].distinctive:
        return True
    beside = [token for token in run[max(0, index - 1) : index + 2] if token.lower != "project"]
    return sum(token.proper and not token.distinctive for token in beside) == 1


def _names(run: list[_Token], chat: bool) -> Iterator[tuple[int, int]]:
    for start, end in _stretches([token.proper for token in run]):
        titled = start > 0 and run[start - 1].lower == "project"
        if run[start].lower == "project" and end - start > 1:
            start, titled = start + 1, True
        lone = end - start == 1 and not run[start].distinctive and not titled
        if lone and commonness(run[start].text) >= EVERYDAY:
            continue
        # Opening a sentence, only an unusual word is taken for a name.
        if lone and run[start].opens and not _jargon(run[start]):
            continue
        if not all(token.lower in GENERIC_WORDS for token in run[start:end]):
            yield start, end
    if not chat:
        return
    # Chat seldom capitalises: jargon and "the billing migration" are its names.
    yield from ((index, index + 1) for index, token in enumerate(run) if token.bounds and _jargon(token))
    nouns = [token.bounds and token.text.isalpha() and token.lower not in CALENDAR for token in run]
    for start, end in _stretches(nouns):
        if start and end - start >= 2 and run[start - 1].lower in DETERMINERS:
            if not run[start + 1].lower.endswith(("ed", "ly")):
                yield start, start + 2


def _jargon(token: _Token) -> bool:
    word = token.lower
    plain = word.isalpha() and len(word) > 3 and not re.search(r"(ing|ed|ly|able|ful|ness|ize)$|(.)\2\2", word)
    return plain and max(commonness(word), commonness(word.removesuffix("s"))) < RARE


def _stretches(flags: list[bool]) -> Iterator[tuple[int, int]]:
    marks = "".join("x" if flag else " " for flag in flags)
    return (match.span() for match in re.finditer("x+", marks))
