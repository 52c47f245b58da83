"""Lists recent changes, and one page's edits from day to day. Deleted items are left out of both."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from answers import audit_entries
from answers.history import page_diff
from answers.presentation import page_entry
from answers.reader_service import ReaderService, find_page
from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from schema.api.responses import Citation, PageEntry
from schema.derived import Claim
from store.wiki import browsing
from store.wiki.browsing import RecentChange

MAX_DAYS = 10
# A new statement counts as an edit of an old one if they have at least this share of words in common.
MIN_EDIT_SIMILARITY = 0.6
Mark = Literal["kept", "added", "removed"]


@dataclass(frozen=True, kw_only=True)
class LinkedChange(RecentChange):
    slug: str | None  # of the page that shows the file


@dataclass(frozen=True, kw_only=True)
class Edit:
    kind: Literal["added", "removed", "changed"]
    words: list[tuple[Mark, str]]
    citations: list[Citation]


@dataclass(frozen=True, kw_only=True)
class DayOfEdits:
    day: date
    edits: list[Edit]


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
        DayOfEdits(day=day, edits=list(_edits(service, older, newer)))
        for day, (newer, older) in zip(days, pairwise(versions), strict=True)
        if newer
    ]
    cited = [citation.source for day in found for edit in day.edits for citation in edit.citations]
    service.log(replace(read, shown={(source.id, source.revision) for source in cited}))
    return page_entry(meta), [day for day in found if day.edits]


def _before(catalog: Catalog, meta: PageMeta, day: date) -> AssembledPage | None:
    return page_diff.as_of(catalog, meta, max(day, date(1, 1, 2)) - timedelta(days=1))


def _edits(service: ReaderService, older: AssembledPage | None, newer: AssembledPage) -> Iterator[Edit]:
    found = list(page_diff.between(older, newer))
    removed = [claim for change, claim in found if change == "removed"]
    for claim in (claim for change, claim in found if change == "added"):
        former = max(removed, key=lambda old: _compared(old, claim).ratio(), default=None)
        if former and _compared(former, claim).ratio() >= MIN_EDIT_SIMILARITY:
            removed.remove(former)
            yield Edit(kind="changed", words=list(_marked(former, claim)), citations=service.citations(claim.quotes))
        else:
            yield Edit(kind="added", words=[("added", claim.text)], citations=service.citations(claim.quotes))
    for claim in removed:
        yield Edit(kind="removed", words=[("removed", claim.text)], citations=service.citations(claim.quotes))


def _words(claim: Claim) -> list[str]:
    return claim.text.split()


def _compared(old: Claim, new: Claim) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, _words(old), _words(new), autojunk=False)


def _marked(old: Claim, new: Claim) -> Iterator[tuple[Mark, str]]:
    for operation, old_start, old_end, new_start, new_end in _compared(old, new).get_opcodes():
        if operation in ("delete", "replace"):
            yield "removed", " ".join(_words(old)[old_start:old_end])
        if operation != "delete":
            yield "kept" if operation == "equal" else "added", " ".join(_words(new)[new_start:new_end])
