"""The `read_page` tool: what a wiki page says, in the words of the sources that it cites."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from pydantic import BaseModel

from answers.browse import page_search
from answers.request_context import RequestContext
from answers.retrieve.search import Hit
from answers.retrieve.source_text import SourceLoader
from answers.tools import results
from answers.tools.tool import Excerpt, Skip, Tool, ToolResult
from answers.wiki_view import TeamPage, WikiView
from compiler.pages import assemble_page
from compiler.pages.page_structure import AssembledPage
from compiler.pages.parts import spans
from inference.llm.tokens import cut
from schema.api.responses import Name
from schema.derived import Article, Evidence, Sentence
from schema.errors import NotFoundError
from store.wiki import articles
from text.words import key_of

MAX_RELATED, TOKENS_PER_RELATED = 15, 150
MAX_OPENINGS = 2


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
        notes += [cut(summary, max_tokens // 4) for _, page in pages[:1] if (summary := _summary(page))]
        if related:
            notes.append(f"Related pages include: {'; '.join(line.text for line in related)}")
        quotes = [quote for _, page in pages for quote in _quotes(page)]
        disputed = [claim.evidence for _, page in pages for sides in page.conflicts() for claim in sides]
        excerpts = _excerpts(loader, _by_unit(wiki, quotes), disputed)
        result = results.part(wiki, excerpts, max_tokens, arguments.skip, notes)
        behind_titles = wiki.behind_titles(found).union(*(line.parsed_texts for line in related))
        behind_titles.update(*(page.article.parsed_texts for _, page in pages if page.article))
        return replace(result, parsed_texts=result.parsed_texts | behind_titles)


def openings(context: RequestContext, hits: Sequence[Hit], max_tokens: int) -> Iterator[ToolResult]:
    """How the written pages open that the question names or its best hit is on, each with the text that it cites."""
    with results.reading(context) as (wiki, loader):
        if not wiki.view.any_entities():
            return
        named = islice(page_search.metas(wiki, context.query), MAX_OPENINGS + 1)
        found = {
            (team, meta.slug): meta for team, meta in [*named, *wiki.pages([hit.passage.pieces[0] for hit in hits[:1]])]
        }
        written = (
            (team, meta) for (team, slug), meta in found.items() if articles.of_page(wiki.catalog(team).view, slug)
        )
        pages = (assemble_page.page(wiki.catalog(team), meta) for team, meta in written)
        chosen = list(islice(filter(_summary, pages), MAX_OPENINGS))
        for page in chosen:
            assert page.article
            cited = [page.article.citations[at] for said in _opening(page.article) for at in said.claims]
            notes, excerpts = [_summary(page)], []
            room = max_tokens // len(chosen) - results.note_tokens(notes)
            for excerpt in _excerpts(loader, _by_unit(wiki, cited), ()):
                if (room := room - results.excerpt_tokens(excerpt)) >= 0:
                    excerpts.append(excerpt)
            if excerpts:
                yield ToolResult(notes=notes, parsed_texts=page.article.parsed_texts)
                yield results.finished(wiki, excerpts, ())


def _opening(article: Article) -> list[Sentence]:
    facts = (replace(fact.value, text=f"{fact.label}: {fact.value.text.rstrip('.')}.") for fact in article.facts)
    return [*(line[0] for line in article.lead), *facts]


def _summary(page: AssembledPage) -> str:
    """It has no number, so an answer's citations still end at sources."""
    said = " ".join(sentence.text for sentence in _opening(page.article)) if page.article else ""
    return said and f"The wiki's page “{page.meta.title}” says: {said}"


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
    if page.article:
        yield from page.article.citations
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
