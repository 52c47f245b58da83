"""What the tools share: reading as the asker, counting tokens, and fitting a result into its limit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from itertools import groupby, islice
from typing import TypeVar

from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader, SourceText
from answers.retrieve.tables.find_tables import Table, tables_of
from answers.tools import handles
from answers.tools.tool import Excerpt, ToolResult
from answers.wiki_view import TeamPage, WikiView
from compiler.verify.evidence import EvidenceEntry
from inference.llm.tokens import cut, estimate
from schema.derived import Evidence
from schema.errors import UsageError
from schema.versions import STATUS_LABELS
from store.search.source_texts import time_limit
from store.wiki.wiki_reader import StoredClaim

TIMEOUT_SECONDS = 10
# Tokens beside the text: an entry's number and marks, a heading's date, and the note that says how to go on.
ENTRY_OVERHEAD, HEADING_OVERHEAD, CLOSING_NOTE = 5, 12, 30
MAX_LINKED, MAX_COLUMN_TOKENS, MAX_QUOTED_ROWS, MAX_BEHIND_TITLE = 5, 120, 5, 300
_CHANGE_NOTES = {
    "replaced": "partly superseded",
    "disputed": "its owner disputes a later change",
    "amended": "since changed in part",
    "exception": "has a temporary exception",
    "coming": "holds until a change that is coming",
}
_NO_ROOM = "The result does not fit in the room that is left."

Arguments = TypeVar("Arguments")
Run = Callable[[RequestContext, Arguments, int], ToolResult]


@dataclass(frozen=True, kw_only=True)
class ListedLine:
    text: str
    parsed_texts: frozenset[int] = frozenset()


@contextmanager
def reading(context: RequestContext) -> Iterator[tuple[WikiView, SourceLoader]]:
    with context.wiki() as wiki, time_limit(wiki.db, TIMEOUT_SECONDS):
        yield wiki, SourceLoader(sources=wiki.sources, settings=context.store.settings)


def guarded(run: Run[Arguments]) -> Run[Arguments]:
    """Handles what any tool may meet: a timeout, an ambiguous handle, or notes that alone exceed the limit."""

    @wraps(run)
    def call(context: RequestContext, arguments: Arguments, max_tokens: int) -> ToolResult:
        try:
            result = run(context, arguments, max_tokens)
        except TimeoutError:
            raise UsageError(f"That took over {TIMEOUT_SECONDS} seconds. Ask for less at a time.") from None
        except handles.AmbiguousHandleError as error:
            lines = [
                ListedLine(
                    text=f"{quote.source.item}: {quote.source.title}, {quote.source.path}",
                    parsed_texts=frozenset([quote.parsed_text]),
                )
                for quote in error.candidates
            ]
            heading = f"{error.total} sources have that name. Use the id of one of these {len(lines)}."
            result = listing(heading, lines, max_tokens)
        return result if result_tokens(result) <= max_tokens else ToolResult(notes=[_NO_ROOM])

    return call


def entry_tokens(entry: EvidenceEntry) -> int:
    """The tokens that an entry takes in a prompt."""
    speaker = entry.quotes[0].source.author or "" if entry.kind == "message" else ""
    links = "".join(f" (link: {link.url})" for link in entry.links if link.url not in entry.text)
    return ENTRY_OVERHEAD + estimate(f"{speaker} {entry.text}{links} {entry.working}".strip())


def excerpt_tokens(excerpt: Excerpt) -> int:
    return sum(_costs(excerpt))


def note_tokens(notes: Iterable[str]) -> int:
    return sum(estimate(note) + 2 for note in notes)


def result_tokens(result: ToolResult) -> int:
    return sum(map(excerpt_tokens, result.excerpts)) + note_tokens(result.notes)


def _costs(excerpt: Excerpt) -> Iterator[int]:
    """Each entry's tokens, with those of the heading above it if that is new."""
    extra = estimate(f"{excerpt.handle} | {excerpt.note}")
    for (place, _), entries in groupby(excerpt.entries, lambda entry: (entry.place, entry.quotes[0].source.dated)):
        extra += estimate(place) + HEADING_OVERHEAD
        for entry in entries:
            yield entry_tokens(entry) + extra
            extra = 0


def excerpt_of(text: SourceText, positions: Iterable[int], *notes: str) -> Excerpt:
    """These entries of a source, with a note on the tables that they are in and the documents that they link to."""
    entries = [text.entries[at] for at in positions]
    targets = {target.parsed_text: target for entry in entries for target in text.linked.get(entry.quotes[0], ())}
    linked = list(targets.values())[:MAX_LINKED]
    links = f"links to {', '.join(handles.of_source(target.source) for target in linked)}" if linked else ""
    version = f"this file is {STATUS_LABELS[text.version]}" if text.version else ""
    return Excerpt(
        handle=handles.of_source(text.source),
        entries=entries,
        note="; ".join(filter(None, [version, *notes, *_table_notes(text, entries), links])),
        parsed_texts=text.parsed_texts.union(targets),
    )


def _table_notes(text: SourceText, entries: Sequence[EvidenceEntry]) -> Iterator[str]:
    blocks = {entry.block for entry in entries if entry.kind == "row"}
    tables = tables_of(text) if blocks and not text.is_chat else []
    shown = [table for table in tables if any(row.block in blocks for row in table.rows)]
    yield from (f"table {described(text, table, len(tables))}" for table in shown[:MAX_LINKED])


