"""Finds the revisions behind a page: those that it quotes, and those that its names and links come from."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.render.page_markdown import RenderedPage
from schema.derived import is_address
from store.db import Connection
from store.git import file_versions

PAGE_LINK = re.compile(r"(?<!\\)\]\((?:\.\./)?(?:pages/)?([^\s()/:]+)\.md(?:#[^\s()]*)?\)")


class RevisionTracer:
    """For one team's pages, as they are in one snapshot."""

    def __init__(self, db: Connection, team: int) -> None:
        self._db, self._team = db, team
        self._naming = cache(partial(file_versions.parsed_text_with_name, db, team))

    def of_page(self, page: AssembledPage, rendered: RenderedPage) -> list[int]:
        meta, linked = page.meta, set(PAGE_LINK.findall(rendered.body))
        parsed_texts, units = self._of_titles([meta, *(other for other in _neighbours(page) if other.slug in linked)])
        parsed_texts.update(quote.parsed_text for quote in rendered.citations)
        parsed_texts.update(filter(None, (quote.picture.file for quote in rendered.citations if quote.picture)))
        # A model saw the whole document or thread when it worded a claim.
        units.update(page.units)
        parsed_texts.update(page.parsed_texts)
        for named in (meta, *(listed for _, listed, _ in page.directory)):
            units.update(found.at[0] for found in named.entities)
        if meta.aliases:
            units.update(file_versions.redirects_to(self._db, self._team, list(filter(is_address, meta.keys))))
        if meta.redirects:
            parsed_texts.update(parsed_text for key in meta.keys for parsed_text in self._naming(key))
        return file_versions.revisions_of(self._db, parsed_texts, units)

    def of_summary(self, page: AssembledPage) -> list[int]:
        """The revisions behind the page's line in the index."""
        parsed_texts, units = self._of_titles([page.meta])
        if page.meta.kind:  # its description may come from anything on it
            parsed_texts.update(page.parsed_texts)
            units.update(page.units)
        if page.outline and page.outline.article:
            parsed_texts.update(page.outline.article.parsed_texts)
        for statement in page.statements()[:1]:
            parsed_texts.update(quote.parsed_text for quote in statement.claim.quotes)
            units.add(statement.at[0])
        return file_versions.revisions_of(self._db, parsed_texts, units)

    def _of_titles(self, metas: Iterable[PageMeta]) -> tuple[set[int], set[int]]:
        """The parsed texts and the units that name these pages."""
        parsed_texts: set[int] = set()
        units: set[int] = set()
        for meta in metas:
            units.update(document.unit for document in (*meta.documents, *meta.other_versions))
            units.update(found.at[0] for found in meta.entities[:1])
            units.update(meta.named_from)
            if meta.saved:
                parsed_texts.update(file_versions.answered_from(self._db, meta.saved.id))
            elif meta.redirects or not (meta.kind or meta.documents or meta.entities):
                parsed_texts.update(self._naming(meta.key))
        return parsed_texts, units


def _neighbours(page: AssembledPage) -> Iterator[PageMeta]:
    """Every page that this one may link to."""
    yield from (*page.related, *page.backlinks, *page.linked_in_parts(), *(meta for _, meta, _ in page.directory))
    for metas in page.targets.values():
        yield from metas
