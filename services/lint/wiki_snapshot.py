"""One team's wiki as the whole team reads it. Its pages are built once, and shared by all the lint checks."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from compiler.extract.title_and_type import is_address
from compiler.pages import assemble_page, corrections_and_links, review_status
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from store.acl import access
from store.db import Connection
from store.sources.sources import Team
from store.wiki.wiki_reader import WikiReader
from text.words import clipped


@dataclass(frozen=True, kw_only=True)
class PageSnapshot:
    meta: PageMeta
    text: str
    links: set[str]  # the slugs of related pages and backlinks
    conflicts: list[str]
    unmarked: int  # old statements that are neither confirmed nor marked
    broken_links: list[str]  # the labels of links in its documents that lead to no known document


class WikiSnapshot:
    def __init__(self, db: Connection, team: Team) -> None:
        self.team = team
        self.catalog = Catalog(WikiReader(db=db, reader=access.team_reader(db, team.id, team.members), team=team.id))
        self.old_before = datetime.now(UTC).date() - timedelta(days=self.catalog.conventions.old_after_days)
        metas = self.catalog.prefetching(self.catalog.after(""))
        self.pages = [self._page_snapshot(assemble_page.page(self.catalog, meta)) for meta in metas]

    def _page_snapshot(self, page: AssembledPage) -> PageSnapshot:
        quotes = [quote for statement in page.statements() for quote in statement.evidence]
        approved = self.catalog.view.approvals(quotes) if self.catalog.rules.approved else {}
        marked = review_status.unconfirmed(page, approved, self.catalog.rules.old_before or date.min)
        return PageSnapshot(
            meta=page.meta,
            text=corrections_and_links.text_of(page),
            links={meta.slug for meta in (*page.related, *page.backlinks, *(entry[1] for entry in page.directory))},
            conflicts=[" / ".join(sorted(clipped(side.text, 300) for side in sides)) for sides in page.conflicts()],
            unmarked=len(set(review_status.unconfirmed(page, approved, self.old_before)) - set(marked)),
            broken_links=list(dict.fromkeys(self._broken_links(page))),
        )

    def _broken_links(self, page: AssembledPage) -> Iterator[str]:
        own = {item for item, key in page.meta.items if not key}
        claims = [line.claim for line in page.statements() if line.claim.evidence.source.item in own]
        links = [(claim, link) for claim in claims for link in claim.links if is_address(link.url)]
        targets = self.catalog.resolve(link.url for _, link in links)
        return (clipped(claim.text[link.start : link.end], 80) for claim, link in links if not targets[link.url])
