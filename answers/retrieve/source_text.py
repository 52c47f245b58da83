"""Turns a document or thread into entries of evidence, leaving out whatever a review or a draft rule has cut."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice

from answers.presentation import source_url
from compiler.extract.title_and_type import address
from compiler.review import uncut_text
from compiler.verify.evidence import EvidenceEntry
from compiler.versions.in_force import Versions
from schema.derived import Evidence, Provenance, is_address
from schema.documents import Hyperlink
from schema.events import CORRECTIONS
from schema.settings import Settings
from schema.versions import VersionStatus
from store.search.source_texts import SourceReader, UnitContents
from store.wiki.wiki_reader import WikiReader

BATCH_SIZE = 20
_MENTION = re.compile(r"@([^\s@]+(?: [^\s@]+){0,4})")
_ABSOLUTE = re.compile(r"(?i)https?://|mailto:|tel:")


@dataclass(frozen=True, kw_only=True)
class SourceText:
    """One document or thread, as a reader gets it."""

    unit: int
    entries: Sequence[EvidenceEntry]  # never empty
    rows: Sequence[EvidenceEntry]  # the rows of its tables, each in one piece however long
    linked: Mapping[Evidence, Sequence[Evidence]]  # for an entry's quote, the openings of the documents it links to
    is_replaced: bool  # it is an earlier revision of a file
    is_correction: bool
    version: VersionStatus | None = None
    omitted_rows: Counter[int]  # by a row's offset, how many after it were not loaded

    @property
    def source(self) -> Provenance:
        return self.entries[0].quotes[0].source

    @property
    def is_chat(self) -> bool:
        return self.source.kind == "message"

    @cached_property
    def parsed_texts(self) -> frozenset[int]:
        return frozenset(self._positions)

    def positions(self, quotes: Iterable[Evidence]) -> list[int]:
        """The positions of the entries that overlap these quotes, in order."""
        found: set[int] = set()
        for quote in quotes:
            own = self._positions.get(quote.parsed_text, range(0))
            first = bisect_left(own, quote.start, key=self._start)
            after = bisect_left(own, quote.start + len(quote.quote), key=self._start)
            found.update(at for at in own[max(first - 1, 0) : after] if self.entries[at].quotes[0].overlaps(quote))
        return sorted(found)

    def with_lead_ins(self, positions: Iterable[int]) -> list[int]:
        """Adds the entry that introduces each one's list or thread. "You may never:" changes what an item means."""
        found, searched = set(positions), set()
        for position in sorted(found):
            entry = self.entries[position]
            if entry.lead_in and (entry.place, entry.lead_in) not in searched:
                searched.add((entry.place, entry.lead_in))
                above = (
                    at
                    for at in reversed(range(position))
                    if uncut_text.as_lead_in(self.entries[at].text) == entry.lead_in
                )
                found.update(islice(above, 1))
        return sorted(found)

    def _start(self, position: int) -> int:
        return self.entries[position].quotes[0].start

    @cached_property
    def _positions(self) -> dict[int, Sequence[int]]:
        grouped = groupby(range(len(self.entries)), lambda at: self.entries[at].quotes[0].parsed_text)
        return {parsed_text: list(positions) for parsed_text, positions in grouped}


@dataclass(frozen=True, kw_only=True)
class SourceLoader:
    sources: SourceReader
    settings: Settings

    def load(self, units: Collection[int], near: Collection[Evidence] | None = None) -> dict[int, SourceText]:
        """Those of these units of which the reader gets anything. With `near`, large tables lack their other rows."""
        contents = self.sources.contents(units, near).values()
        targets = self.sources.linked({key for unit in contents for key in _addresses(unit)})
        names = self.sources.known_names(
            {
                name
                for unit in contents
                for text in unit.parsed_texts
                for name in _possible_names(text.source, text.text)
            }
        )
        built = (self._build(unit, targets, names) for unit in contents)
        view = WikiReader(db=self.sources.db, reader=self.sources.reader, team=self.sources.team)
        statuses = {unit: version.status for unit, version in Versions(view).of(units).items()}
        return {text.unit: replace(text, version=statuses.get(text.unit)) for text in built if text.entries}

    def stream(self, units: Sequence[int], near: Collection[Evidence] | None = None) -> Iterator[SourceText]:
        """Loads a few at a time, since a caller usually stops early."""
        for start in range(0, len(units), BATCH_SIZE):
            batch = units[start : start + BATCH_SIZE]
            loaded = self.load(batch, near)
            yield from (loaded[unit] for unit in batch if unit in loaded)

    def _build(self, contents: UnitContents, targets: Mapping[str, Evidence], names: Collection[str]) -> SourceText:
        entries, rows, linked = list[EvidenceEntry](), list[EvidenceEntry](), {}
        for entry in uncut_text.whole_entries(contents):
            if entry.links:
                linked[entry.quotes[0]] = [targets[link.url] for link in entry.links if link.url in targets]
                entry = replace(entry, links=tuple(self._absolute(entry.links, targets)))
            rows += [entry] if entry.cells else []
            entries += uncut_text.in_parts(entry)
        entries += uncut_text.described(contents)
        if entries and entries[0].quotes[0].source.kind == "message":
            entries = _in_thread(entries, names)
        return SourceText(
            unit=contents.unit,
            entries=entries,
            rows=rows,
            linked=linked,
            is_replaced=contents.is_replaced,
            omitted_rows=contents.omitted_rows,
            is_correction=contents.origin == CORRECTIONS,
        )

    def _absolute(self, links: Iterable[Hyperlink], targets: Mapping[str, Evidence]) -> Iterator[Hyperlink]:
        for link in links:
            url = source_url(self.settings, targets[link.url]) if link.url in targets else link.url
            if _ABSOLUTE.match(url):
                yield replace(link, url=url)


def _addresses(contents: UnitContents) -> Iterator[str]:
    for text in contents.parsed_texts:
        links = (link for block in text.document.blocks for link in block.links)
        keys = (address(link.url, text.source.path, contents.origin) for link in links)
        yield from (key for key in keys if key and is_address(key))


def _in_thread(entries: Sequence[EvidenceEntry], names: Collection[str]) -> list[EvidenceEntry]:
    """Gives each entry the people of its thread, and each reply the thread's opening."""
    people = [author for entry in entries if (author := entry.quotes[0].source.author)]
    for entry in entries:
        people += [name for name in _possible_names(entry.quotes[0].source, entry.text) if name in names]
    everyone, opening = tuple(dict.fromkeys(people)), entries[0]
    lead_in = uncut_text.as_lead_in(opening.text)
    return [
        replace(entry, people=everyone, lead_in=entry.lead_in or ("" if entry is opening else lead_in))
        for entry in entries
    ]


def _possible_names(source: Provenance, text: str) -> Iterator[str]:
    """The text does not show where a mentioned name ends, so this gives each place where it might."""
    for mention in _MENTION.findall(text) if source.kind == "message" else ():
        yield from (mention[: word.end()] for word in re.finditer(r"\w+", mention))
