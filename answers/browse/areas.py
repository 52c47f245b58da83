"""A wiki's front page and areas, and the surroundings of one page, for one reader."""

from dataclasses import dataclass, replace
from datetime import date

from answers.browse.readable_contents import ReadableContents
from answers.reader_service import ReaderService, find_page
from answers.wiki_view import WikiView
from compiler.navigation.areas import Navigation
from compiler.navigation.contents import filing_of
from compiler.navigation.grouping import title_order
from compiler.pages.page_structure import PageMeta
from schema.api.navigation import Area, AreaLink
from schema.derived import FOLDERS
from schema.errors import NotFoundError
from store.audit.audit_texts import ReadEvent
from store.wiki import folders
from store.wiki.folders import ReadableFolders

NEIGHBOURS = 20  # on each side of a page


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    breadcrumbs: list[AreaLink]
    neighbours: list[PageMeta]  # the pages of its folder that are nearest to it in order, itself included


def area(service: ReaderService, team: str, area_id: str = "", as_of: date | None = None) -> Area:
    identifier = service.team_id(team)
    with service.store.reading() as db:
        wiki = WikiView(db=db, reader=replace(service.reader, as_of=as_of), team=identifier)
        found = Navigation(ReadableContents(wiki, identifier), team, wiki.catalog(identifier).conventions).area(area_id)
        if found is None:
            raise NotFoundError("There is no such area.")
        shown = folders.revisions_of(db, found.sources)
    service.log(ReadEvent(action="area.read", shown=shown, details={"team": identifier}))
    return found.area


def surroundings(service: ReaderService, team: str, slug: str) -> Surroundings:
    """Reads a bounded number of rows, however large the wiki or the folder is."""
    identifier = service.team_id(team)
    with service.store.reading() as db:
        wiki = WikiView(db=db, reader=service.reader, team=identifier)
        catalog, contents = wiki.catalog(identifier), ReadableContents(wiki, identifier)
        meta = find_page(catalog, slug)
        path = filing_of(catalog.view, meta).path
        breadcrumbs = Navigation(contents, team, catalog.conventions).trail(path)
        beside = []
        if path.startswith(FOLDERS):
            readable = ReadableFolders(catalog.view)
            entries = readable.neighbours(path, meta.key, NEIGHBOURS)
            if len(entries) < 2 and breadcrumbs[1:]:  # alone in its folder, it is listed in the area above
                entries = readable.neighbours(f"{breadcrumbs[-1].id}/", meta.key, NEIGHBOURS)
            beside = contents.metas(entries)
    pages = {page.slug: page for page in [*beside, meta]}.values()
    return Surroundings(breadcrumbs=breadcrumbs, neighbours=sorted(pages, key=lambda page: title_order(page.title)))
