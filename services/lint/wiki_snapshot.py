"""One team's wiki as the whole team reads it. Its pages are built once, and shared by all the lint checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from compiler.pages import assemble_page, review_status
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.derived import Claim, Evidence
from store.acl import access
from store.db import Connection
from store.sources.sources import Team
from store.wiki import browsing
from store.wiki.wiki_reader import WikiReader
from text.words import URL, clipped


@dataclass(frozen=True, kw_only=True)
class PageSnapshot:
    meta: PageMeta
    text: str
    source: str | None  # the path of its main document
    named_from: set[int]  # the units that its title may come from
    conflicts: dict[str, set[int]]  # each with the units of its sides
    unmarked: list[Evidence]  # old statements that are neither confirmed nor marked
    broken_links: list[tuple[str, str]]  # the label and the address of each link that leads to no known document


class WikiSnapshot:
    def __init__(self, db: Connection, team: Team) -> None:
        self.team = team
        self.catalog = Catalog(WikiReader(db=db, reader=access.team_reader(db, team.id, team.members), team=team.id))
        self.old_before = datetime.now(UTC).date() - timedelta(days=self.catalog.conventions.old_after_days)
        metas = self.catalog.prefetching(self.catalog.after(""))
        self.pages = [self._page_snapshot(assemble_page.page(self.catalog, meta)) for meta in metas]

    def units_of(self, quotes: Iterable[Evidence]) -> set[int]:
        view = self.catalog.view
        found = browsing.readable_units(view.db, view.reader, view.team, {quote.parsed_text for quote in quotes})
        return {unit for unit, _ in found.values()}

    def _page_snapshot(self, page: AssembledPage) -> PageSnapshot:
        meta, quotes = page.meta, [quote for statement in page.statements() for quote in statement.evidence]
        approved = self.catalog.view.approvals(quotes) if self.catalog.rules.approved else {}
        marked = set(review_status.unconfirmed(page, approved, self.catalog.rules.old_before or date.min))
        # A generated page only repeats what other pages say.
        old = () if meta.kind else review_status.unconfirmed(page, approved, self.old_before)
        sources = [document.subject.source for document in meta.documents]
        sources += [stored.entity.source for stored in meta.entities if stored.entity.main]
        named_from = {*meta.units, *meta.named_from, *(stored.at[0] for stored in meta.entities[:1])}
        return PageSnapshot(
            meta=meta,
            text=URL.sub("", "\n".join(shown.claim.text for shown in page.statements() if shown.claim.kind != "code")),
            source=sources[0].path if sources else None,
            named_from=named_from or self.units_of(quotes),
            conflicts={_described(sides): self.units_of(side.evidence for side in sides) for sides in page.conflicts()},
            unmarked=[statement.claim.evidence for statement in old if statement not in marked],
            broken_links=list(dict.fromkeys(page.broken_links)),
        )


def _described(sides: Iterable[Claim]) -> str:
    quotes = (side.evidence for side in sides)
    return " against ".join(sorted(f"“{clipped(quote.quote, 300)}” ({quote.source.title})" for quote in quotes))
