"""Merges one page into another on a person's word, and parts them again."""

from answers.reader_service import head_of, known_team
from compiler.pages.catalog import Catalog, slug_key
from compiler.pages.merges import item_of
from compiler.pages.page_model import PageMeta
from schema.api.lint import Merge
from schema.errors import ForbiddenError, NotFoundError, UsageError
from services.lint.lint_pass import reads_repo
from store.acl import access
from store.acl.access import Reader
from store.audit import audit_log
from store.db import Connection
from store.db.database import changing_items
from store.db.queries import run
from store.sources import sources
from store.wiki.wiki_reader import WikiReader


def pages(db: Connection, viewer: Reader | None, wanted: Merge) -> tuple[PageMeta, PageMeta]:
    catalog = _catalog(db, viewer, wanted.team)
    gone, kept = head_of(catalog, wanted.page), head_of(catalog, wanted.into)
    if gone.slug == kept.slug:
        raise UsageError("Those are one page already.")
    if {gone.type, kept.type} & {"answer", "overview"}:
        raise UsageError("Saved answers and the overview cannot be merged.")
    return gone, kept


def merge(db: Connection, actor: str, viewer: Reader | None, wanted: Merge) -> None:
    with changing_items(db):
        gone, kept = pages(db, viewer, wanted)
        team = sources.teams(db)[wanted.team.lower()].id
        run(db, "lint.merge", team=team, key=gone.key, item=item_of(gone), into_key=kept.key, into_item=item_of(kept))
        _note(db, actor, "page.merge", team, gone, kept)


def unmerge(db: Connection, actor: str, viewer: Reader | None, team: str, slug: str) -> None:
    with changing_items(db):
        catalog = _catalog(db, viewer, team)
        joined, parted = head_of(catalog, slug), catalog.unmerged([slug_key(slug)])[slug_key(slug)]
        gone = next((each for each in parted if each.slug == slug and slug in joined.redirects), None)
        if gone is None:
            raise NotFoundError("That page was not merged into another.")
        for each in catalog.rules.merges:
            if each.key == gone.key and each.item in (None, *dict(gone.items)):
                run(db, "lint.unmerge", id=each.id)
        _note(db, actor, "page.unmerge", catalog.view.team or 0, gone, joined)


def _catalog(db: Connection, viewer: Reader | None, name: str) -> Catalog:
    """A merge changes the page for the whole team, so it is decided on the whole team's view."""
    teams = sources.teams(db)
    known_team(access.visible_teams(db, viewer) if viewer else {e.name: e.id for e in teams.values()}, name.lower())
    team = teams[name.lower()]
    if not reads_repo(db, viewer, team):
        raise ForbiddenError("Only someone who can read all of a team's repo can merge its pages.")
    return Catalog(WikiReader(db=db, reader=access.whole_team(db, team.id, team.members), team=team.id))


def _note(db: Connection, actor: str, action: str, team: int, *heads: PageMeta) -> None:
    run(db, "lint.outdate", team=team, keys=[key for each in heads for key in each.keys])
    audit_log.record(db, actor, action, team=team, items=[item for each in heads if (item := item_of(each))])
