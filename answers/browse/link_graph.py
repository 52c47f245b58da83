"""Which of a reader's pages refer to which."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from answers.reader_service import ReaderService, entry, head_of
from schema.api.responses import PageEntry
from store.wiki import browsing

MAX_PAGES = 40


@dataclass(frozen=True, kw_only=True)
class Graph:
    pages: dict[str, PageEntry]  # by slug, the most linked first
    links: list[tuple[str, str]]
    centre: PageEntry | None
    omitted: int  # linked pages that did not fit


def of_team(desk: ReaderService, team: str, around: str | None = None) -> Graph:
    """The most linked pages, or one page and its neighbours."""
    with desk.catalog(team) as catalog:
        centre = head_of(catalog, around).slug if around else None
        heads = list(catalog.after(""))
        view, reached, homes = catalog.view, defaultdict(set), defaultdict(set)
        for head in heads:
            for key in head.keys:
                reached[key].add(head.slug)
            for unit in head.units:
                homes[unit].add(head.slug)
        named = browsing.references(view.db, view.reader, view.team, reached)
    # A conversation has no page of its own, so it joins the pages that it speaks of.
    about = {unit: {slug for key in keys for slug in reached[key]} for unit, keys in named.items()}
    pairs = ((a, b) for unit, slugs in about.items() for a in homes[unit] or slugs for b in slugs if a != b)
    links = {(min(pair), max(pair)) for pair in pairs}
    degrees = Counter(slug for pair in links for slug in pair)
    among = {centre, *(slug for pair in links if centre in pair for slug in pair)} if centre else set(degrees)
    entries = {head.slug: entry(head) for head in heads}
    ranked = sorted(among & entries.keys(), key=lambda slug: (slug != centre, -degrees[slug], slug))
    pages = {slug: entries[slug] for slug in ranked[:MAX_PAGES]}
    return Graph(
        pages=pages,
        links=sorted(pair for pair in links if pages.keys() >= set(pair)),
        centre=entries.get(centre or ""),
        omitted=len(ranked) - len(pages),
    )
