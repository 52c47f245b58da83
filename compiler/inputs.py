"""Finds the revisions behind a page: those that it quotes, and those that its names and links come from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from compiler.pages import Head, Page, Statement
from compiler.render import Rendered
from compiler.subjects import is_address
from store.queries import column
from store.wiki import View

PAGE_LINK = re.compile(r"(?<!\\)\]\((?:\.\./)?(?:pages/)?([^\s()/:]+)\.md\)")


@dataclass(kw_only=True)
class _Sources:
    renditions: set[int] = field(default_factory=set)
    units: set[int] = field(default_factory=set)
    names: set[str] = field(default_factory=set)  # the keys of pages that no document or model has named
    addresses: set[str] = field(default_factory=set)  # the stubs that redirect to these give aliases
    answer: str | None = None

    def add_title(self, head: Head) -> None:
        self.units.update(document.unit for document in head.documents)
        self.units.update(found.at[0] for found in head.entities[:1])
        if head.redirects or not (head.documents or head.entities or head.saved):
            self.names.add(head.key)

    def add_statements(self, statements: Iterable[Statement]) -> None:
        """A model words a claim with the claim's whole unit before it."""
        for statement in statements:
            self.renditions.update(quote.rendition for quote in statement.claim.quotes)
            self.units.add(statement.at[0])

    def revisions(self, view: View) -> list[int]:
        sets = {name: list(getattr(self, name)) for name in ("renditions", "units", "names", "addresses")}
        reader = {"team": view.team, "standings": ["open", "approved"], **view.reader.parameters}
        return column(view.db, "versions.behind", answer=self.answer, **sets, **reader)


def of_page(view: View, page: Page, rendered: Rendered) -> list[int]:
    head, sources = page.head, _own(page)
    sources.renditions.update(quote.rendition for quote in rendered.citations)
    sources.units.update(page.units)
    for named in (head, *(listed for _, listed, _ in page.directory)):
        sources.units.update(found.at[0] for found in named.entities)
    sources.addresses.update(filter(is_address, head.keys if head.aliases else ()))
    sources.names.update(head.keys if head.redirects else ())
    linked = set(PAGE_LINK.findall(rendered.body))
    for other in _neighbours(page):
        if other.slug in linked:
            sources.add_title(other)
    return sources.revisions(view)


def of_summary(view: View, page: Page) -> list[int]:
    """Those behind its line in the index."""
    sources = _own(page)
    sources.add_statements(page.statements()[:1])
    if page.outline and page.outline.summary:
        sources.add_statements(page.outline.summary.statements)
    return sources.revisions(view)


def _own(page: Page) -> _Sources:
    sources = _Sources(answer=page.head.saved.id if page.head.saved else None)
    sources.add_title(page.head)
    return sources


def _neighbours(page: Page) -> Iterator[Head]:
    """Every page that this one may link to."""
    yield from (*page.related, *page.backlinks, *(head for _, head, _ in page.directory))
    for heads in page.targets.values():
        yield from heads