def described(text: SourceText, table: Table, count: int) -> str:
    columns = ", ".join(table.columns)
    shown = cut(columns, MAX_COLUMN_TOKENS)
    rest = "" if shown == columns else f"… ({len(table.columns)} columns in all)"
    return f"{handles.of_table(text.source, table, count)} has {table.size:,} rows of {shown}{rest}"


def part(
    wiki: WikiView, excerpts: Iterable[Excerpt], max_tokens: int, skip: int, notes: Sequence[str] = ()
) -> ToolResult:
    """The entries that fit after the first `skip`, with a note on how to get the rest.

    Parts are counted in entries and not in pages, so that the limit may differ from call to call.
    """
    room = max_tokens - note_tokens(notes) - CLOSING_NOTE
    kept: list[Excerpt] = []
    position = 0
    for excerpt in excerpts:
        rest = replace(excerpt, entries=excerpt.entries[max(skip - position, 0) :])
        position += len(excerpt.entries) - len(rest.entries)
        count = 0
        for cost in _costs(rest):
            if cost > room:
                break
            room, count = room - cost, count + 1
        kept += [replace(rest, entries=rest.entries[:count])] if count else []
        position += count
        if count < len(rest.entries):
            return finished(wiki, kept, [*notes, _next_part(position) if kept else _NO_ROOM])
    return finished(wiki, kept, [*notes, "That was the last part."] if skip else notes)


def listing(heading: str, lines: Iterable[ListedLine], max_tokens: int, skip: int = 0) -> ToolResult:
    room = max_tokens - note_tokens([heading]) - CLOSING_NOTE
    notes, parsed_texts = [heading], set[int]()
    for position, line in enumerate(islice(lines, skip, None), skip):
        room -= note_tokens([line.text])
        if room < 0:
            notes.append(_next_part(position) if position > skip else _NO_ROOM)
            break
        notes.append(line.text)
        parsed_texts |= line.parsed_texts
    return ToolResult(notes=notes if notes[1:] else [heading, "There are none."], parsed_texts=frozenset(parsed_texts))


def _next_part(position: int) -> str:
    return f"There is more. For the next part, repeat this call with skip={position}."


def finished(wiki: WikiView, excerpts: Sequence[Excerpt], notes: Sequence[str]) -> ToolResult:
    """Marks the entries that have changed, and records what the result was made from."""
    excerpts = marked(wiki, excerpts)
    entries = [entry for excerpt in excerpts for entry in excerpt.entries]
    behind = wiki.made_from(quote for entry in entries for quote in (*entry.quotes, *entry.superseded_by))
    parsed_texts = frozenset(behind).union(*(excerpt.parsed_texts for excerpt in excerpts))
    return ToolResult(excerpts=excerpts, notes=notes, parsed_texts=parsed_texts)


def marked(wiki: WikiView, excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """An entry is superseded if all its claims are. Otherwise a note says what has changed in it."""
    quotes = [entry.quotes[0] for excerpt in excerpts for entry in excerpt.entries if entry.kind != "result"]
    quoted_claims, relations = wiki.relations(quotes)
    claims: dict[Evidence, list[StoredClaim]] = {}
    for quote, stored in quoted_claims:
        claims.setdefault(quote, []).append(stored)

    def mark(entry: EvidenceEntry) -> EvidenceEntry:
        own = claims.get(entry.quotes[0], []) if entry.kind != "result" else []
        successors = [relations.successor(stored.at) for stored in own]
        if own and all(successors):
            return replace(entry, superseded_by=tuple(dict.fromkeys(new.claim.evidence for new in successors if new)))
        kinds = {change.kind for stored in own for change in relations.changes(stored.at)}
        return replace(entry, note="; ".join(note for kind, note in _CHANGE_NOTES.items() if kind in kinds))

    return [replace(excerpt, entries=[*map(mark, excerpt.entries)]) for excerpt in excerpts]


def suggested(wiki: WikiView, pages: Iterable[TeamPage], limit: int) -> list[ListedLine]:
    """The titles of the first few pages. One that comes from too many sources to record is passed over."""
    distinct = islice({meta.title: (team, meta) for team, meta in pages}.values(), 2 * limit)
    lines = (ListedLine(text=page[1].title, parsed_texts=frozenset(wiki.behind_titles([page]))) for page in distinct)
    return list(islice((line for line in lines if len(line.parsed_texts) <= MAX_BEHIND_TITLE), limit))


def thread_positions(text: SourceText, wanted: Iterable[int], max_tokens: int) -> tuple[list[int], str]:
    """All of a short thread. Of a long one, its opening, the wanted entries and its end, where the outcome usually is.

    Also returns a note if anything is left out.
    """
    count = len(text.entries)
    if sum(map(entry_tokens, text.entries)) <= max_tokens:
        return list(range(count)), ""
    kept = {0, *wanted, count - 1}
    room = max_tokens - sum(entry_tokens(text.entries[at]) for at in kept)
    for at in reversed(range(count)):
        room -= 0 if at in kept else entry_tokens(text.entries[at])
        if room < 0:
            break
        kept.add(at)
    return sorted(kept), f"{len(kept)} of the thread's {count} entries" if len(kept) < count else ""
