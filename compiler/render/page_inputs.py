"""Finds the revisions behind a page: those that it quotes, and those that its names and links come from."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from compiler.extract.subjects import is_address
from compiler.pages.page_model import Page, PageMeta
from compiler.render.page_markdown import RenderedPage
from store.db import Connection
from store.git import file_versions

PAGE_LINK = re.compile(r"(?<!\\)\]\((?:\.\./)?(?:pages/)?([^\s()/:]+)\.md\)")


class RevisionTracer:
    """For one team's pages, as they are in one snapshot."""

    def __init__(self, db: Connection, team: int) -> None:
        self._db, self._team = db, team
        self._naming = cache(partial(file_versions.parsed_text_with_name, db, team))

    def of_page(self, page: Page, rendered: RenderedPage) -> list[int]:
        head, linked = page.head, set(PAGE_LINK.findall(rendered.body))
        parsed_texts, units = self._of_titles([head, *(other for other in _neighbours(page) if other.slug in linked)])
        parsed_texts.update(quote.parsed_text for quote in rendered.citations)
        # A model saw the whole document or thread when it worded a claim.
        units.update(page.units)
        for named in (head, *(listed for _, listed, _ in page.directory)):
            units.update(found.at[0] for found in named.entities)
        if head.aliases:
            units.update(file_versions.redirects_to(self._db, self._team, list(filter(is_address, head.keys))))
        if head.redirects:
            parsed_texts.update(parsed_text for key in head.keys for parsed_text in self._naming(key))
        return file_versions.revisions_of(self._db, parsed_texts, units)

    def of_summary(self, page: Page) -> list[int]:
        """The revisions behind the page's line in the index."""
        parsed_texts, units = self._of_titles([page.head])
        prose = page.outline and page.outline.summary
        for statement in [*page.statements()[:1], *(prose.statements if prose else ())]:
            parsed_texts.update(quote.parsed_text for quote in statement.claim.quotes)
            units.add(statement.at[0])
        return file_versions.revisions_of(self._db, parsed_texts, units)

    def _of_titles(self, heads: Iterable[PageMeta]) -> tuple[set[int], set[int]]:
        """The parsed texts and the units that name these pages."""
        parsed_texts: set[int] = set()
        units: set[int] = set()
        for head in heads:
            units.update(document.unit for document in head.documents)
            units.update(found.at[0] for found in head.entities[:1])
            if head.saved:
                parsed_texts.update(file_versions.answered_from(self._db, head.saved.id))
            elif head.redirects or not (head.documents or head.entities):
                parsed_texts.update(self._naming(head.key))
        return parsed_texts, units


def _neighbours(page: Page) -> Iterator[PageMeta]:
    """Every page that this one may link to."""
    yield from (*page.related, *page.backlinks, *(head for _, head, _ in page.directory))
    for heads in page.targets.values():
        yield from heads
