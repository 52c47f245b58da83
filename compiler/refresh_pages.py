"""Renders and stores again the pages that a change can affect, and no others."""

from dataclasses import replace
from itertools import islice, permutations

from compiler.articles import briefs, first_release
from compiler.articles.briefs import Brief
from compiler.git import repository
from compiler.link import conflicts_and_duplicates
from compiler.navigation.contents import filing_of
from compiler.pages import assemble_page, merges, search_entries, summary
from compiler.pages.catalog import Catalog
from compiler.pages.page_structure import AssembledPage
from compiler.render import page_revisions
from compiler.render.page_markdown import redirect, render
from compiler.versions import in_force
from schema.derived import OVERVIEW_KEY
from schema.logs import Loggable, Public
from schema.progress import Progress, Stream
from schema.settings import Settings
from store.acl import access
from store.db import Connection, DatabaseError
from store.git import page_parts, stored_pages
from store.git.stored_pages import NewPage, PageFile, PageName
from store.sources.sources import Team
from store.wiki import articles, version_marks
from store.wiki.extractions import unit_key
from store.wiki.wiki_reader import WikiReader

# Up to this many statements that open alike, writing their pages again is quicker than telling whether one changed.
FEW_DUPLICATES = 5


def team_views(db: Connection, settings: Settings, team: Team) -> tuple[Catalog, WikiReader]:
    """The pages as the whole team reads them, and the part of that which may go to a model."""
    view = WikiReader(db=db, reader=access.team_reader(db, team.id, team.members), team=team.id)
    return Catalog(view), replace(view, reader=replace(view.reader, outbound=access.outbound(db, settings)))


def refresh(db: Connection, settings: Settings, team: Team, progress: Progress) -> None:
    """Renders the team's stale pages again. It uses stored articles, and calls no model."""
    catalog, outbound = team_views(db, settings, team)
    first_release.convert(catalog, team.id)
    stale = [*stored_pages.take_stale_keys(db, team.id), *stored_pages.expired(db, team.id, catalog.day)]
    stale += articles.without_page(db, team.id)
    # A version that comes or goes also changes what the others contribute, though their text is the same.
    restated = version_marks.affected_keys(db, team.id, stale, in_force.today())
    stale = sorted({*stale, *restated})
    search_entries.refresh(db, team.id, catalog, stale)
    keys = {*stored_pages.saved_answer_keys(db, team.id), *_reached(db, team, catalog, stale)}
    keys.update(stored_pages.consulting(db, team.id, filter(conflicts_and_duplicates.is_duplicate_key, restated)))
    if not keys:
        return
    stored_pages.drop(db, team.id, keys)
    written: list[str] = []
    # Generated pages come last, so that they may read the stored summaries of the others.
    metas = sorted(catalog.named(keys), key=lambda meta: bool(meta.kind))
    tracer = page_revisions.RevisionTracer(db, team.id)
    for meta in progress.track(Stream(catalog.prefetching(metas), len(metas)), f"Writing {team.name}"):
        try:
            page = assemble_page.page(catalog, meta)
            brief = brief_of(catalog, outbound, page)
        except DatabaseError:
            raise
        except Exception as error:  # a fault on one page must not keep another's retracted text in git
            stored_pages.mark_stale(db, team.id, meta.key)
            progress.announce(
                Loggable(
                    "Warning: the page %s is left out (%s); please report this.",
                    meta.slug,
                    Public(type(error).__name__),
                )
            )
        else:
            _store(catalog, team, tracer, page, brief)
            written += [meta.slug] if page.article else []
    articles.drop(db, team.id, keys, keep=written)


