"""Exports every page that a reader can see as an Obsidian vault."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from answers.reader_service import ReaderService
from answers.wiki_view import WikiView
from schema.api import exports
from schema.conventions import Conventions
from schema.errors import NotFoundError
from services.exports import filenames
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from services.exports.linked_notes import INDEX, Note, VaultWriter
from text.plurals import counted


def export(service: ReaderService, options: exports.Vault, write: Write) -> exports.PagesReport:
    teams, writer = service.scope(options.team), VaultWriter(write=write, audit=ExportAudit(service))
    pages: list[exports.ExportedPage] = []
    indexes = []
    # One snapshot, so that no link leads to a page that a build has just renamed.
    with service.store.reading() as db:
        for name, team in teams.items():
            catalog = WikiView(db=db, reader=replace(service.reader, as_of=options.as_of), team=team).catalog(team)
            if notes := list(writer.add(name, catalog, list(catalog.after("")))):
                indexes.append(_team_index(writer, name, notes, catalog.conventions))
                pages += [note.page for note in notes]
    if not pages:
        raise NotFoundError("There is no page that you can read, so there is nothing to export.")
    lead = counted(len(pages), "page") + (f", as of {options.as_of}" if options.as_of else "")
    writer.index("Company Bible", f"{lead}. Each footnote quotes its source.", [("Teams", indexes)])
    writer.configure()
    writer.audit.close("vault", options, pages=len(pages))
    return exports.PagesReport(pages=pages)


def _team_index(writer: VaultWriter, team: str, notes: Sequence[Note], conventions: Conventions) -> Note:
    ordered = sorted(notes, key=lambda note: (note.type != "overview", note.type, note.page.title.casefold()))
    sections = [
        ("Saved answers" if kind == "answer" else conventions.template(kind).plural, list(some))
        for kind, some in groupby(ordered, lambda note: note.type)
    ]
    folder, size = f"{filenames.safe(team)}/", counted(len(notes), "page")
    writer.index(f"{team} wiki", f"{size}.", sections, folder)
    return Note(
        page=exports.ExportedPage(team=team, slug="", title=team, file=folder + INDEX), type="index", summary=size
    )
