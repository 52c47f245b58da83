"""Exports every page that a reader can see as an Obsidian vault."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from answers.browse.readable_contents import ReadableContents
from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from compiler.navigation.areas import Navigation
from compiler.navigation.contents import ListedPage
from schema.api import exports
from schema.errors import NotFoundError
from services.exports import filenames
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from services.exports.linked_notes import INDEX, Note, VaultWriter
from store.wiki.folders import Entry
from text.plurals import counted


def export(service: ReaderService, options: exports.Vault, write: Write) -> exports.PagesReport:
    teams, writer = service.scope(options.team), VaultWriter(write=write, audit=ExportAudit(service))
    pages: list[exports.ExportedPage] = []
    indexes = []
    # One snapshot, so that no link leads to a page that a build has just renamed.
    with service.store.reading() as db:
        for name, team in teams.items():
            wiki = WikiView(db=db, reader=replace(service.reader, as_of=options.as_of), team=team)
            catalog = wiki.catalog(team)
            if notes := list(writer.add(name, catalog, list(catalog.after("")))):
                indexes.append(_areas(writer, wiki, name, team, notes))
                pages += [note.page for note in notes]
    if not pages:
        raise NotFoundError("There is no page that you can read, so there is nothing to export.")
    lead = counted(len(pages), "page") + (f", as of {options.as_of}" if options.as_of else "")
    writer.index("Company Bible", f"{lead}. Each footnote quotes its source.", [("Teams", indexes)])
    writer.configure()
    writer.audit.close("vault", options, pages=len(pages))
    return exports.PagesReport(pages=pages)


class _ExportedContents(ReadableContents):
    """Takes summaries from the notes that were just written, so that no page is assembled twice."""

    def __init__(self, wiki: WikiView, team: int, notes: Mapping[str, Note]) -> None:
        super().__init__(wiki, team)
        self._notes = notes

    def count(self, path: str) -> int:
        return len(self.entries(path))

    def pages(self, entries: Sequence[Entry]) -> list[ListedPage]:
        notes = (self._notes[meta.slug] for meta in self.metas(entries) if meta.slug in self._notes)
        return [ListedPage(note.page.slug, note.page.title, note.summary, frozenset()) for note in notes]


def _areas(writer: VaultWriter, wiki: WikiView, name: str, team: int, notes: Sequence[Note]) -> Note:
    """Writes a team's front page and areas, and returns the front page."""
    by_slug = {note.page.slug: note for note in notes}
    navigation = Navigation(_ExportedContents(wiki, team, by_slug), name, wiki.catalog(team).conventions)
    for area in ["", *(area for path in navigation.paths() for area in navigation.ids(path))]:
        if found := navigation.area(area):
            writer.area(name, found.area, by_slug)
    front = exports.ExportedPage(team=name, slug="", title=name, file=f"{filenames.safe(name)}/{INDEX}")
    return Note(page=front, summary=counted(len(notes), "page"))