def _reached(db: Connection, team: Team, catalog: Catalog, stale: list[str]) -> set[str]:
    """The keys of all the pages that may have changed with these keys."""
    if not stale:
        return _generated(catalog, stale, set())
    stale = sorted(catalog.with_other_names(stale))
    metas, stored = catalog.reached(stale), stored_pages.reached_by(db, team.id, stale)
    # When a model's pages are joined or split, so are the pages under their other names.
    others = {key for meta in metas if meta.entities for key in meta.keys}
    others |= {key for page in stored if page.by_model for key in page.keys}
    metas, stored = metas + catalog.reached(others), stored + stored_pages.reached_by(db, team.id, others)
    keys = {OVERVIEW_KEY, *(meta.key for meta in metas), *(page.key for page in stored)}
    keys = merges.partners(catalog.rules.merges, keys)
    # A page also rests on the units that it does not have the keys of, such as a correction of a copy.
    keys.update(stored_pages.consulting(db, team.id, (key for key in stale if key.startswith("#"))))
    keys |= _generated(catalog, stale, keys)
    # A page that came, went or was renamed also changes the pages that link to it,
    # and a statement changes the pages that it repeats or disputes.
    before = stored_pages.names(db, team.id, keys)
    after = {PageName(meta.slug, meta.title, meta.keys) for meta in catalog.named(keys)}
    moved = {key for page in before ^ after for key in page.keys}
    duplicates = set(filter(conflicts_and_duplicates.is_duplicate_key, stale))
    if unchanged := stored_pages.unchanged_duplicate_keys(db, team.id, duplicates, FEW_DUPLICATES):
        keys.update(stored_pages.with_outdated_disputes(db, team.id))
    keys.update(stored_pages.consulting(db, team.id, moved | duplicates.difference(unchanged)))
    return keys.union(stored_pages.consulting(db, team.id, [*stale, *others], only_by_model=True))


def _generated(catalog: Catalog, stale: list[str], pages: set[str]) -> set[str]:
    return {key for kind in catalog.kinds.values() for key in kind.affected(set(stale), pages)}


def brief_of(catalog: Catalog, outbound: WikiReader, page: AssembledPage) -> Brief | None:
    """What a model would get to write the page from, or None if it is not to be written."""
    if page.meta.kind or None in catalog.rules.drafted or catalog.for_page(page.meta).view.approved_only:
        return None
    brief = briefs.of_page(page, catalog.conventions, catalog.day)
    return brief and sendable(outbound, brief)


def sendable(outbound: WikiReader, brief: Brief) -> Brief | None:
    """Without what may not be sent. An upgrade costs nothing, so what only version 0.1.0 has read is not written."""
    allowed = outbound.readable_among(brief.units)
    pages = [page for page in brief.pages if briefs.naming_units(page) <= allowed]
    titles = {"", *(page.name for page in pages)}
    brief = replace(brief, claims=[one for one in brief.claims if one.units <= allowed and one.page in titles])
    is_wanted = pages[:1] == brief.pages[:1] and brief.header_units <= allowed and brief.fitted()
    return (
        replace(brief, pages=pages) if is_wanted and articles.any_read_by_this_release(outbound.db, allowed) else None
    )


def _store(
    catalog: Catalog, team: Team, tracer: page_revisions.RevisionTracer, page: AssembledPage, brief: Brief | None
) -> None:
    meta = page.meta
    rendered = render(catalog, page)
    revisions = tracer.of_page(page, rendered)
    new = NewPage(
        file=_file(meta.slug, rendered.markdown),
        key=meta.key,
        title=meta.title,
        type=meta.type,
        summary=summary.one_line(page),
        filing=filing_of(catalog.view, meta),
        keys=meta.keys,
        consulted=_consulted(page),
        by_model=bool(meta.entities) or meta.type == "overview",
        brief_size=sum(one.size for one in brief.fitted()) if brief else 0,
        style=page.article.style if brief and page.article and page.article.digest == brief.digest else None,
        expires=page.expires,
        revisions=revisions,
        summary_revisions=revisions if len(revisions) == 1 else tracer.of_summary(page),
        redirects=[_file(slug, redirect(meta)) for slug in meta.redirects],
        disputes=[
            (side.evidence, other.evidence) for sides in page.conflicts() for side, other in permutations(sides, 2)
        ],
    )
    stored_pages.add(catalog.view.db, team.id, new)
    for part in islice(assemble_page.with_parts(catalog, page), 1, None):
        rendered = render(catalog, part)
        file = _file(part.slug, rendered.markdown)
        page_parts.add(catalog.view.db, team.id, new, file, _consulted(part), tracer.of_page(part, rendered))
    search_entries.add_stored(catalog.view.db, team.id, meta, new.summary)


def _consulted(page: AssembledPage) -> set[str]:
    linked = (other.key for other in page.linked_in_parts())
    return {*page.targets, *linked, *map(unit_key, page.units | page.meta.named_from)}


def _file(slug: str, markdown: str) -> PageFile:
    return PageFile(slug=slug, markdown=markdown, git_hash=repository.blob_hash(markdown))
