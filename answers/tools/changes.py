"""The `changes` tool: what was edited, added, superseded and discussed between two dates."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date
from itertools import accumulate, chain, takewhile

from pydantic import BaseModel

from answers.history import period_changes
from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader, SourceText
from answers.tools import results
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from answers.wiki_view import WikiView
from compiler.pages.changes import edits, files, superseded
from compiler.pages.changes.files import ChangedFile
from compiler.review import uncut_text
from compiler.verify.evidence import EvidenceEntry
from schema.api.responses import OptionalDay, OptionalName
from store.search.filters import SearchFilter
from store.wiki.changes import Period
from text.plurals import counted

# What one source gets, so that a busy month still fits. They must not depend on the limit, or `skip` would shift.
OPENING_TOKENS, THREAD_TOKENS, MAX_EDITS = 150, 220, 15


class ChangesArguments(BaseModel):
    since: date
    until: OptionalDay = None
    path: OptionalName = None
    channel: OptionalName = None
    skip: Skip = 0


def run(context: RequestContext, arguments: ChangesArguments, max_tokens: int) -> ToolResult:
    period = period_changes.period_of(arguments.since, arguments.until, context.reader.as_of)
    place = SearchFilter(path=arguments.path, channel=arguments.channel)
    with results.reading(context) as (wiki, present):
        loader = replace(present, sources=replace(present.sources, reader=replace(wiki.reader, as_of=period.end)))
        changed = [file for file in files.changed_files(wiki.view, period, place) if file.change != "gone"]
        changed.sort(key=lambda file: not file.before)
        threads = loader.sources.threads(place.model_copy(update={"since": period.start, "until": period.end}))
        threads = loader.sources.by_substance(threads, period.start, period.end)
        summary = (
            f"From {period.start} to {period.end}: {counted(len(changed), 'new or revised document')} and "
            f"{counted(len(threads), 'thread')}. Threads come last, those that state the most first. "
            "Deleted sources, and undated documents from a first import, are left out."
        )
        revisions = replace(present, sources=files.sources_of(wiki.view))
        excerpts = chain(
            _superseded(wiki, present, {*(file.after.unit for file in changed), *threads}, period),
            chain.from_iterable(_of_file(revisions, file) for file in changed),
            (
                results.excerpt_of(thread, *results.thread_positions(thread, [], THREAD_TOKENS))
                for thread in loader.stream(threads)
            ),
        )
        return results.part(wiki, excerpts, max_tokens, arguments.skip, [summary])


def _superseded(wiki: WikiView, loader: SourceLoader, units: Collection[int], period: Period) -> Iterator[Excerpt]:
    """Each claim that one of these documents or threads superseded in the period, and then its successor."""
    pairs = (pair for team in wiki.teams() for pair in superseded.in_period(wiki.catalog(team), period))
    for pair in (pair for pair in pairs if pair.new.at[0] in units):
        texts = loader.load({pair.old.at[0], pair.new.at[0]})
        for stored, note in ((pair.old, "superseded in this period"), (pair.new, "this superseded it")):
            if text := texts.get(stored.at[0]):
                yield _dated(text, results.excerpt_of(text, text.positions(stored.claim.quotes), note), "")


def _of_file(loader: SourceLoader, file: ChangedFile) -> Iterator[Excerpt]:
    earlier_unit = file.before.unit if file.before and file.size else None
    texts = loader.load([*filter(None, [earlier_unit, file.after.unit])])
    text = texts.get(file.after.unit)
    if text and earlier_unit in texts:
        yield from _edits(texts[earlier_unit], text, file)
    elif text:
        sizes = accumulate(map(results.entry_tokens, text.entries))
        count = max(sum(1 for _ in takewhile(lambda size: size <= OPENING_TOKENS, sizes)), 1)
        if text.is_correction:
            note, label = "an accepted correction", "correction"
        elif file.change == "added":
            note, label = "new in this period", "" if text.source.dated else f"added {file.day}"
        else:
            note, label = "revised, but its earlier text is not available", f"revised {file.day}"
        rest = f"`open` gives {len(text.entries) - count:,} more" if text.entries[count:] else ""
        yield _dated(text, results.excerpt_of(text, range(count), note, rest), label)


def _edits(old: SourceText, new: SourceText, file: ChangedFile) -> Iterator[Excerpt]:
    """Nothing for a file that was only moved or reformatted."""
    found = edits.between(old.entries, [entry for entry in new.entries if not entry.quotes[0].picture])
    shown, day = edits.most_important(found, MAX_EDITS), file.after.since
    rest = f"{len(found) - len(shown):,} smaller edits are left out" if len(found) > len(shown) else ""
    added = new.positions(edit.new.quotes[0] for edit in shown if edit.new)
    removed = old.positions(edit.old.quotes[0] for edit in shown if edit.old)
    after = _dated(new, results.excerpt_of(new, added, "these were added or reworded", rest), f"new wording, by {day}")
    before = _dated(
        old, results.excerpt_of(old, removed, "these were removed or reworded"), f"earlier wording, gone by {day}"
    )
    quotes = {entry.quotes[0].start: entry.quotes for entry in after.entries}
    successors = {edit.old.quotes[0].start: edit.new.quotes[0].start for edit in shown if edit.old and edit.new}
    entries = [
        replace(entry, superseded_by=quotes[successors[start]]) if start in successors else entry
        for entry in before.entries
        for start in [entry.quotes[0].start]
    ]
    # Either half reveals something of the other.
    both = before.parsed_texts | after.parsed_texts
    yield replace(before, entries=entries, parsed_texts=both)
    yield replace(after, parsed_texts=both)


def _dated(text: SourceText, excerpt: Excerpt, label: str) -> Excerpt:
    """Puts the change in each entry's place, where the checker sees it, and marks quotes of a replaced revision."""

    def changed(entry: EvidenceEntry) -> EvidenceEntry:
        entry = uncut_text.outdated(entry) if text.is_replaced else entry
        return replace(entry, place=f"{entry.place} ({label})" if label else entry.place)

    return replace(excerpt, entries=[*map(changed, excerpt.entries)])


TOOL = Tool(
    name="changes",
    description="What changed in a period: superseded claims, edited and new documents, and its threads.",
    arguments=ChangesArguments,
    run=results.guarded(run),
    progress="Looking for changes",
)
