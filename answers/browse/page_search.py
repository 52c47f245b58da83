"""Finds a reader's pages by title, alias and summary.

The index proposes pages. The team's stored page is used if it is current and the reader can read all of the repo, and
otherwise the reader's own catalog says whether there is such a page and what it is called.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from answers.wiki_view import TeamPage, WikiView
from compiler.pages import assemble_page, summary
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import PageMeta
from store.git import file_versions
from store.search import page_index
from store.search.page_index import PageEntry, PageQuery
from text.naming import key_phrases
from text.words import key_of, terms, words

MAX_PAGES, MAX_CANDIDATES, MAX_AUDITED = 5, 20, 50
MAX_QUERY_WORDS, MAX_NAME_WORDS, MIN_PREFIX = 40, 6, 3
# The ways in which a page can match, best first.
EXACT, IN_NAME, NAMED_IN_QUERY, IN_SUMMARY = range(4)
Rank = tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class FoundPage:
    team: int
    slug: str
    title: str
    summary: str
    revisions: Sequence[int]  # those that its title and summary come from


def find(wiki: WikiView, text: str, teams: list[int]) -> list[FoundPage]:
    """The best pages first."""
    query = _query(text)
    entries = _candidates(wiki, query, teams)
    reader = wiki.reader
    is_narrowed = reader.as_of or reader.outbound or reader.only_items is not None
    stored = page_index.stored_lines(wiki.db, reader, entries) if entries and not is_narrowed else {}
    found: dict[tuple[int, str], FoundPage] = {}
    for at, (team, entry) in enumerate(entries):
        if line := stored.get(at):
            found.setdefault((team, line.slug), FoundPage(team=team, **vars(line)))
        else:
            for meta in _pages_of(wiki.catalog(team), entry):
                if (team, meta.slug) not in found:
                    page = _described(wiki, team, meta, entry)
                    if _rank(query, _readable_names(meta, entry), page.summary):
                        found[team, meta.slug] = page
        if len(found) >= MAX_PAGES:
            break
    return list(found.values())[:MAX_PAGES]


def metas(wiki: WikiView, text: str) -> Iterator[TeamPage]:
    """The pages that `find` gives, for a caller that needs more of them than their titles."""
    for page in find(wiki, text, wiki.teams()):
        if meta := wiki.catalog(page.team).by_slug(page.slug):
            yield page.team, meta


def shown(wiki: WikiView, pages: Sequence[FoundPage]) -> set[tuple[str, int]]:
    """The revisions that the audit log lists. A summary of very many, such as an area's, only counts them."""
    revisions = [revision for page in pages if len(page.revisions) <= MAX_AUDITED for revision in page.revisions]
    return page_index.numbered(wiki.db, revisions) if revisions else set()


def _query(text: str) -> PageQuery:
    said = words(text)[:MAX_QUERY_WORDS]
    wanted = terms(" ".join(said))
    spans = (said[start : start + size] for size in range(1, MAX_NAME_WORDS + 1) for start in range(len(said)))
    # In a long question, a single everyday word does not name a page.
    phrases = (span for span in spans if len(span) > 1 or len(wanted) <= 3 or not key_phrases.is_ordinary(span[0]))
    keys = {key_of(" ".join(span)) for span in phrases if terms(" ".join(span))}
    is_partial = bool(said) and len(said[-1]) >= MIN_PREFIX and terms(said[-1]) == wanted[-1:] != []
    # A whole word is not the start of a longer one: "leave" does not find "leaver".
    prefix = said[-1] if is_partial and not key_phrases.is_ordinary(said[-1]) else None
    return PageQuery(terms=wanted, prefix=prefix, whole=key_of(text), keys=keys | {key_of(text)})


def _candidates(wiki: WikiView, query: PageQuery, teams: list[int]) -> list[tuple[int, PageEntry]]:
    found = page_index.matching(wiki.db, wiki.reader, teams, query, MAX_CANDIDATES) if query.whole else []
    ranked = ((_rank(query, entry.names, entry.summary), at) for at, (_, entry) in enumerate(found))
    return [found[at] for _, at in sorted((rank, at) for rank, at in ranked if rank)]


def _rank(query: PageQuery, names: Sequence[str], line: str) -> Rank | None:
    """Lower is better. Of names that hold the query the shortest wins, and of names that it holds the longest."""
    for at, name in enumerate(names):
        if key_of(name) == query.whole:
            return EXACT, min(at, 1)
    if _holds(query, " ".join(names)):
        return IN_NAME, len(terms(names[0]))
    if named := [name for name in names if key_of(name) in query.keys or _holds_most_of(query, name)]:
        return NAMED_IN_QUERY, -max(len(set(query.terms).intersection(terms(name))) for name in named)
    return (IN_SUMMARY, 0) if _holds(query, " ".join([*names, line])) else None


def _holds(query: PageQuery, text: str) -> bool:
    own = set(terms(text))
    if not query.terms or not own.issuperset(query.terms[:-1]):
        return False
    return query.terms[-1] in own or any(query.prefix and term.startswith(query.prefix) for term in own)


def _holds_most_of(query: PageQuery, name: str) -> bool:
    own = set(terms(name))
    return len(own.intersection(query.terms)) >= max(2, len(own) * 2 / 3)


def _pages_of(catalog: Catalog, entry: PageEntry) -> list[PageMeta]:
    if entry.kind:
        return [meta for meta in catalog.kinds[entry.kind].named({entry.key}) if entry.slug in (None, meta.slug)]
    if entry.answer:
        return [meta for meta in catalog.named([entry.key]) if meta.saved and meta.saved.id == entry.answer]
    return catalog.reached([entry.key])


def _readable_names(meta: PageMeta, entry: PageEntry) -> list[str]:
    """Another entry's names may come from what the reader cannot read."""
    return [meta.title, *meta.aliases, *(entry.names if entry.unit else ())]


def _described(wiki: WikiView, team: int, meta: PageMeta, entry: PageEntry) -> FoundPage:
    catalog = wiki.catalog(team)
    is_document = not meta.entities and [document.unit for document in meta.documents[:1]] == [entry.unit]
    if entry.unit and is_document and not page_index.is_screened(wiki.db, entry.unit):
        line, quoted = entry.summary, []
    else:
        page = assemble_page.page(catalog, meta)
        line = summary.one_line(page)
        quoted = [quote.parsed_text for first in page.statements()[:1] for quote in first.claim.quotes]
        quoted += page.article.parsed_texts if page.article else ()
        quoted += [quote.parsed_text for quote in meta.saved.citations] if meta.saved else []
    revisions = file_versions.revisions_of(wiki.db, quoted, meta.units | meta.named_from)
    return FoundPage(team=team, slug=meta.slug, title=meta.title, summary=line, revisions=revisions)
