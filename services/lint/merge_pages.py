"""Merges one page into another at a reviewer's request, and undoes such a merge."""

from answers.reader_service import find_page, visible_team_id
from compiler.pages.catalog import Catalog, slug_key
from compiler.pages.merges import item_of
from compiler.pages.page_structure import PageMeta
from schema.api.lint import Merge
from schema.errors import ForbiddenError, NotFoundError, UsageError
from services.lint.lint_pass import can_read_repo, visible_teams
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.sources import sources
from store.wiki import lint
from store.wiki.wiki_reader import WikiReader


def pages(db: Connection, viewer: Reader | None, wanted: Merge) -> tuple[PageMeta, PageMeta]:
    """The page that would become a redirect, and the one that would be kept. Refuses an impossible merge."""
    catalog = _catalog(db, viewer, wanted.team)
    gone, kept = find_page(catalog, wanted.page), find_page(catalog, wanted.into)
    if gone.slug == kept.slug:
        raise UsageError("Those are one page already.")
    if {gone.type, kept.type} & {"answer", "overview"}:
        raise UsageError("Saved answers and the overview cannot be merged.")
    return gone, kept


def merge(db: Connection, actor: str, viewer: Reader | None, wanted: Merge) -> None:
    with changing_items(db):
        gone, kept = pages(db, viewer, wanted)
        team = sources.teams(db)[wanted.team.lower()].id
        lint.merge(db, team, key=gone.key, item=item_of(gone), into_key=kept.key, into_item=item_of(kept))
        _record_change(db, actor, "page.merge", team, gone, kept)


def unmerge(db: Connection, actor: str, viewer: Reader | None, team: str, slug: str) -> None:
    with changing_items(db):
        catalog = _catalog(db, viewer, team)
        joined, parted = find_page(catalog, slug), catalog.unmerged([slug_key(slug)])[slug_key(slug)]
        gone = next((page for page in parted if page.slug == slug and slug in joined.redirects), None)
        if gone is None:
            raise NotFoundError("That page was not merged into another.")
        for rule in catalog.rules.merges:
            if rule.key == gone.key and rule.item in (None, *dict(gone.items)):
                lint.unmerge(db, rule.id)
        _record_change(db, actor, "page.unmerge", catalog.view.team or 0, gone, joined)


def _catalog(db: Connection, viewer: Reader | None, name: str) -> Catalog:
    """A merge changes the page for the whole team, so it is decided on the whole team's view."""
    visible_team_id(visible_teams(db, viewer), name.lower())
    team = sources.teams(db)[name.lower()]
    if not can_read_repo(db, viewer, team):
        raise ForbiddenError("Only someone who can read all of a team's repo can merge its pages.")
    return Catalog(WikiReader(db=db, reader=access.team_reader(db, team.id, team.members), team=team.id))


def _record_change(db: Connection, actor: str, action: str, team: int, *changed: PageMeta) -> None:
    lint.mark_stale(db, team, [key for page in changed for key in page.keys])
    audit_log.record(db, actor, action, team=team, items=[item for page in changed if (item := item_of(page))])
