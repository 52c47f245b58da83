"""Records what an article rests on, and tells whether all of that still stands for a reader."""

import hashlib
from collections.abc import Collection, Iterable, Set
from typing import TYPE_CHECKING, NamedTuple

from compiler.link import relations
from compiler.link.relations import Relations
from schema.derived import Article, Evidence
from store.raw import parsed
from store.wiki import articles

if TYPE_CHECKING:
    from compiler.pages.catalog import Catalog


class ValidArticle(NamedTuple):
    article: Article
    units: frozenset[int]  # behind it


def blank(catalog: "Catalog", title: str, units: Collection[int], quotes: Iterable[Evidence]) -> Article:
    """An article without text, for a prompt that holds these quotes, and names or claims from these units.

    A model saw the whole document or thread when it worded a claim, so the article rests on all of it.
    """
    parsed_texts = frozenset[int]().union(*parsed.of_units(catalog.view.db, units).values())
    sources = articles.sources(catalog.view, parsed_texts)
    changes = _changes(catalog, set(quotes), sources.units)
    return Article(title=title, parsed_texts=parsed_texts, withheld=sources.withheld, changes=changes)


def checked(catalog: "Catalog", article: Article) -> ValidArticle | None:
    """None if a source has gone or closed, a review has changed one, or something that it says has been overtaken."""
    view = catalog.view
    if view.approved_only or None in catalog.rules.drafted or (article.expires and article.expires <= catalog.day):
        return None
    sources = articles.sources(view, article.parsed_texts)
    if sources.units.keys() != article.parsed_texts or sources.withheld != article.withheld:
        return None
    is_current = article.changes >= _changes(catalog, set(article.citations), sources.units)
    return ValidArticle(article, frozenset(sources.units.values())) if is_current else None


def _changes(catalog: "Catalog", quotes: Set[Evidence], unit_of: dict[int, int]) -> frozenset[str]:
    """A hash for each change or dispute of the claims at these quotes. It outlasts a new wording of the claims."""
    view = catalog.view
    units = {unit_of[quote.parsed_text] for quote in quotes if quote.parsed_text in unit_of}
    cited = [stored for stored in view.claims_in(units) if stored.claim.evidence in quotes] if units else []
    claims, links = relations.gather(view, cited)
    linked = Relations([stored for stored in claims if stored.shared], links, catalog.conventions, catalog.day)
    aside = catalog.versions.set_aside(units) if units else set()
    found: list[tuple[str, ...]] = []
    for stored in cited:
        mark = stored.claim.evidence.mark
        found += [(mark, change.kind, change.by.claim.evidence.mark) for change in linked.changes(stored.at)]
        found += [(mark, "disputed", other.claim.evidence.mark) for other in linked.conflicting(stored.at)]
        found += [(mark, "set aside")] if stored.at[0] in aside else []
    return frozenset(hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16] for parts in found)
