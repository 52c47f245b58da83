"""The `changes` tool: what was edited, added, superseded and discussed between two dates."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from difflib import get_close_matches
from itertools import accumulate, chain, takewhile

from pydantic import BaseModel

from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader, SourceText
from answers.tools import results
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from answers.wiki_view import WikiView
from compiler.link import relations
from compiler.verify.evidence import EvidenceEntry
from schema.api.responses import OptionalDay, OptionalName
from schema.errors import UsageError
from store.search.filters import SearchFilter
from store.search.source_texts import ChangedFile
from text.plurals import counted

# What one source gets, so that a busy month still fits. They must not depend on the limit, or `skip` would shift.
OPENING_TOKENS, THREAD_TOKENS, MAX_EDITS = 150, 220, 15


class ChangesArguments(BaseModel):
    since: date
    until: OptionalDay = None
    path: OptionalName = None
    channel: OptionalName = None
    skip: Skip = 0


@dataclass(frozen=True, kw_only=True)
class _Period:
    start: date
    end: date


def run(context: RequestContext, arguments: ChangesArguments, max_tokens: int) -> ToolResult:
    today = context.reader.as_of or datetime.now(UTC).date()
    period = _Period(start=arguments.since, end=min(arguments.until or today, today))
    if period.start > period.end:
        raise UsageError(f"`since` must not be after {period.end}.")
    place = SearchFilter(path=arguments.path, channel=arguments.channel)
    with results.reading(context) as (wiki, present):
        loader = _as_of(present, period.end) if period.end < today else present
        files = loader.sources.changed_files(period.start, period.end, place)
        # What is left is the first import of files without a date, which is no change in the company.
        files = [file for file in files if file.earlier_unit or file.is_new or file.quote.source.revision > 1]
        files.sort(key=lambda file: not file.earlier_unit)
        threads = loader.sources.threads(place.model_copy(update={"since": period.start, "until": period.end}))
        threads = loader.sources.by_substance(threads, period.start, period.end)
        summary = (
            f"From {period.start} to {period.end}: {counted(len(files), 'new or revised document')} and "
            f"{counted(len(threads), 'thread')}. Threads come last, those that state the most first. "
            "Deleted sources, and undated documents from a first import, are left out."
        )
        excerpts = chain(
            _superseded(wiki, loader, [*(file.unit for file in files), *threads], period),
            chain.from_iterable(_of_file(loader, file) for file in files),
            (
                results.excerpt_of(thread, *results.thread_positions(thread, [], THREAD_TOKENS))
                for thread in loader.stream(threads)
            ),
        )
        return results.part(wiki, excerpts, max_tokens, arguments.skip, [summary])


def _as_of(loader: SourceLoader, day: date) -> SourceLoader:
    return replace(loader, sources=replace(loader.sources, reader=replace(loader.sources.reader, as_of=day)))


def _superseded(wiki: WikiView, loader: SourceLoader, units: Collection[int], period: _Period) -> Iterator[Excerpt]:
    """Each claim that one of these documents or threads superseded in the period, and then its successor."""
    correcting = wiki.sources.correcting_units(units)
    linked, _ = relations.gather(wiki.view, wiki.view.claims_in(correcting) if correcting else [])
    quoted_claims, found = wiki.relations([stored.claim.evidence for stored in linked])
    for old in sorted({stored.at: stored for _, stored in quoted_claims}.values(), key=lambda old: old.claim.order):
        new = found.successor(old.at)
        if not new or new.at[0] not in correcting:
            continue
        if new.claim.voice == "document" or period.start <= (new.claim.said or period.start) <= period.end:
            texts = loader.load({old.at[0], new.at[0]})
            for stored, note in ((old, "superseded in this period"), (new, "this superseded it")):
                if text := texts.get(stored.at[0]):
                    yield _dated(text, results.excerpt_of(text, text.positions(stored.claim.quotes), note), "")


def _of_file(loader: SourceLoader, file: ChangedFile) -> Iterator[Excerpt]:
    text = loader.load([file.unit]).get(file.unit)
    earlier = None
    if file.earlier_unit and file.earlier_day:
        earlier = _as_of(loader, file.earlier_day).load([file.earlier_unit]).get(file.earlier_unit)
    if text and earlier:
        yield from _edits(earlier, text, file)
    elif text:
        sizes = accumulate(map(results.entry_tokens, text.entries))
        count = max(sum(1 for _ in takewhile(lambda size: size <= OPENING_TOKENS, sizes)), 1)
        if text.is_correction:
            note, label = "an accepted correction", "correction"
        elif file.is_new:
            note, label = "new in this period", "" if text.source.dated else f"added {file.day}"
        else:
            note, label = "revised, but its earlier text is not available", f"revised {file.day}"
        rest = f"`open` gives {len(text.entries) - count:,} more" if text.entries[count:] else ""
        yield _dated(text, results.excerpt_of(text, range(count), note, rest), label)


def _edits(old: SourceText, new: SourceText, file: ChangedFile) -> Iterator[Excerpt]:
    """Nothing for a file that was only moved or reformatted."""
    removed, added = _missing(old, new), _missing(new, old)
    after = _dated(new, _some(new, added, "added or reworded"), f"new wording, by {file.day}")
    before = _dated(old, _some(old, removed, "removed or reworded"), f"earlier wording, gone by {file.day}")
    wordings = {entry.text: entry.quotes for entry in after.entries}
    entries = [
        replace(entry, superseded_by=wordings[closest[0]]) if closest else entry
        for entry in before.entries
        for closest in [get_close_matches(entry.text, wordings, n=1)]
    ]
    # Either half reveals something of the other.
    both = before.parsed_texts | after.parsed_texts
    yield replace(before, entries=entries, parsed_texts=both)
    yield replace(after, parsed_texts=both)


def _missing(text: SourceText, other: SourceText) -> list[int]:
    def key(entry: EvidenceEntry) -> tuple[str, ...]:
        headings = entry.place.removeprefix(entry.quotes[0].source.title)
        return headings, entry.text, *(link.url for link in entry.links)

    known = set(map(key, other.entries))
    return [at for at, entry in enumerate(text.entries) if key(entry) not in known]


def _some(text: SourceText, positions: Sequence[int], what: str) -> Excerpt:
    rest = f"{len(positions) - MAX_EDITS:,} more were, and are left out" if positions[MAX_EDITS:] else ""
    return results.excerpt_of(text, positions[:MAX_EDITS], f"these were {what}", rest)


def _dated(text: SourceText, excerpt: Excerpt, label: str) -> Excerpt:
    """Puts the change in each entry's place, where the checker sees it, and marks quotes of a replaced revision."""

    def changed(entry: EvidenceEntry) -> EvidenceEntry:
        quotes = entry.quotes
        if text.is_replaced:
            quotes = tuple(replace(quote, source=replace(quote.source, outdated=True)) for quote in quotes)
        return replace(entry, quotes=quotes, place=f"{entry.place} ({label})" if label else entry.place)

    return replace(excerpt, entries=[*map(changed, excerpt.entries)])


TOOL = Tool(
    name="changes",
    description="What changed in a period: superseded claims, edited and new documents, and its threads.",
    arguments=ChangesArguments,
    run=results.guarded(run),
    progress="Looking for changes",
)
