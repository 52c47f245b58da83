"""The pages on one topic, as a small vault of their own."""

from dataclasses import replace

from answers.reader_service import ReaderService
from answers.request_context import RequestContext
from schema.api import exports
from schema.errors import NotFoundError
from services.exports import topic_pages
from services.exports.audit_entries import ExportAudit
from services.exports.destinations import Write
from services.exports.linked_notes import Note, Notebook
from text.plurals import counted

_HEADINGS = {"named": "Main pages", "found": "Also on this topic", "linked": "Closely linked"}


def export(desk: ReaderService, wanted: exports.Topic, write: Write) -> exports.Pages:
    teams, book, topic = desk.scope(wanted.team), Notebook(write=write, ledger=ExportAudit(desk)), wanted.topic
    inquiry = RequestContext(
        store=desk.store,
        models=desk.load_models(),
        reader=replace(desk.reader, as_of=wanted.as_of),
        team=teams[wanted.team] if wanted.team else None,
        question=topic,
        in_full=topic,
        query=topic,
    )
    matches = topic_pages.matches(inquiry)
    written: dict[tuple[int, str], Note] = {}
    with inquiry.shelf() as shelf:
        found = topic_pages.pages(shelf, teams.values(), inquiry.embedded(topic).text, matches)
        chosen = found[: wanted.limit]
        for name, team in teams.items():
            heads = sorted((each.head for each in chosen if each.team == team), key=lambda head: head.slug)
            written |= {(team, each.page.slug): each for each in book.add(name, shelf.catalog(team), heads)}
    if not chosen:
        raise NotFoundError("No page that you can read is about this topic. Try other words, or search for it.")
    several = len({each.team for each in chosen}) > 1
    notes = [_with_reason(written[each.team, each.head.slug], each, several=several) for each in chosen]
    sections = [(heading, [each for each in notes if each.page.reason == why]) for why, heading in _HEADINGS.items()]
    lead = f"{counted(len(notes), 'page')} on this topic" + f", as of {wanted.as_of}" * bool(wanted.as_of)
    book.index(topic, f"{lead}. Each footnote quotes its source.", sections)
    book.configure()
    book.ledger.close("topic", wanted, topic, pages=len(notes))
    return exports.Pages(pages=[each.page for each in notes], beyond_limit=len(found) - len(chosen))


def _with_reason(note: Note, choice: topic_pages.Choice, *, several: bool) -> Note:
    summary = f"({note.page.team}) " * several + note.summary
    return replace(note, page=note.page.model_copy(update={"reason": choice.reason}), summary=summary)
