"""Tells whether one text repeats another, whatever markup has come between its words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from text.words import commonness

Phrase = tuple[str, ...]
PHRASE_WORDS = 3
# On the Zipf scale. Unrelated texts share phrases of everyday words, and any word that is neither rare nor long.
EVERYDAY, RARE, LONG = 5, 3, 5
# Thai, Lao, Chinese and Japanese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_FOOTNOTE_MARK, _LINK_TARGET = re.compile(r"\[\^\d+\]"), re.compile(r"(?<!\\)\]\([^\s()]*\)")


def _words(text: str) -> list[str]:
    return _WORD.findall(_FOOTNOTE_MARK.sub(" ", text).casefold())


def _runs(words: list[str], length: int) -> Iterator[Phrase]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _phrases(line: str) -> Iterator[Phrase]:
    words = _words(line)
    return _runs(words, min(len(words), PHRASE_WORDS))


class Wording(NamedTuple):
    text: str
    names: str  # its path, title, author and the addresses that it links to


@dataclass(frozen=True)
class EditedOut:
    """What one revision says and a later one does not."""

    words: set[str]  # that the later one has nowhere
    phrases: set[Phrase]  # of the sentences that it lacks

    @classmethod
    def between(cls, old: Wording, new: Wording) -> "EditedOut":
        lost = Counter(_SENTENCE_END.split(old.text)) - Counter(_SENTENCE_END.split(new.text))
        words = set(_words(" ".join(old))).difference(_words(" ".join(new)))
        return cls(words, {phrase for sentence in lost for phrase in _phrases(sentence)})

    def is_in(self, markdown: str, today: str) -> bool:
        """A single word does not count if the same file still has it `today`."""
        if self.words.intersection(_words(markdown)).difference(_words(today)):
            return True
        words = _words(_LINK_TARGET.sub("", markdown))
        return any(not self.phrases.isdisjoint(_runs(words, length)) for length in range(1, PHRASE_WORDS + 1))


def pieces(lines: Iterable[str]) -> set[Phrase]:
    """Every phrase and every long word."""
    found: set[Phrase] = set()
    for line in lines:
        words = _words(line)
        found.update(_runs(words, PHRASE_WORDS), ((word,) for word in words if len(word) >= LONG))
    return found


def is_distinctive(piece: Phrase) -> bool:
    """Whether two texts that share it are unlikely to do so by chance."""
    return min(map(commonness, piece)) < (RARE if len(piece) == 1 else EVERYDAY)
