"""Has the model write the pages and overviews that are due. No transaction or build lock is held during a call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from compiler.articles import areas, briefs, writer
from compiler.articles.areas import Area
from compiler.articles.briefs import Brief
from compiler.articles.writer import Assignment, Draft
from compiler.link import timing
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage, PageMeta
from compiler.pages.written import validity
from compiler.pages.written.area_pages import AreaPages
from compiler.publish import update_pages
from compiler.refresh_pages import brief_of, sendable, team_views
from compiler.versions import in_force
from inference.llm.gateway import Gateway
from schema.derived import Article
from schema.errors import ModelError, ReplyError
from schema.logs import Loggable
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.audit import audit_texts
from store.db import Connection, DatabaseError, session
from store.db.database import BUILD, WAITING_FOR_BUILD, advisory_lock
from store.git import stored_pages
from store.sources.sources import Team, teams_with_wikis
from store.wiki import articles, conventions

# Pages that are drafted from one snapshot. Few, so that what is sent is seldom out of date.
PAGES_AT_ONCE = 16
# Pages whose sentences share the judge's prompts.
CHECKED_TOGETHER = 5


@dataclass(frozen=True, kw_only=True)
class DuePage:
    meta: PageMeta
    assignment: Assignment
    basis: str | None = None  # of an overview


def write_all(db: Connection, settings: Settings, gateway: Gateway, progress: Progress) -> None:
    for team in teams_with_wikis(db):
        style = writer.style(gateway, conventions.current(db, team.id))
        for due in (due_pages, due_overviews):
            if gateway.halted:
                return
            with advisory_lock(db, BUILD, progress, WAITING_FOR_BUILD):
                update_pages(db, settings, team, progress)
            _write(db, team, gateway, due(db, settings, team, style), progress)


def _write(db: Connection, team: Team, gateway: Gateway, due: Stream[DuePage], progress: Progress) -> None:
    asked = writer.instructions(conventions.current(db, team.id))
    failures: dict[str, ReplyError] = {}

    def drafts() -> Iterator[tuple[DuePage, Draft]]:
        tracked = progress.track(due, f"The model writes for {team.name}") if due.total else ()
        wanted = (page for page in tracked if not gateway.halted)
        for page, outcome in gateway.each(lambda page: Draft(gateway, asked, page.assignment), wanted):
            if isinstance(outcome, ReplyError):
                failures[str(outcome)] = outcome
            elif not isinstance(outcome, ModelError):
                yield page, outcome

    drafted = drafts()
    batches = iter(lambda: list(islice(drafted, CHECKED_TOGETHER)), [])
    for batch, outcomes in gateway.each(lambda batch: writer.check(gateway, [draft for _, draft in batch]), batches):
        for (page, _), outcome in zip(batch, () if isinstance(outcomes, ModelError) else outcomes, strict=False):
            if isinstance(outcome, ReplyError):
                failures[str(outcome)] = outcome
            else:
                _save(db, team, page, outcome)
    for _, failure in sorted(failures.items())[:3]:
        progress.announce(Loggable("Warning: a page was not written, so its claims stand as they are. %s", failure))


def _save(db: Connection, team: Team, page: DuePage, article: Article) -> None:
    """The page is rendered again, which drops the article if one of its sources has gone meanwhile."""
    if page.basis and not article.citations:  # no page would lead a retraction to it
        article = Article(title="", digest=article.digest, style=article.style)
    with db.transaction():
        session.lock_transaction(db, BUILD)
        if audit_texts.none_erased(db, sorted(article.parsed_texts)):
            articles.save(db, team.id, page.meta, article, day=in_force.today(), basis=page.basis)
            stored_pages.mark_stale(db, team.id, page.meta.key)


def due_pages(db: Connection, settings: Settings, team: Team, style: str) -> Stream[DuePage]:
    keys = articles.due(db, team.id, style, in_force.today())

    def snapshot(some: Sequence[str]) -> list[DuePage]:
        found = []
        with db.transaction():
            session.read_snapshot(db)
            catalog, outbound = team_views(db, settings, team)
            for page in _assembled(catalog, catalog.named(some)):
                brief, stored = brief_of(catalog, outbound, page), page.article
                if brief and not (stored and (stored.digest, stored.style) == (brief.digest, style)):
                    known = (said.claim.evidence.mark for part in page.outlines() for said in part.all_statements())
                    assignment = _assignment(catalog, brief, style, known=frozenset(known), expires=page.expires)
                    found.append(DuePage(meta=page.meta, assignment=assignment))
        return found

    starts = range(0, len(keys), PAGES_AT_ONCE)
    return Stream((page for start in starts for page in snapshot(keys[start : start + PAGES_AT_ONCE])), len(keys))


def due_overviews(db: Connection, settings: Settings, team: Team, style: str) -> Stream[DuePage]:
    """An overview that still stands is written again at most daily, and only if its claims have changed."""
    kind, stored = team_views(db, settings, team)[0].kinds[AreaPages.name], articles.stored_overviews(db, team.id)
    planned = areas.planned(articles.pages_by_model(db, team.id), kind.catalog.conventions)
    metas = [kind.meta(area.title, named_from=(), shared=True, qualifier=area.qualifier) for area in planned]
    for slug in stored.keys() - {meta.slug for meta in metas}:
        articles.drop_overview(db, team.id, slug)
    waiting = [
        (area, meta)
        for area, meta in zip(planned, metas, strict=True)
        if not (old := stored.get(meta.slug))
        or old.style != style
        or (old.basis != area.basis and old.written_on != in_force.today())
    ]

    def due() -> Iterator[DuePage]:
        for area, meta in waiting:
            with db.transaction():
                session.read_snapshot(db)
                assignment = _overview(db, settings, team, area, style)
            old = stored.get(meta.slug)
            if assignment and not (old and (old.digest, old.style) == (assignment.brief.digest, style)):
                yield DuePage(meta=meta, assignment=assignment, basis=area.basis)
            elif old:
                articles.set_basis(db, team.id, meta.slug, area.basis)

    return Stream(due(), len(waiting))


def _overview(db: Connection, settings: Settings, team: Team, area: Area, style: str) -> Assignment | None:
    catalog, outbound = team_views(db, settings, team)
    if not {None, AreaPages.name}.isdisjoint(catalog.rules.drafted):
        return None
    slugs = {page.slug for page in area.pages}
    metas = (meta for meta in catalog.named(page.key for page in area.pages) if meta.slug in slugs)
    pages = [page for page in _assembled(catalog, metas) if not catalog.for_page(page.meta).view.approved_only]
    allowed = outbound.readable_among(set[int]().union(*(briefs.naming_units(page.meta) for page in pages)))
    pages = [page for page in pages if briefs.naming_units(page.meta) <= allowed]
    brief = briefs.of_area(area.title, area.question, pages, catalog.day)
    fitted = sendable(outbound, replace(brief, claims=brief.fitted(in_order=False)))
    if not fitted or len(pages) < areas.MIN_PAGES:
        return None
    return _assignment(
        catalog,
        fitted,
        style,
        pages=tuple((page.meta.key, page.meta.slug) for page in pages),
        expires=timing.next_change((one.claim for one in fitted.claims), catalog.day),
    )


def _assignment(catalog: Catalog, brief: Brief, style: str, **fields: Any) -> Assignment:
    """`fields` are more of the article's."""
    renames = briefs.renames(catalog.view, brief)
    quotes = chain(*(one.claim.quotes for one in brief.claims), *renames.values())
    blank = replace(validity.blank(catalog, brief.title, brief.units, quotes), digest=brief.digest, style=style)
    return Assignment(brief=brief, blank=replace(blank, **fields), renames=renames)


def _assembled(catalog: Catalog, metas: Iterable[PageMeta]) -> Iterator[AssembledPage]:
    for meta in catalog.prefetching(meta for meta in metas if not meta.kind and not meta.saved):
        try:
            yield assemble_page.page(catalog, meta)
        except DatabaseError:
            raise
        except Exception:  # updating the pages has reported this fault, and it must not hold back the others
            continue
