"""Compares two versions of a text, statement by statement and then word by word."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal

from compiler.verify.evidence import READ_WITH_SEPARATOR, EvidenceEntry
from schema.derived import Claim
from text import sentences
from text.words import UNSPACED, fold

Mark = Literal["kept", "added", "removed"]
# A new statement is an edit of an old one if they have at least this share of their words in common.
MIN_SIMILARITY = 0.5
# The new statements on either side of an old one's place that it is compared with.
NEIGHBOURS = 20
# A longer run of replaced words is a rewording, and not a value.
MAX_VALUE_WORDS = 6
_CHARACTER = UNSPACED.pattern.strip("(+)")
# A figure keeps its sign, its separators and its unit's symbol. Scripts without spaces go by character.
_TOKEN = re.compile(rf"\s*(?:[$€£¥₹]?\d+(?:[.,:/-]\d+)*(?:%|[a-z]*)|{_CHARACTER}|(?:(?!{_CHARACTER})[\w'’])+|\S)")


@dataclass(frozen=True)
class Edit:
    old: EvidenceEntry | None
    new: EvidenceEntry | None

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "changed" if self.old and self.new else "added" if self.new else "removed"

    @property
    def entry(self) -> EvidenceEntry:
        """The new statement, or else the old one."""
        entry = self.new or self.old
        assert entry
        return entry

    @cached_property
    def words(self) -> list[tuple[Mark, str]]:
        """Both statements in one, as runs of text with their spaces."""
        old, new = (_TOKEN.findall(entry.text) if entry else [] for entry in (self.old, self.new))
        bare_old, bare_new = ([token.strip() for token in tokens] for tokens in (old, new))
        runs: list[tuple[Mark, str]] = []
        for operation, *ends in SequenceMatcher(None, bare_old, bare_new, autojunk=False).get_opcodes():
            if operation in ("delete", "replace"):
                runs.append(("removed", "".join(old[ends[0] : ends[1]])))
            if operation != "delete":
                runs.append(("kept" if operation == "equal" else "added", "".join(new[ends[2] : ends[3]])))
        return runs

    @cached_property
    def values(self) -> list[tuple[str, str]]:
        """The figures, names, addresses and other short runs that were replaced, each old one with the new."""
        if not (self.old and self.new):
            return []
        if self.old.text == self.new.text:
            found = [(section(self.old), section(self.new))]
            found += [(old.url, new.url) for old, new in zip(self.old.links, self.new.links, strict=False)]
            return [(old, new) for old, new in found if old != new and not (old.startswith("@") or new.startswith("@"))]
        runs = zip(self.words, self.words[1:], strict=False)
        found = [
            (old.strip(), new.strip()) for (one, old), (other, new) in runs if (one, other) == ("removed", "added")
        ]
        return list(dict.fromkeys(pair for pair in found if _is_value(*pair)))

    @cached_property
    def weight(self) -> int:
        """From 4 for a replaced figure, down to 0 for an edit of spelling or layout."""
        touched = " ".join(text for mark, text in self.words if mark != "kept")
        if self.old and self.new and _words(self.old.text) == _words(self.new.text):
            return 0
        if sentences.has_figure(touched):
            return 4 if self.kind == "changed" else 3
        return 2 if self.values or sentences.has_rule(touched) else 1


def section(entry: EvidenceEntry) -> str:
    """The headings above a statement, without its document's title."""
    return entry.place.removeprefix(entry.quotes[0].source.title).removeprefix(READ_WITH_SEPARATOR)


def entry_of(claim: Claim) -> EvidenceEntry:
    place = READ_WITH_SEPARATOR.join((claim.evidence.source.title, *claim.headings))
    return EvidenceEntry(text=claim.text, quotes=claim.quotes, place=place, cells=claim.cells)


def most_important(edits: Sequence[Edit], limit: int) -> list[Edit]:
    """In their own order. Only the first edits of a very long list are weighed."""
    ranked = sorted(range(min(len(edits), 50 * limit)), key=lambda at: -edits[at].weight)
    return [edits[at] for at in sorted(ranked[:limit])]


