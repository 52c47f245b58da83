"""The `find` tool: every place that holds one of some exact strings, with the total."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel

from answers.request_context import RequestContext
from answers.retrieve import exact_strings
from answers.retrieve.exact_strings import Matches
from answers.retrieve.source_text import SourceLoader
from answers.tools import results
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from compiler.verify.evidence import EvidenceEntry
from schema.api.responses import Name, OptionalDay, OptionalName
from schema.derived import Evidence
from schema.errors import UsageError
from store.search.filters import SearchFilter
from text.plurals import counted

MAX_STRINGS = 20
# A thread is given whole up to this many tokens. It must not depend on the result's limit, or `skip` would shift.
THREAD_TOKENS = 200


class FindArguments(BaseModel):
    strings: list[Name]
    since: OptionalDay = None
    until: OptionalDay = None
    path: OptionalName = None
    channel: OptionalName = None
    skip: Skip = 0


def run(context: RequestContext, arguments: FindArguments, max_tokens: int) -> ToolResult:
    strings = list(dict.fromkeys(re.sub(r"\s+", " ", string.strip()) for string in arguments.strings if string.strip()))
    if not 0 < len(strings) <= MAX_STRINGS:
        raise UsageError(f"Give from 1 to {MAX_STRINGS} strings.")
    filters = SearchFilter(**arguments.model_dump(exclude={"strings", "skip"}))
    with results.reading(context) as (wiki, loader):
        found = [exact_strings.find(wiki.sources, string, filters) for string in strings]
        absent = ", ".join(f"“{matches.string}”" for matches in found if not matches.places)
        notes = [f"Not found, as whole words: {absent}."] if absent else []
        if arguments.since or arguments.until:
            notes.append("Documents that state no date were not searched.")
        places = sorted((place for matches in found for place in matches.places), key=lambda place: _order(place.quote))
        by_unit: dict[int, list[Evidence]] = defaultdict(list)
        for place in places:
            by_unit[place.unit].append(place.quote)
        excerpts = _excerpts(loader, [_total(matches, filters) for matches in found if matches.places], by_unit)
        return results.part(wiki, excerpts, max_tokens, arguments.skip, notes)


def _order(quote: Evidence) -> tuple[float, str, str, int]:
    """Documents by path, and then messages by time."""
    return float(quote.source.ts or 0), quote.source.path, quote.source.item, quote.start


def _total(matches: Matches, filters: SearchFilter) -> Excerpt:
    kinds = {place.unit: place.quote.source.kind for place in matches.places}
    threads = sum(kind == "message" for kind in kinds.values())
    narrowed = filters.described
    quotes = tuple(dict.fromkeys(place.within for place in matches.places))
    entry = EvidenceEntry(
        kind="result",
        text=f"“{matches.string}” occurs {'' if matches.is_complete else 'at least '}"
        f"{counted(len(matches.places), 'time')}, in {counted(len(kinds) - threads, 'document')} "
        f"and {counted(threads, 'thread')}.",
        quotes=quotes[: results.MAX_QUOTED_ROWS],
        place="Occurrences counted",
        working=f"Whole words in any case, in all that the asker can search{narrowed and f' with {narrowed}'}."
        + (f" The first {results.MAX_QUOTED_ROWS} places are cited." if quotes[results.MAX_QUOTED_ROWS :] else ""),
    )
    return Excerpt(handle="", entries=[entry], parsed_texts=frozenset(quote.parsed_text for quote in quotes))


def _excerpts(
    loader: SourceLoader, totals: Sequence[Excerpt], places: Mapping[int, Sequence[Evidence]]
) -> Iterator[Excerpt]:
    if totals:
        yield replace(
            totals[0],
            entries=[entry for total in totals for entry in total.entries],
            parsed_texts=frozenset().union(*(total.parsed_texts for total in totals)),
        )
    for text in loader.stream(list(places), [quote for quotes in places.values() for quote in quotes]):
        positions = text.positions(places[text.unit])
        if text.is_chat:
            yield results.excerpt_of(text, *results.thread_positions(text, positions, THREAD_TOKENS))
        else:
            yield results.excerpt_of(text, text.with_lead_ins(positions))


TOOL = Tool(
    name="find",
    description="Every place that holds any of these exact words, phrases or ids, with totals.",
    arguments=FindArguments,
    run=results.guarded(run),
    progress="Finding every mention",
)
