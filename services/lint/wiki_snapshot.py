"""One team's wiki as the whole team reads it, gone through once for all the checks."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from compiler.extract.subjects import is_address
from compiler.pages import amendments, llm_page, review_status
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page, PageMeta
from store.acl import access
from store.db import Connection
from store.sources.sources import Team
from store.wiki.wiki_reader import WikiReader
from text.words import clipped


@dataclass(frozen=True, kw_only=True)
class Surveyed:
    head: PageMeta
    text: str
    links: set[str]  # the slugs of related pages and backlinks
    conflicts: list[str]
    unmarked: int  # old statements that are neither confirmed nor marked
    dead_ends: list[str]  # the words of links in its documents that lead to no document


class Survey:
    def __init__(self, db: Connection, team: Team) -> None:
        self.team = team
        self.catalog = Catalog(WikiReader(db=db, reader=access.whole_team(db, team.id, team.members), team=team.id))
        self.old_before = datetime.now(UTC).date() - timedelta(days=self.catalog.conventions.old_after_days)
        heads = self.catalog.prepared(self.catalog.after(""))
        self.pages = [self._surveyed(llm_page.page(self.catalog, head)) for head in heads]

    def _surveyed(self, page: Page) -> Surveyed:
        quotes = [quote for each in page.statements() for quote in each.evidence]
        approved = self.catalog.view.approvals(quotes) if self.catalog.rules.approved else {}
        marked = review_status.unconfirmed(page, approved, self.catalog.rules.old_before or date.min)
        return Surveyed(
            head=page.head,
            text=amendments.text_of(page),
            links={each.slug for each in (*page.related, *page.backlinks, *(entry[1] for entry in page.directory))},
            conflicts=[" / ".join(sorted(clipped(each.text, 300) for each in sides)) for sides in page.conflicts()],
            unmarked=len(set(review_status.unconfirmed(page, approved, self.old_before)) - set(marked)),
            dead_ends=list(dict.fromkeys(self._dead_ends(page))),
        )

    def _dead_ends(self, page: Page) -> Iterator[str]:
        own = {item for item, key in page.head.items if not key}
        claims = [each.claim for each in page.statements() if each.claim.evidence.source.item in own]
        links = [(claim, link) for claim in claims for link in claim.links if is_address(link.url)]
        targets = self.catalog.resolve(link.url for _, link in links)
        return (clipped(claim.text[link.start : link.end], 80) for claim, link in links if not targets[link.url])
