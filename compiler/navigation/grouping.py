"""Divides a list that is too long to read into groups: by a word that titles share, or else alphabetically."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

from text.word_lists import FUNCTION_WORDS
from text.words import clipped, fold, key_of

MAX_ENTRIES = 40
MIN_SHARING = 6  # titles that must share a word before it names a group
_WORD = re.compile(r"[^\W\d_]{3,}|\b[A-Z]{2}\b")


class Titled(Protocol):
    @property
    def title(self) -> str: ...


T = TypeVar("T", bound=Titled)


@dataclass(frozen=True, kw_only=True)
class Group(Generic[T]):
    title: str
    members: Sequence[T]  # all of them, also those of its groups
    groups: Sequence["Group[T]"] = ()


def title_order(title: str) -> list[str | int]:
    """Sorts "Step 2" before "Step 10"."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,18})", fold(title)))]


def grouped(members: Sequence[T], *, by_word: bool) -> list[Group[T]]:
    """At most `MAX_ENTRIES` groups of these sorted members, or none if they fit in one list."""
    if len(members) <= MAX_ENTRIES:
        return []
    if by_word and len(members) <= MAX_ENTRIES**2 and len(found := list(_by_word(members))) <= MAX_ENTRIES:
        return found
    groups = _ranges(members)
    while len(groups) > MAX_ENTRIES:
        groups = [_joined(run) for run in _runs(groups, [group.members[0].title for group in groups])]
    return groups


def _by_word(members: Sequence[T]) -> Iterator[Group[T]]:
    having: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for at, member in enumerate(members):
        for word in _WORD.findall(member.title):
            if word.lower() not in FUNCTION_WORDS:
                having[key_of(word)].add(at)
                spellings[key_of(word)][word[0].upper() + word[1:]] += 1
    least, left = max(MIN_SHARING, len(members) // MAX_ENTRIES // 2), set(range(len(members)))
    # A word that most titles have tells none apart.
    having = {key: some for key, some in sorted(having.items()) if least <= len(some) <= len(members) / 2}
    named = {}
    while having and len(taken := having[key := max(having, key=lambda key: len(having[key] & left))] & left) >= least:
        named[spellings[key].most_common(1)[0][0]] = [members[at] for at in sorted(taken)]
        left -= taken
    for word in sorted(named, key=title_order):
        yield from _under(word, named[word])
    if rest := [members[at] for at in sorted(left)]:
        yield from _under("Other", rest) if named else _ranges(rest)


def _under(name: str, members: Sequence[T]) -> list[Group[T]]:
    if len(members) <= MAX_ENTRIES:
        return [Group(title=name, members=members)]
    return [Group(title=f"{name}: {group.title}", members=group.members) for group in _ranges(members)]


def _ranges(members: Sequence[T]) -> list[Group[T]]:
    return [Group(title=_span(run), members=run) for run in _runs(members, [member.title for member in members])]


def _joined(groups: Sequence[Group[T]]) -> Group[T]:
    members = [member for group in groups for member in group.members]
    return Group(title=_span(members), members=members, groups=groups)


def _span(members: Sequence[Titled]) -> str:
    return " – ".join(dict.fromkeys(clipped(member.title, 50) for member in (members[0], members[-1])))


def _runs(members: Sequence[T], titles: Sequence[str]) -> list[Sequence[T]]:
    """Cuts where a title's hash is lowest, and not at fixed counts, so that a new member moves few others."""
    hashes, cuts = [zlib.crc32(title.encode()) for title in titles], [0]
    while (left := len(members) - cuts[-1]) > MAX_ENTRIES:
        longest = min(MAX_ENTRIES, left - MAX_ENTRIES // 4)
        shortest = min(MAX_ENTRIES * 5 // 8, longest)
        cuts.append(min(range(cuts[-1] + longest, cuts[-1] + shortest - 1, -1), key=hashes.__getitem__))
    return [members[start:end] for start, end in pairwise([*cuts, len(members)])]
