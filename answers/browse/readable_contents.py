"""The folders and pages of one wiki as one reader sees them, for laying out areas."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

from answers.wiki_view import WikiView
from compiler.navigation.contents import ANSWERS, OVERVIEW, PEOPLE, SUBJECTS, Contents, ListedPage, other_path
from compiler.pages import assemble_page, summary
from compiler.pages.catalog import saved_answer_meta
from compiler.pages.page_structure import PageMeta
from schema.derived import FOLDERS, OVERVIEW_KEY, Filing
from store.git import stored_pages
from store.wiki import folders
from store.wiki.folders import Entry, FolderSample, ReadableFolders

KEYS_AT_ONCE = 500
# A front page looks through no more names than this for the pages of a collection. If more remain, it links to it.
KEYS_FOR_FRONT_PAGE = (20, 200)


class ReadableContents(Contents):
    def __init__(self, wiki: WikiView, team: int) -> None:
        self._wiki, self._team, self._catalog = wiki, team, wiki.catalog(team)
        self._folders = ReadableFolders(self._catalog.view)
        self._metas: dict[str, PageMeta] = {}
        self._listed: dict[str, ListedPage] = {}
        self._count = cache(self._counted)

    def folders(self, path: str) -> Sequence[FolderSample]:
        return self._folders.samples(path)

    def ends(self, path: str) -> Sequence[Entry]:
        return self._folders.ends(path)

    def entries(self, path: str) -> Sequence[Entry]:
        if path.startswith(FOLDERS):
            return self._folders.entries(path)
        metas = [meta for found in self._collected(path, iter(lambda: KEYS_AT_ONCE, 0)) for meta in found or ()]
        self._metas |= {meta.slug: meta for meta in metas}
        return [Entry(meta.slug, meta.title, Filing(path=path), meta.type) for meta in metas]

    def count(self, path: str) -> int:
        return self._count(path)

    def _counted(self, path: str) -> int:
        count = 0
        for found in self._collected(path, iter(KEYS_FOR_FRONT_PAGE)):
            if found is None or (count := count + len(found)) > 1:
                return 2
        return count

    def sources(self, entry: Entry) -> Sequence[int]:
        if entry.unit:
            return entry.sources
        return list(self._wiki.behind_titles([(self._team, self._metas[entry.name])]))

    def metas(self, entries: Sequence[Entry]) -> list[PageMeta]:
        """The pages of these entries, in order and each once."""
        addresses = folders.addresses(self._catalog.view, (entry.unit for entry in entries if entry.unit))
        self._catalog.resolve(chain(*addresses.values()))
        found = []
        for entry in entries:
            reached = self._catalog.reached(addresses[entry.unit]) if entry.unit else [self._metas[entry.name]]
            found += [meta for meta in reached if entry.unit in meta.units] or reached
        return list({meta.slug: meta for meta in found}.values())

    def pages(self, entries: Sequence[Entry]) -> list[ListedPage]:
        metas = self.metas(entries) if entries else []
        for meta in self._catalog.prefetching(meta for meta in metas if meta.slug not in self._listed):
            page = assemble_page.page(self._catalog, meta)
            quotes = (quote for statement in page.statements()[:1] for quote in statement.claim.quotes)
            behind = self._wiki.made_from(quotes) | self._wiki.behind_titles([(self._team, meta)]) | page.parsed_texts
            self._listed[meta.slug] = ListedPage(meta.slug, meta.title, summary.one_line(page), frozenset(behind))
        return [self._listed[meta.slug] for meta in metas]

    def _collected(self, path: str, sizes: Iterator[int]) -> Iterator[list[PageMeta] | None]:
        """The pages of a collection, from batches of keys of these sizes. None says that keys are left over."""
        catalog, view = self._catalog, self._catalog.view
        if path == ANSWERS:
            saved = view.saved(stored_pages.saved_answer_keys(view.db, self._team))
            yield [saved_answer_meta(answer, shared=shared) for answer, shared in saved]
        if path in (OVERVIEW, PEOPLE):
            yield self._named(path, [OVERVIEW_KEY] if path == OVERVIEW else folders.keys_of_people(view))
        kind, start = catalog.kinds.get(path.removesuffix("/")), ""
        if not kind and path != SUBJECTS:
            return
        for size in sizes:
            listed = kind.keys_from(start, size) if kind else folders.subject_keys(view, start, size)
            keys = list(islice(sorted({key for key in listed if key >= start}), size))
            yield list(kind.named(set(keys))) if kind else self._named(path, keys)
            if len(keys) < size:
                return
            start = keys[-1] + " "
        yield None

    def _named(self, path: str, keys: Sequence[str]) -> list[PageMeta]:
        led_to = self._catalog.resolve(keys)
        return [meta for key in keys for meta in led_to[key] if meta.key == key and other_path(meta) == path]
