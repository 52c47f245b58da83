"""The overviews of areas, as pages."""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import cached_property
from typing import cast

from compiler.pages.generated.kind import PageKind
from compiler.pages.page_structure import AssembledPage, Outline, PageMeta
from compiler.pages.parts import Heading, PageLink, Paragraph
from compiler.pages.written import validity
from compiler.pages.written.validity import ValidArticle
from store.wiki import articles


class AreaPages(PageKind):
    """An overview exists only as its article, so only the team's members get it, and only while that stands."""

    name = "area"

    def keys_from(self, start: str, limit: int) -> Iterable[str]:
        return self._keys

    def named(self, keys: Set[str]) -> Iterable[PageMeta]:
        wanted = self._keys.intersection(keys)
        for slug, article in articles.overviews(self.view, wanted) if wanted else ():
            if article.citations and (valid := validity.checked(self.catalog, article)):
                yield replace(self.meta(article.title, named_from=valid.units, shared=True, subject=valid), slug=slug)

    def affected(self, stale: Set[str], pages: Set[str]) -> Iterable[str]:
        return self._keys.intersection(stale)

    def assemble(self, meta: PageMeta) -> AssembledPage:
        article, units = cast(ValidArticle, meta.subject)
        targets = self.catalog.resolve(key for key, _ in article.pages)
        pages = [page for key, slug in article.pages for page in targets[key] if page.slug == slug]
        links = [span for page in pages for span in (" · ", PageLink(page))][1:]
        return AssembledPage(
            meta=meta,
            article=article,
            outline=Outline(article=article, named=pages),
            parts=[Heading("Pages in this area"), Paragraph(links)] if pages else [],
            description=article.lead[0][0].text if article.lead else "",
            targets=targets,
            units=units,
            parsed_texts=article.parsed_texts,
            expires=article.expires,
        )

    @cached_property
    def _keys(self) -> set[str]:
        return set() if self.name in self.catalog.rules.drafted else set(articles.overview_keys(self.view))
