"""What changed lately, and how one page changed from day to day. Deleted items are in neither."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from answers import audit_entries
from answers.history import page_diff
from answers.reader_service import ReaderService, entry, head_of
from answers.wiki_view import WikiView
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_model import Page, PageMeta
from schema.api.responses import Citation, PageEntry
from schema.derived import Claim
from store.wiki import browsing
from store.wiki.browsing import RecentChange

MAX_DAYS = 10
# The share of words that an old and a new statement have in common, from which one is an edit of the other.
ALIKE = 0.6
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
class Day:
    day: date
    edits: list[Edit]


def recent(desk: ReaderService, team: str | None, limit: int) -> list[LinkedChange]:
    scope, found = desk.team_id(team) if team else None, []
    with desk.store.reading() as db:
        shelf = WikiView(db=db, reader=desk.reader, team=None)
        for change in browsing.recent_changes(db, desk.reader, scope, limit):
            heads = shelf.catalog(change.team_id).reached(change.keys)
            slug = next((head.slug for head in heads if change.unit in head.units), None)
            found.append(LinkedChange(slug=slug, **vars(change)))
    return found


def of_page(desk: ReaderService, team: str, slug: str) -> tuple[PageEntry, list[Day]]:
    """The latest days on which it changed, newest first."""
    with desk.catalog(team) as catalog:
        head = head_of(catalog, slug)
        now, view = llm_page.page(catalog, head), catalog.view
        items = {each.source.item for statement in now.statements() for each in statement.evidence}
        days = browsing.change_days(view.db, view.reader, items, MAX_DAYS)
        versions = [now, *(_before(catalog, head, day) for day in days)]
        read = audit_entries.of_page(
            "page.history", catalog, head, [e for each in now.statements() for e in each.evidence]
        )
    found = [
        Day(day=day, edits=list(_edits(desk, older, newer)))
        for day, (newer, older) in zip(days, pairwise(versions), strict=True)
        if newer
    ]
    cited = [each.source for day in found for edit in day.edits for each in edit.citations]
    desk.log(replace(read, shown={(each.id, each.revision) for each in cited}))
    return entry(head), [each for each in found if each.edits]


def _before(catalog: Catalog, head: PageMeta, day: date) -> Page | None:
    return page_diff.as_of(catalog, head, max(day, date(1, 1, 2)) - timedelta(days=1))


def _edits(desk: ReaderService, older: Page | None, newer: Page) -> Iterator[Edit]:
    found = list(page_diff.between(older, newer))
    removed = [claim for change, claim in found if change == "removed"]
    for claim in (claim for change, claim in found if change == "added"):
        former = max(removed, key=lambda old: _compared(old, claim).ratio(), default=None)
        if former and _compared(former, claim).ratio() >= ALIKE:
            removed.remove(former)
            yield Edit(kind="changed", words=list(_marked(former, claim)), citations=desk.citations(claim.quotes))
        else:
            yield Edit(kind="added", words=[("added", claim.text)], citations=desk.citations(claim.quotes))
    for claim in removed:
        yield Edit(kind="removed", words=[("removed", claim.text)], citations=desk.citations(claim.quotes))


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
