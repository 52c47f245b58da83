"""Keeps the index by which search finds pages.

A document is indexed by itself, so that it is found by exactly those who can read it. Any other page is indexed as the
whole team has it, or else as someone who can read everything would.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from compiler.pages import summary
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta
from schema.derived import is_address
from store.acl import access
from store.db import Connection
from store.search import page_index
from store.search.page_index import PageEntry
from store.wiki.wiki_reader import WikiReader

BATCH_SIZE = 100


def add_stored(db: Connection, team: int, meta: PageMeta, line: str) -> None:
    if _needs_own_entry(meta):
        page_index.add(db, team, [replace(_entry(meta), summary=line, slug=meta.slug)])


def refresh(db: Connection, team: int, shared: Catalog, stale: Collection[str]) -> None:
    """Indexes the changed documents, the saved answers and the pages that the team's repo does not have."""
    units = sorted(int(key[1:]) for key in stale if key[:1] == "#" and key[1:].isdigit())
    for start in range(0, len(units), BATCH_SIZE):
        page_index.add(db, team, _documents(db, team, units[start : start + BATCH_SIZE]))
    for answer in page_index.unindexed_answers(db, team):
        page_index.set_answer(db, team, answer)
    keys = set(page_index.take_restricted(db, team, stale, units)) if stale else set()
    if stale and page_index.has_restricted(db, team):
        reader = replace(access.unrestricted_reader(db), ignore_expiry=True)
        everything = Catalog(WikiReader(db=db, reader=reader, team=team))
        keys |= {meta.key for meta in everything.reached(stale)}
        keys |= {key for kind in everything.kinds.values() for key in kind.affected(set(stale), keys)}
        page_index.take_restricted(db, team, keys, [])
        stored = {(meta.slug, *_names(meta)) for meta in shared.named(keys)}
        metas = filter(_needs_own_entry, everything.named(keys))
        page_index.add(db, team, (_entry(meta) for meta in metas if (meta.slug, *_names(meta)) not in stored))


def _needs_own_entry(meta: PageMeta) -> bool:
    return not meta.saved and bool(meta.entities or not meta.documents)


def _names(meta: PageMeta) -> list[str]:
    return [meta.title, *meta.aliases]


def _entry(meta: PageMeta) -> PageEntry:
    units = sorted(meta.named_from.union(stored.at[0] for stored in meta.entities))
    return PageEntry(key=meta.key, names=_names(meta), kind=meta.kind, units=units)


def _documents(db: Connection, team: int, units: list[int]) -> Iterator[PageEntry]:
    for unit, subject, claims in page_index.take_documents(db, team, units):
        # Unlike its name, a document's address leads to one page.
        key = subject.redirect or next(filter(is_address, subject.keys), subject.key)
        line = summary.of_document(subject, claims)
        yield PageEntry(key=key, names=[subject.name, *subject.aliases], summary=line, unit=unit)
