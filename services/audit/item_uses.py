"""Finds all_pages page, answer and export that used an item, or any item of a source."""

from collections.abc import Iterator

from answers.wiki_view import WikiView
from compiler.pages import assemble_page
from compiler.pages.catalog import Catalog, saved_answer_meta
from compiler.pages.page_structure import PageMeta
from compiler.render.page_markdown import render
from schema.api.audit import AuditQuery, ItemQuery, Use, Uses
from schema.derived import OVERVIEW_KEY
from schema.errors import UsageError
from services.audit.read_log import AuditLogReader, item_filter
from services.visible_names import RESTRICTED
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_search
from store.audit.audit_search import ItemFilter
from store.db import Connection
from store.sources import sources

MAX_ENTRIES = 100


def find(db: Connection, viewer: Reader | None, origin: ItemQuery) -> Uses:
    if not (origin.item or origin.source):
        raise UsageError("Name an item or a source.")
    items, teams = item_filter(db, origin), {team.id: team.name for team in sources.teams(db).values()}
    # Pages are made for each reader, so these are the pages of someone who can read everything.
    full_view = WikiView(db=db, reader=access.unrestricted_reader(db), team=None)
    own_view = WikiView(db=db, reader=viewer, team=None) if viewer else None

    def use(team: int, meta: PageMeta | None) -> Use:
        return Use(team=teams[team], slug=meta.slug if meta else None, title=meta.title if meta else RESTRICTED)

    saved = []
    for team, answer in audit_search.saved_answers(db, items):
        meta = saved_answer_meta(answer, shared=False)
        saved.append(use(team, own_view.catalog(team).by_slug(meta.slug) if own_view else meta))
    return Uses(
        pages=[use(team, meta) for team, meta in _pages(full_view, own_view, items)],
        saved_answers=saved,
        answers=AuditLogReader(db, viewer, AuditQuery(action="question", **dict(origin))).window(None, MAX_ENTRIES),
        exports=AuditLogReader(db, viewer, AuditQuery(action="export", **dict(origin))).window(None, MAX_ENTRIES),
    )


def _pages(full_view: WikiView, own_view: WikiView | None, items: ItemFilter) -> Iterator[tuple[int, PageMeta | None]]:
    wanted = audit_search.public_ids(full_view.db, items)

    def citing(catalog: Catalog, keys: list[str]) -> list[PageMeta]:
        return [
            meta
            for meta in catalog.reached([*keys, OVERVIEW_KEY])
            if any(
                quote.source.item in wanted for quote in render(catalog, assemble_page.page(catalog, meta)).citations
            )
        ]

    for team, keys in audit_search.page_keys(full_view.db, items).items():
        all_pages = citing(full_view.catalog(team), keys)
        # A page's title could reveal what a restricted item is about, so only the viewer's own pages are named.
        named = citing(own_view.catalog(team), keys) if own_view else all_pages
        yield from ((team, meta) for meta in named)
        yield from [(team, None)] * (len(all_pages) - len(named))
