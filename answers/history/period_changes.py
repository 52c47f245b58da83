"""Lists the pages that were added, changed or gone in a period, as one reader may see that."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from answers import presentation
from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.changes import edits, files, superseded
from compiler.pages.changes.edits import Edit
from compiler.pages.changes.files import ChangedFile
from compiler.pages.page_structure import PageMeta
from schema.api.changes import ChangesQuery, PageChange, PeriodChanges, StatementEdit, Value, Words
from schema.errors import UsageError
from schema.settings import Settings
from store.audit.audit_texts import ReadEvent
from store.wiki import changes
from store.wiki.changes import Period

if TYPE_CHECKING:
    from answers.reader_service import ReaderService

MAX_EDITS = 20
# For each page that a reply may hold, how many are looked at. An edit may turn out to have changed no wording.
TRIES_PER_PAGE = 4


@dataclass(kw_only=True)
class _Candidate:
    """A page that may have changed, or one day's deletions."""

    team: str
    catalog: Catalog
    name: str  # tells it from the team's others
    day: date
    meta: PageMeta | None = None
    files: list[ChangedFile] = field(default_factory=list)
    superseded: list[Edit] = field(default_factory=list)
    discussed: bool = False
    deleted: int = 0

    @property
    def cursor(self) -> str:
        """Sorts edits first, then new documents, then those that are gone, then chat. In each, the latest lead."""
        kinds = {file.change for file in self.files}
        group = ("changed" in kinds or bool(self.superseded), "added" in kinds, bool(kinds or self.deleted), True)
        # A cursor ends up in addresses and logs, so it names no page.
        name = hashlib.sha256(f"{self.team}/{self.name}".encode()).hexdigest()[:16]
        return f"{group.index(True)}-{(date.max - self.day).days:07}-{name}"


def period_of(since: date, until: date | None, today: date | None = None) -> Period:
    """A period ends today at the latest, unless it also begins later."""
    today = today or datetime.now(UTC).date()
    if until and since > until:
        raise UsageError(f"The first day, {since}, is after the last, {until}.")
    return Period(since, max(min(until or today, today), since))


def listed(service: "ReaderService", query: ChangesQuery) -> PeriodChanges:
    period, teams = period_of(query.since, query.until), service.scope(query.team)
    found: list[PageChange] = []
    with service.store.reading() as db:
        wiki = WikiView(db=db, reader=service.reader, team=None)
        catalogs = {name: wiki.catalog(team) for name, team in teams.items()}
        every = (candidate for name in teams for candidate in _candidates(name, catalogs[name], period))
        waiting = sorted((one for one in every if one.cursor > (query.cursor or "")), key=lambda one: one.cursor)
        tried = compared = 0
        for candidate in waiting[: TRIES_PER_PAGE * query.limit]:
            if len(found) == query.limit or compared > files.MAX_COMPARED:
                break
            found += filter(None, [_described(service.store.settings, candidate, period)])
            tried, compared = tried + 1, compared + sum(file.size for file in candidate.files)
        imported = sum(changes.count_imported(catalog.view, period) for catalog in catalogs.values())
    sources = [source for change in found for source in change.sources]
    sources += [citation.source for change in found for edit in change.edits for citation in edit.citations]
    details = {"since": str(period.start), "until": str(period.end)}
    service.log(ReadEvent(action="changes", shown={(one.id, one.revision) for one in sources}, details=details))
    cursor = waiting[tried - 1].cursor if tried < len(waiting) else None
    return PeriodChanges(since=period.start, until=period.end, changes=found, imported=imported, next_cursor=cursor)


def presented(settings: Settings, edit: Edit) -> StatementEdit:
    return StatementEdit(
        kind=edit.kind,
        section=edits.section(edit.entry),
        old=edit.old.text if edit.old else None,
        new=edit.new.text if edit.new else None,
        values=[Value(old=old, new=new) for old, new in edit.values],
        words=[Words(mark=mark, text=text) for mark, text in edit.words],
        citations=presentation.citations(settings, (q for side in (edit.new, edit.old) if side for q in side.quotes)),
    )


def _candidates(team: str, catalog: Catalog, period: Period) -> Iterator[_Candidate]:
    found: dict[str, _Candidate] = {}

    def candidate(name: str, day: date, meta: PageMeta | None) -> _Candidate:
        known = found.setdefault(name, _Candidate(team=team, catalog=catalog, name=name, day=day, meta=meta))
        known.day = max(known.day, day)
        return known

    for file, meta in files.pages_of(catalog, files.changed_files(catalog.view, period)):
        name = meta.slug if meta and file.change != "gone" else f"/{file.opening.source.item}"
        candidate(name, file.day, meta).files.append(file)
    for pair in superseded.in_period(catalog, period):
        for meta in pair.pages:
            candidate(meta.slug, min(pair.new.claim.said or period.end, period.end), meta).superseded.append(pair.edit)
    days = changes.discussed_keys(catalog.view, period)
    for key, metas in catalog.resolve(days).items():
        for meta in metas:
            candidate(meta.slug, days[key], meta).discussed = True
    for day, count in changes.count_deleted(catalog.view, period).items():
        candidate(f"/{day}", day, None).deleted = count
    yield from found.values()


def _described(settings: Settings, candidate: _Candidate, period: Period) -> PageChange | None:
    """None if no wording has changed."""
    meta, own = candidate.meta, candidate.files
    if candidate.deleted:
        return PageChange(change="gone", team=candidate.team, date=candidate.day, count=candidate.deleted)
    compared = [(file, files.edits_of(candidate.catalog.view, file)) for file in own]
    found = [edit for _, some in compared for edit in some or ()] + candidate.superseded
    found += [Edit(None, files.opening_entry(file)) for file in own if file.history.is_correction]
    if meta and candidate.discussed:
        known = {edit.entry.quotes for edit in found}
        found += [edit for edit in _said(candidate.catalog, meta, period) if edit.entry.quotes not in known]
    news = [file for file, some in compared if some != [] or file.change != "changed" or file.former_title]
    if not (found or news):
        return None
    gone = any(file.change == "gone" for file in own)
    shown = edits.most_important(found, MAX_EDITS)
    return PageChange(
        change="gone" if gone else "added" if meta and _is_new(candidate, meta, period) else "changed",
        team=candidate.team,
        date=candidate.day,
        slug=meta.slug if meta else None,
        title=meta.title if meta and not gone else own[0].opening.source.title,
        former_title=next(filter(None, (file.former_title for file in own)), None),
        sources=[cited.source for cited in presentation.citations(settings, (file.opening for file in news))],
        edits=[presented(settings, edit) for edit in shown],
        more_edits=len(found) - len(shown),
        compared=not any(some is None and file.change == "changed" for file, some in compared),
    )


def _said(catalog: Catalog, meta: PageMeta, period: Period) -> list[Edit]:
    """What chat added to a page in the period, oldest first."""
    claims = (statement.claim for statement in assemble_page.page(catalog, meta).statements())
    said = (claim for claim in claims if claim.voice != "document" and period.holds(claim.said))
    return [Edit(None, edits.entry_of(claim)) for claim in sorted(said, key=lambda claim: claim.order)]


def _is_new(candidate: _Candidate, meta: PageMeta, period: Period) -> bool:
    if meta.units:
        return meta.units <= {file.unit for file in candidate.files if file.change == "added"}
    if period.start == date.min:
        return True
    view = candidate.catalog.view
    before = replace(view, reader=replace(view.reader, as_of=period.start - timedelta(days=1)))
    return not Catalog(before).reached(meta.keys)
