"""Exports the pages on one topic as a small Obsidian vault."""

from dataclasses import replace

from answers.reader_service import ReaderService
from schema.api import exports
from schema.errors import NotFoundError
from services.exports import topic_pages
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from services.exports.linked_notes import Note, VaultWriter
from text.plurals import counted

_HEADINGS = {"named": "Main pages", "found": "Also on this topic", "linked": "Closely linked"}


def export(service: ReaderService, options: exports.Topic, write: Write) -> exports.PagesReport:
    teams, writer, topic = (
        service.scope(options.team),
        VaultWriter(write=write, audit=ExportAudit(service)),
        options.topic,
    )
    reader = replace(service.reader, as_of=options.as_of)
    context = service.request_context(topic, reader, teams[options.team] if options.team else None)
    matches = topic_pages.matches(context)
    written: dict[tuple[int, str], Note] = {}
    with context.wiki() as wiki:
        found = topic_pages.pages(wiki, teams.values(), context.embedded(topic).text, matches)
        chosen = found[: options.limit]
        for name, team in teams.items():
            metas = sorted((choice.meta for choice in chosen if choice.team == team), key=lambda meta: meta.slug)
            written |= {(team, note.page.slug): note for note in writer.add(name, wiki.catalog(team), metas)}
    if not chosen:
        raise NotFoundError("No page that you can read is about this topic. Try other words, or search for it.")
    several = len({choice.team for choice in chosen}) > 1
    notes = [_with_reason(written[choice.team, choice.meta.slug], choice, several=several) for choice in chosen]
    sections = [(heading, [note for note in notes if note.page.reason == why]) for why, heading in _HEADINGS.items()]
    lead = f"{counted(len(notes), 'page')} on this topic" + (f", as of {options.as_of}" if options.as_of else "")
    writer.index(topic, f"{lead}. Each footnote quotes its source.", sections)
    writer.configure()
    writer.audit.close("topic", options, topic, pages=len(notes))
    return exports.PagesReport(pages=[note.page for note in notes], beyond_limit=len(found) - len(chosen))


def _with_reason(note: Note, choice: topic_pages.ChosenPage, *, several: bool) -> Note:
    summary = f"({note.page.team}) {note.summary}" if several else note.summary
    return replace(note, page=note.page.model_copy(update={"reason": choice.reason}), summary=summary)
