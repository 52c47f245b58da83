"""Builds the graph of links between the pages that a reader can see."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from answers.presentation import page_entry
from answers.reader_service import ReaderService, find_page
from schema.api.responses import PageEntry
from store.wiki import browsing

MAX_PAGES = 40


@dataclass(frozen=True, kw_only=True)
class LinkGraph:
    pages: dict[str, PageEntry]  # by slug, the most linked first
    links: list[tuple[str, str]]
    centre: PageEntry | None
    omitted: int  # linked pages that did not fit


def of_team(service: ReaderService, team: str, around: str | None = None) -> LinkGraph:
    """The graph of a team's most linked pages, or of the page `around` and its neighbours."""
    with service.catalog(team) as catalog:
        centre = find_page(catalog, around).slug if around else None
        metas = list(catalog.after(""))
        view, slugs_by_key, slugs_by_unit = catalog.view, defaultdict(set), defaultdict(set)
        for meta in metas:
            for key in meta.keys:
                slugs_by_key[key].add(meta.slug)
            for unit in meta.units:
                slugs_by_unit[unit].add(meta.slug)
        references = browsing.references(view.db, view.reader, view.team, slugs_by_key)
    # A thread has no page of its own, so it links the pages that it mentions to each other.
    mentioned = {unit: {slug for key in keys for slug in slugs_by_key[key]} for unit, keys in references.items()}
    pairs = ((a, b) for unit, slugs in mentioned.items() for a in slugs_by_unit[unit] or slugs for b in slugs if a != b)
    links = {(min(pair), max(pair)) for pair in pairs}
    degrees = Counter(slug for pair in links for slug in pair)
    candidates = {centre, *(slug for pair in links if centre in pair for slug in pair)} if centre else set(degrees)
    entries = {meta.slug: page_entry(meta) for meta in metas}
    ranked = sorted(candidates & entries.keys(), key=lambda slug: (slug != centre, -degrees[slug], slug))
    pages = {slug: entries[slug] for slug in ranked[:MAX_PAGES]}
    return LinkGraph(
        pages=pages,
        links=sorted(pair for pair in links if pages.keys() >= set(pair)),
        centre=entries.get(centre or ""),
        omitted=len(ranked) - len(pages),
    )
