"""Finds the acronyms, long forms and former names in a query that the reader's own sources give other names for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from schema.derived import Definition
from store.acl.access import Reader
from store.db import Connection
from store.search import definitions
from store.search.definitions import StoredDefinition
from text.naming import acronyms
from text.naming.names import EVERYDAY
from text.word_lists import ARTICLES
from text.words import commonness, key_of, terms

MAX_QUERY_WORDS = 60
_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|(?!(?<=['’])s\b)[^\W_]+(?:&[^\W_]+)*")


@dataclass(frozen=True, kw_only=True)
class OtherName:
    name: str
    definition: Definition  # its `evidence` is the text to cite
    passage: int  # the id of the passage that holds that text
    unit: int


@dataclass(frozen=True, kw_only=True)
class NamedSpan:
    """`query[start:end]` has these other names. With none, it is an ordinary word that only looks like an acronym."""

    start: int
    end: int
    names: tuple[OtherName, ...]


def find(db: Connection, reader: Reader, query: str, *, team: int | None) -> list[NamedSpan]:
    """The spans of the query that have other names, in order. Of two that overlap, the longer is kept."""
    spans = {span: _keys(query[span[0] : span[1]]) for span in _spans(query)}
    stored = definitions.naming(db, reader, set().union(*spans.values()), team=team)
    shouted = query.isupper() and len(query.split()) > 2  # then capitals say nothing
    found: list[NamedSpan] = []
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]) if stored else ():
        if not any(start < other.end and other.start < end for other in found):
            written = query[start:end].lower() if shouted else query[start:end]
            names = _names(written, spans[start, end], stored)
            if names or (not shouted and terms(written) and any(known.name == written.upper() for *_, known in stored)):
                found.append(NamedSpan(start=start, end=end, names=names))
    return sorted(found, key=lambda span: span.start)


def _spans(query: str) -> Iterator[tuple[int, int]]:
    words = list(islice(_WORD.finditer(query), MAX_QUERY_WORDS))
    for at, first in enumerate(words):
        if first[0].lower() not in ARTICLES or first[0].isupper():
            yield from ((first.start(), last.end()) for last in words[at : at + acronyms.MAX_WORDS])


def _keys(written: str) -> set[str]:
    return {key_of(written), key_of(written.removesuffix("s")) if " " not in written else ""} - {""}


def _names(written: str, keys: set[str], stored: Sequence[StoredDefinition]) -> tuple[OtherName, ...]:
    direct = [other for own, other in _both_ways(stored) if key_of(own) in keys and _is_meant(written, own)]
    names = {key_of(other.name): other for other in reversed(direct)}
    # A thing may have been renamed twice, or have an acronym too. But two meanings of one acronym are not one thing.
    through = {
        key for key, other in names.items() if (other.definition.kind, other.definition.name) != ("acronym", other.name)
    }
    further = {key_of(other.name): other for own, other in _both_ways(stored) if key_of(own) in through}
    return (*reversed(names.values()), *(other for key, other in further.items() if key not in {*names, *keys}))


def _both_ways(stored: Sequence[StoredDefinition]) -> Iterator[tuple[str, OtherName]]:
    for passage, unit, definition in stored:
        yield definition.name, OtherName(name=definition.meaning, definition=definition, passage=passage, unit=unit)
        yield definition.meaning, OtherName(name=definition.name, definition=definition, passage=passage, unit=unit)


def _is_meant(written: str, name: str) -> bool:
    """Whether the query's words, which have the name's key, mean that name and not an ordinary word."""
    if acronyms.is_acronym(name) and (name.isupper() or len(name) <= 4):
        return " " not in written and (acronyms.is_acronym(written) or not acronyms.is_word(written))
    return " " in name or written == name or (commonness(written) < EVERYDAY and written.count(" ") < 2)
