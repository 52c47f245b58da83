"""Lists recent changes, and one page's edits from day to day. Deleted items are left out of both."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

from answers import audit_entries
from answers.history import page_diff, period_changes
from answers.presentation import page_entry
from answers.reader_service import ReaderService, find_page
from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.changes import edits
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.api.changes import StatementEdit
from schema.api.responses import PageEntry
from store.wiki import browsing
from store.wiki.browsing import RecentChange

MAX_DAYS = 10


@dataclass(frozen=True, kw_only=True)
class LinkedChange(RecentChange):
    slug: str | None  # of the page that shows the file


@dataclass(frozen=True, kw_only=True)
class DayOfEdits:
    day: date
    edits: list[StatementEdit]


def recent(service: ReaderService, team: str | None, limit: int) -> list[LinkedChange]:
    """The files and channels that changed last, in one team or in all of the reader's."""
    scope, found = service.team_id(team) if team else None, []
    with service.store.reading() as db:
        wiki = WikiView(db=db, reader=service.reader, team=None)
        for change in browsing.recent_changes(db, service.reader, scope, limit):
            metas = wiki.catalog(change.team_id).reached(change.keys)
            slug = next((meta.slug for meta in metas if change.unit in meta.units), None)
            found.append(LinkedChange(slug=slug, **vars(change)))
    return found


def of_page(service: ReaderService, team: str, slug: str) -> tuple[PageEntry, list[DayOfEdits]]:
    """A page's edits on the latest days on which it changed, newest first."""
    with service.catalog(team) as catalog:
        meta = find_page(catalog, slug)
        now, view = assemble_page.page(catalog, meta), catalog.view
        items = {quote.source.item for statement in now.statements() for quote in statement.evidence}
        days = browsing.change_days(view.db, view.reader, items, MAX_DAYS)
        versions = [now, *(_before(catalog, meta, day) for day in days)]
        read = audit_entries.of_page(
            "page.history", catalog, meta, [quote for statement in now.statements() for quote in statement.evidence]
        )
    found = [
        DayOfEdits(day=day, edits=_edits(service, older, newer))
        for day, (newer, older) in zip(days, pairwise(versions), strict=True)
        if newer
    ]
    cited = [citation.source for day in found for edit in day.edits for citation in edit.citations]
    service.log(replace(read, shown={(source.id, source.revision) for source in cited}))
    return page_entry(meta), [day for day in found if day.edits]


def _before(catalog: Catalog, meta: PageMeta, day: date) -> AssembledPage | None:
    return page_diff.as_of(catalog, meta, max(day, date(1, 1, 2)) - timedelta(days=1))


def _edits(service: ReaderService, older: AssembledPage | None, newer: AssembledPage) -> list[StatementEdit]:
    found = list(page_diff.between(older, newer))
    removed, added = ([edits.entry_of(claim) for kind, claim in found if kind == side] for side in ("removed", "added"))
    return [period_changes.presented(service.store.settings, edit) for edit in edits.between(removed, added)]