def between(old: Sequence[EvidenceEntry], new: Sequence[EvidenceEntry]) -> list[Edit]:
    """The edits that turn one version into the other, in the order of the text. Reordering is no edit."""
    new_at = {_identity(entry): at for at, entry in enumerate(new)}
    known = set(map(_identity, old))
    added = [at for at, entry in enumerate(new) if _identity(entry) not in known]
    # Each removed statement is placed just after the last one above it that stays.
    removed, place = [], 0
    for entry in old:
        if (at := new_at.get(_identity(entry))) is None:
            removed.append((place, entry))
        else:
            place = at + 1
    partners = _partners(removed, new, added)
    paired = set(partners.values())
    edits = [(at, 1, Edit(removed[partners[at]][1] if at in partners else None, new[at])) for at in added]
    edits += [(place, 0, Edit(entry, None)) for at, (place, entry) in enumerate(removed) if at not in paired]
    return list(_renamed_once([edit for *_, edit in sorted(edits, key=lambda placed: placed[:2])]))


def _partners(
    removed: Sequence[tuple[int, EvidenceEntry]], new: Sequence[EvidenceEntry], added: Sequence[int]
) -> dict[int, int]:
    """For the position of each new statement that rewords a removed one, that one's position in `removed`."""
    words = {at: set(_words(new[at].text)) for at in added}
    by_name, ahead = defaultdict(list), Counter[int]()
    for at in added:
        by_name[_name(new[at])].append(at)
    scored = []
    for index, (place, entry) in enumerate(removed):
        own, middle = set(_words(entry.text)), bisect_left(added, place) + ahead[place]
        ahead[place] += 1
        named = by_name.get(_name(entry), [])
        start = max(bisect_left(named, added[min(middle, len(added) - 1)]) - NEIGHBOURS, 0) if named else 0
        near = () if entry.cells else added[max(middle - NEIGHBOURS, 0) : middle + NEIGHBOURS]
        for at in {*named[start : start + 2 * NEIGHBOURS], *near}:
            score = 2 * len(own & words[at]) / max(len(own) + len(words[at]), 1)
            # As when a sentence loses or gains a long clause.
            is_within = min(len(own), len(words[at])) > MAX_VALUE_WORDS and (own <= words[at] or words[at] <= own)
            if score >= MIN_SIMILARITY or is_within or _name(entry) == _name(new[at]):
                scored.append((-score, section(entry) != section(new[at]), abs(at - place), index, at))
    partners: dict[int, int] = {}
    taken = set()
    for *_, index, at in sorted(scored):
        if at not in partners and index not in taken:
            partners[at] = index
            taken.add(index)
    return partners


def _renamed_once(edits: Sequence[Edit]) -> Iterator[Edit]:
    """A new heading is one edit, however many statements stand under it."""
    seen = set()
    for edit in edits:
        if edit.old and edit.new and _identity(edit.old)[1:] == _identity(edit.new)[1:]:
            if (headings := (section(edit.old), section(edit.new))) in seen:
                continue
            seen.add(headings)
        yield edit


def _identity(entry: EvidenceEntry) -> tuple[str, ...]:
    # A link to another document is left out, since its address changes when this one is moved.
    urls = (link.url for link in entry.links if not link.url.startswith("@"))
    return section(entry), " ".join(entry.text.split()), *urls


def _name(entry: EvidenceEntry) -> str:
    """What stays when a row is edited, or a statement is put under another heading."""
    return entry.text[entry.cells[0].start : entry.cells[0].end] if entry.cells else entry.text


def _words(text: str) -> list[str]:
    return [word for token in _TOKEN.findall(fold(text)) if any(map(str.isalnum, word := token.strip()))]


def _is_value(old: str, new: str) -> bool:
    before, after = _words(old), _words(new)
    return before != after and all(0 < len(side) <= MAX_VALUE_WORDS for side in (before, after))
