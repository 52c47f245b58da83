"""The `read_page` tool: what a wiki page says, in the words of the sources that it cites."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import BaseModel

from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader
from answers.tools import results
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from answers.wiki_view import TeamPage, WikiView
from compiler.pages import assemble_page
from compiler.pages.page_structure import AssembledPage
from compiler.pages.parts import spans
from schema.api.responses import Name
from schema.derived import Evidence
from schema.errors import NotFoundError
from text.words import key_of

MAX_RELATED, TOKENS_PER_RELATED = 15, 150


class ReadPageArguments(BaseModel):
    title: Name
    skip: Skip = 0


def run(context: RequestContext, arguments: ReadPageArguments, max_tokens: int) -> ToolResult:
    with results.reading(context) as (wiki, loader):
        found = _pages_named(wiki, arguments.title.strip())
        if not found:
            raise NotFoundError("There is no such page. `list` gives the titles.")
        pages = [(team, assemble_page.page(wiki.catalog(team), meta)) for team, meta in found]
        neighbours = [(team, other) for team, page in pages for other in (*page.related, *page.backlinks)]
        related = results.suggested(wiki, neighbours, min(MAX_RELATED, max_tokens // TOKENS_PER_RELATED))
        notes = ["Page: " + "; ".join(f"{meta.title} ({meta.type})" for _, meta in found)]
        if related:
            notes.append(f"Related pages include: {'; '.join(line.text for line in related)}")
        quotes = [quote for _, page in pages for quote in _quotes(page)]
        disputed = [claim.evidence for _, page in pages for sides in page.conflicts() for claim in sides]
        excerpts = _excerpts(loader, _by_unit(wiki, quotes), disputed)
        result = results.part(wiki, excerpts, max_tokens, arguments.skip, notes)
        behind_titles = wiki.behind_titles(found).union(*(line.parsed_texts for line in related))
        return replace(result, parsed_texts=result.parsed_texts | behind_titles)


def _pages_named(wiki: WikiView, title: str) -> list[TeamPage]:
    """The pages with this title or slug in any team, or else those that have it as another name."""
    key, exact = key_of(title), {}
    for team in wiki.teams() if key else ():
        catalog = wiki.catalog(team)
        for meta in [*catalog.named([key]), *filter(None, [catalog.by_slug(title.removesuffix(".md"))])]:
            exact[team, meta.slug] = (team, meta)
    reached = wiki.named([key]) if key and not exact else []
    return list(exact.values()) or reached


def _quotes(page: AssembledPage) -> Iterator[Evidence]:
    """What holds now in the page's order, then its history."""
    if page.meta.saved:
        yield from page.meta.saved.citations
    for statement in (*page.statements(), *(entry[2] for entry in page.directory)):
        for claim in (statement.claim, *statement.disputes):
            yield from claim.quotes
    yield from (span for span in spans([*page.parts, *page.restricted_parts]) if isinstance(span, Evidence))
    for outline in filter(None, (page.outline, page.restricted_outline)):
        for event in outline.timeline:
            yield from event.statement.claim.quotes


def _by_unit(wiki: WikiView, quotes: Sequence[Evidence]) -> dict[int, list[Evidence]]:
    units = wiki.units({quote.parsed_text for quote in quotes})
    grouped = defaultdict(list)
    for quote in quotes:
        if quote.parsed_text in units:
            grouped[units[quote.parsed_text][0]].append(quote)
    return grouped


def _excerpts(
    loader: SourceLoader, quotes: Mapping[int, Sequence[Evidence]], disputed: Sequence[Evidence]
) -> Iterator[Excerpt]:
    for text in loader.stream(list(quotes), [quote for own in quotes.values() for quote in own]):
        positions = text.with_lead_ins(text.positions(quotes[text.unit]))
        rest = len(text.entries) + text.omitted_rows.total() - len(positions)
        yield results.excerpt_of(
            text,
            positions,
            f"`open` gives {rest:,} more" if rest else "",
            "another source on this page disagrees with part of this" if text.positions(disputed) else "",
        )


TOOL = Tool(
    name="read_page",
    description="A wiki page: what all sources say about one subject.",
    arguments=ReadPageArguments,
    run=results.guarded(run),
    progress="Reading a page",
)
