"""Every page, answer and export that used an item, or anything of a source."""

from collections.abc import Iterator
from typing import Any

from answers.wiki_view import WikiView
from compiler.pages import llm_page
from compiler.pages.catalog import Catalog, saved_head
from compiler.pages.page_model import PageMeta
from compiler.render.page_markdown import render
from schema.api.audit import Filter, Origin, Use, Uses
from schema.derived import OVERVIEW_KEY
from schema.errors import UsageError
from services.audit.read_log import Log, chosen
from services.visible_names import RESTRICTED
from store.acl import access
from store.acl.access import Reader
from store.db import Connection
from store.db.queries import column, rows
from store.sources import sources
from store.wiki.extractions import SAVED

ANSWERS = 100


def find(db: Connection, viewer: Reader | None, origin: Origin) -> Uses:
    if not (origin.item or origin.source):
        raise UsageError("Name an item or a source.")
    items, teams = chosen(db, origin), {team.id: team.name for team in sources.teams(db).values()}
    # Pages are made for each reader, so these are the pages of one who is in every audience.
    whole = WikiView(db=db, reader=access.omniscient(db), team=None)
    own = WikiView(db=db, reader=viewer, team=None) if viewer else None

    def use(team: int, head: PageMeta | None) -> Use:
        return Use(team=teams[team], slug=head.slug if head else None, title=head.title if head else RESTRICTED)

    saved = []
    for row in rows(db, "audit_search.saved", **items):
        team, head = row["team_id"], saved_head(SAVED.validate_json(row["record"]), shared=False)
        saved.append(use(team, own.catalog(team).by_slug(head.slug) if own else head))
    return Uses(
        pages=[use(team, head) for team, head in _pages(whole, own, items)],
        saved_answers=saved,
        answers=Log(db, viewer, Filter(action="question", **dict(origin))).window(None, ANSWERS),
        exports=Log(db, viewer, Filter(action="export", **dict(origin))).window(None, ANSWERS),
    )


def _pages(whole: WikiView, own: WikiView | None, items: dict[str, Any]) -> Iterator[tuple[int, PageMeta | None]]:
    wanted = set(column(whole.db, "audit_search.public_ids", **items))

    def citing(catalog: Catalog, keys: list[str]) -> list[PageMeta]:
        heads = catalog.reached([*keys, OVERVIEW_KEY])
        cited = (render(catalog, llm_page.page(catalog, head)).citations for head in heads)
        return [head for head, some in zip(heads, cited, strict=True) if any(e.source.item in wanted for e in some)]

    for row in rows(whole.db, "audit_search.fed", **items):
        team = row["team_id"]
        every = citing(whole.catalog(team), row["keys"])
        # Even an open page's name would tell what a closed item is about, so only the viewer's own are named.
        named = citing(own.catalog(team), row["keys"]) if own else every
        yield from ((team, head) for head in named)
        yield from [(team, None)] * (len(every) - len(named))
