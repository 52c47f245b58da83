"""Every page that a reader has, as an Obsidian vault."""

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
from services.exports.linked_notes import INDEX, Note, Notebook
from text.plurals import counted


def export(desk: ReaderService, wanted: exports.Vault, write: Write) -> exports.Pages:
    teams, book = desk.scope(wanted.team), Notebook(write=write, ledger=ExportAudit(desk))
    pages: list[exports.Exported] = []
    indexes = []
    # One snapshot, so that no link leads to a page that a build has just renamed.
    with desk.store.reading() as db:
        for name, team in teams.items():
            catalog = WikiView(db=db, reader=replace(desk.reader, as_of=wanted.as_of), team=team).catalog(team)
            if notes := list(book.add(name, catalog, list(catalog.after("")))):
                indexes.append(_team_index(book, name, notes, catalog.conventions))
                pages += [each.page for each in notes]
    if not pages:
        raise NotFoundError("There is no page that you can read, so there is nothing to export.")
    lead = counted(len(pages), "page") + f", as of {wanted.as_of}" * bool(wanted.as_of)
    book.index("Company Bible", f"{lead}. Each footnote quotes its source.", [("Teams", indexes)])
    book.configure()
    book.ledger.close("vault", wanted, pages=len(pages))
    return exports.Pages(pages=pages)


def _team_index(book: Notebook, team: str, notes: Sequence[Note], conventions: Conventions) -> Note:
    ordered = sorted(notes, key=lambda each: (each.type != "overview", each.type, each.page.title.casefold()))
    sections = [
        ("Saved answers" if kind == "answer" else conventions.template(kind).plural, list(some))
        for kind, some in groupby(ordered, lambda each: each.type)
    ]
    folder, size = f"{filenames.safe(team)}/", counted(len(notes), "page")
    book.index(f"{team} wiki", f"{size}.", sections, folder)
    return Note(page=exports.Exported(team=team, slug="", title=team, file=folder + INDEX), type="index", summary=size)
