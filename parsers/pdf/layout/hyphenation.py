"""Joins wrapped lines, telling a typesetter's hyphen ("oper-ator") from the author's ("part-time")."""

import re
from collections.abc import Sequence
from itertools import pairwise

from parsers.pdf.page import Line, is_unspaced
from schema.documents import Hyperlink

_WORD = re.compile(r"\w+(?:-\w+)*")
# On the Zipf scale: once in a million words, and once in ten million.
_COMMON = 3.0
_RARE = 2.0
_OPEN_END = re.compile(r"\S[-–—/\xad]$")


class Unwrapper:
    """Joins wrapped lines. The document's own spelling decides about a hyphen, or else an English word list."""

    def __init__(self, lines: Sequence[str]) -> None:
        splits = [split for first, second in pairwise(lines) if (split := _split_word(first, second))]
        tokens = set(" ".join(lines).lower().split()) if splits else ()
        self._words = set(_WORD.findall(" ".join(tokens)))
        # Word processors do not hyphenate by default, and then every hyphen is the author's.
        self._hyphenates = any(
            head + tail in self._words or _frequency(head + tail) > min(_frequency(head), _frequency(tail))
            for head, tail in splits
        )

    def join(self, lines: Sequence[str]) -> str:
        parts = [self._ending(line, following) for line, following in pairwise(lines)]
        return "".join([*parts, lines[-1]]).replace("\xad", "")

    def _ending(self, line: str, following: str) -> str:
        if line[-1:].isascii() and line[-1:] not in "-/":
            return line + " "
        if split := _split_word(line, following):
            head, tail = split
            # A capital after the hyphen marks a name, unless the document has it as one word.
            named = following[0].isupper() and head + tail not in self._words
            return line if named or self._is_compound(head, tail) else line[:-1]
        if _OPEN_END.search(line[-2:]) or is_unspaced(line, following):
            return line
        return line + " "

    def _is_compound(self, head: str, tail: str) -> bool:
        if not self._hyphenates or f"{head}-{tail}" in self._words:
            return True
        if head + tail in self._words:
            return False
        halves = min(_frequency(head), _frequency(tail))
        return min(len(head), len(tail)) > 2 and halves >= _COMMON and _frequency(head + tail) < _RARE


def hyperlinks(text: str, lines: Sequence[Line]) -> tuple[Hyperlink, ...]:
    """The links of `lines`, placed in the text that was joined from them."""
    found: list[Hyperlink] = []
    for line in lines:
        offset = max(text.find(line.text[:-1], found[-1].start if found else 0), 0)
        for words, url in line.links:
            words = words.rstrip("-") or words
            if (start := text.find(words, offset)) < 0:
                continue
            wrapped = found and found[-1].url == url and 0 <= start - found[-1].end <= 1
            found.append(Hyperlink(start=found.pop().start if wrapped else start, end=start + len(words), url=url))
    return tuple(found)


def _split_word(line: str, following: str) -> tuple[str, str] | None:
    if not line.endswith("-"):
        return None
    head, tail = re.search(r"([^\W\d_]+)-$", line), re.match(r"[^\W\d_]+", following)
    return (head[1].lower(), tail[0].lower()) if head and tail else None


def _frequency(word: str) -> float:
    # Slow to import, and most documents never need it.
    from wordfreq import zipf_frequency

    return zipf_frequency(word, "en")
