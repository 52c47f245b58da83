"""The `search` tool: the best passages for several queries at once, and the pages that they are on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

from pydantic import BaseModel

from answers import later_changes
from answers.browse import page_search
from answers.request_context import RequestContext
from answers.retrieve import duplicates
from answers.retrieve.queries import other_names
from answers.retrieve.search import Hit
from answers.retrieve.source_text import SourceText
from answers.tools import results
from answers.tools.tool import Excerpt, Tool, ToolResult
from answers.wiki_view import WikiView
from schema.api.responses import Query
from schema.derived import Evidence, Passage
from schema.errors import UsageError
from store.search.filters import SearchFilter
from store.search.source_texts import UnitQuote
from text.plurals import counted
from text.words import terms

MAX_QUERIES, HITS, MAX_PAGES, MAX_NAMED, MAX_TABLE_PASSAGES, MAX_DEFINITIONS = 4, 10, 6, 4, 2, 3
# A thread or a section is given whole up to this many tokens, and this share of the result.
MAX_WHOLE_TOKENS, MAX_WHOLE_SHARE = 500, 0.3
# The most that the notes may take of the result, and that the note on what was left out needs.
NOTES_SHARE, LEFT_OUT_TOKENS = 0.1, 70


class Queries(BaseModel):
    queries: list[Query]


class SearchArguments(SearchFilter, Queries):
    pass


def run(context: RequestContext, arguments: SearchArguments, max_tokens: int) -> ToolResult:
    queries = list(dict.fromkeys(arguments.queries))
    if not queries:
        raise UsageError("Give at least one query.")
    notes = [f"Only the first {MAX_QUERIES} queries were run."] if queries[MAX_QUERIES:] else []
    ranked = [context.search(query, HITS, arguments, for_model=True) for query in queries[:MAX_QUERIES]]
    hits = [hit for same_rank in zip_longest(*ranked) for hit in same_rank if hit]
    if arguments.since or arguments.until:
        notes.append("Documents that state no date were not searched.")
    if not hits and not arguments.is_empty:
        notes.append("Nothing passes these filters. `list` shows the channels and folders.")
    return _result(context, hits, queries[:MAX_QUERIES], max_tokens, notes)


def from_hits(context: RequestContext, hits: Sequence[Hit], max_tokens: int) -> ToolResult:
    """The result for hits of `context.query` that were already found. They are read again as `context.reader`."""
    return _result(context, hits, [context.query], max_tokens, [])


def _result(
    context: RequestContext, hits: Sequence[Hit], queries: Sequence[str], max_tokens: int, notes: list[str]
) -> ToolResult:
    with results.reading(context) as (wiki, loader):
        successors = _successors(wiki, hits)
        defining = _definitions(wiki, hits, queries)
        later = [found for own in (*successors.values(), *defining.values()) for found in own]
        quotes = [*(piece for hit in hits for piece in hit.passage.pieces), *(found.quote for found in later)]
        texts = loader.load({found.unit for found in later}.union(hit.unit for hit in hits), quotes)
        hits = [hit for hit in hits if hit.unit in texts]
        pages, behind_pages = _pages(wiki, hits, queries, int(max_tokens * NOTES_SHARE))
        room = max_tokens - results.note_tokens([*notes, *pages]) - LEFT_OUT_TOKENS
        selection = _Selection(room, min(MAX_WHOLE_TOKENS, int(max_tokens * MAX_WHOLE_SHARE)))
        for hit in hits:
            if selection.add(texts[hit.unit], hit.passage.pieces):
                for found in (
                    found for found in (*successors[hit.unit], *defining[hit.passage]) if found.unit in texts
                ):
                    selection.add(texts[found.unit], [found.quote])
        left_out, behind_left_out = _left_out(selection.left_out)
        result = results.finished(wiki, list(selection.excerpts.values()), [*notes, *left_out, *pages])
    return replace(result, parsed_texts=result.parsed_texts | behind_pages | behind_left_out)


class _Selection:
    """Builds one excerpt for each document or thread from its hits, best first, for as long as they fit."""

    def __init__(self, max_tokens: int, max_whole: int) -> None:
        self.excerpts: dict[int, Excerpt] = {}
        self.left_out: list[Excerpt] = []
        self._max_tokens, self._max_whole = max_tokens, max_whole
        self._positions: dict[int, set[int]] = {}
        self._table_passages: dict[int, int] = {}

    def add(self, text: SourceText, quotes: Sequence[Evidence]) -> bool:
        found, before = text.positions(quotes), self._positions.get(text.unit, set())
        if before.issuperset(found):
            return bool(found)
        if all(text.entries[at].kind == "row" for at in found):
            # More rows would crowd out other sources. The excerpt's note says how large the table is.
            self._table_passages[text.unit] = self._table_passages.get(text.unit, 0) + 1
            if self._table_passages[text.unit] > MAX_TABLE_PASSAGES:
                return False
        others = sum(results.excerpt_tokens(excerpt) for unit, excerpt in self.excerpts.items() if unit != text.unit)
        for positions, note in self._choices(text, sorted({*before, *found})):
            excerpt = self._folded(text, positions, note)
            if others + results.excerpt_tokens(excerpt) <= self._max_tokens:
                self.excerpts[text.unit], self._positions[text.unit] = excerpt, set(positions)
                return True
        self.left_out.append(results.excerpt_of(text, found))
        return False

    def _choices(self, text: SourceText, wanted: list[int]) -> Iterator[tuple[list[int], str]]:
        """What could be shown, from the most complete to the shortest."""
        if text.is_chat:
            yield results.thread_positions(text, wanted, self._max_whole)
            yield results.thread_positions(text, wanted, 0)
        else:
            yield _with_sections(text, wanted, self._max_whole), ""
            yield text.with_lead_ins(wanted), ""
        if not self.excerpts:  # part of the best hit is better than none
            yield from ((wanted[:count], "cut short") for count in range(len(wanted) - 1, 0, -1))

    def _folded(self, text: SourceText, positions: list[int], note: str) -> Excerpt:
        """Of a near-copy, shows only what differs. Of an exact one, a single entry, so that it can still be cited."""
        entries = [text.entries[at] for at in positions]
        for unit, shown in self.excerpts.items():
            different = None if unit == text.unit else duplicates.differences(entries, shown.entries)
            if different is not None and len(entries) > 1:
                same = len(entries) - len(different or [0])
                folded = f"a near-copy of {shown.handle}, so {counted(same, 'identical line')} left out"
                excerpt = results.excerpt_of(text, [positions[at] for at in different or [0]], note, folded)
                return replace(excerpt, parsed_texts=excerpt.parsed_texts | shown.parsed_texts)
        return results.excerpt_of(text, positions, note)


def _with_sections(text: SourceText, positions: Sequence[int], max_tokens: int) -> list[int]:
    """Adds the rest of each short section, since a passage may end in the middle of a procedure."""
    kept = set(positions)
    for place in {text.entries[at].place for at in positions}:
        section = [at for at, entry in enumerate(text.entries) if entry.place == place]
        # The count spares measuring a spreadsheet.
        if len(section) < max_tokens and sum(results.entry_tokens(text.entries[at]) for at in section) <= max_tokens:
            kept.update(section)
    return sorted(kept)


def _successors(wiki: WikiView, hits: Sequence[Hit]) -> dict[int, list[UnitQuote]]:
    """For each unit, what changes its hits."""
    found: dict[int, list[UnitQuote]] = {hit.unit: [] for hit in hits}
    for hit, changes in zip(hits, later_changes.of_hits(wiki, hits), strict=True):
        found[hit.unit] += [UnitQuote(unit=new.at[0], quote=new.claim.evidence) for _, new, _ in changes]
    return found


def _definitions(wiki: WikiView, hits: Sequence[Hit], queries: Sequence[str]) -> dict[Passage, list[UnitQuote]]:
    """For each hit, the text that explains why it calls something by another name than the queries do."""
    spans = (span for query in queries for span in other_names.find(wiki.db, wiki.reader, query, team=wiki.team))
    others = list({other.name: other for span in spans for other in span.names}.values())
    found: dict[Passage, list[UnitQuote]] = {}
    for hit in hits:
        text = f" {' '.join(terms(hit.passage.text))} " if others else ""
        used = [other for other in others if f" {' '.join(terms(other.name))} " in text][:MAX_DEFINITIONS]
        found[hit.passage] = [UnitQuote(unit=other.unit, quote=other.definition.evidence) for other in used]
    return found


def _left_out(excerpts: Sequence[Excerpt]) -> tuple[list[str], frozenset[int]]:
    if not excerpts:
        return [], frozenset()
    lead = f"No room for {counted(len(excerpts), 'weaker hit')}. Use `open` or a narrower search"
    named = list({excerpt.handle: excerpt for excerpt in reversed(excerpts)}.values())[::-1][:MAX_NAMED]
    while results.note_tokens([note := f"{lead}: {', '.join(hit.handle for hit in named)}"]) > LEFT_OUT_TOKENS:
        named.pop()
    return [note.rstrip(": ")], frozenset(excerpt.entries[0].quotes[0].parsed_text for excerpt in named)


def _pages(wiki: WikiView, hits: Sequence[Hit], queries: Sequence[str], max_tokens: int) -> tuple[list[str], set[int]]:
    """A note that names the pages which match the queries or hold the best hits, and what their titles come from."""
    matching = zip_longest(*(islice(page_search.metas(wiki, query), MAX_PAGES // 2) for query in queries))
    found = [*filter(None, chain(*matching)), *wiki.pages([hit.passage.pieces[-1] for hit in hits[:MAX_PAGES]])]
    pages = results.suggested(wiki, found, MAX_PAGES)
    while pages:
        notes = ["Wiki pages: " + "; ".join(page.text for page in pages)]
        if results.note_tokens(notes) <= max_tokens:
            return notes, set().union(*(page.parsed_texts for page in pages))
        pages.pop()
    return [], set()


TOOL = Tool(
    name="search",
    description="The best passages for up to 4 queries, by meaning and keyword. Filters are optional.",
    arguments=SearchArguments,
    run=results.guarded(run),
    progress="Searching",
)
