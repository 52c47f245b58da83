"""The `list` tool: the wiki's index, a folder, the channels, the tables, or where a person writes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, Field

from answers.browse.readable_contents import ReadableContents
from answers.request_context import RequestContext
from answers.retrieve.source_text import SourceLoader
from answers.retrieve.tables.find_tables import tables_of
from answers.tools import handles, results
from answers.tools.results import ListedLine
from answers.tools.tool import Skip, Tool, ToolResult
from answers.wiki_view import WikiView
from compiler.navigation.areas import Navigation
from schema.api.navigation import Area
from schema.api.responses import OptionalName
from schema.errors import UsageError
from store.acl import access
from store.search.source_texts import Activity, UnitQuote
from text.plurals import counted
from text.words import fold

# A folder with more documents than this is listed by its subfolders.
MAX_FLAT = 100


class ListArguments(BaseModel):
    what: Literal["pages", "folder", "channels", "tables", "person"]
    name: OptionalName = Field(default=None, description="the folder or person, or part of a name")
    skip: Skip = 0


def run(context: RequestContext, arguments: ListArguments, max_tokens: int) -> ToolResult:
    name = arguments.name or ""
    with results.reading(context) as (wiki, loader):
        match arguments.what:
            case "pages":
                heading, lines = "Wiki pages:", iter(list(_area(wiki, name)) or _pages(wiki, name))
            case "folder":
                heading, lines = "Documents, for `open`:", _folder(wiki.sources.documents(name), name.strip("/"))
            case "channels":
                heading, lines = "Channels, for `open`:", _channels(wiki.sources.channels(), name.removeprefix("#"))
            case "tables":
                heading, lines = "Tables, for `query_table`:", _tables(loader, name)
            case "person":
                if not name.removeprefix("@"):
                    raise UsageError("Give the person's name.")
                heading = "Where they write. For their role, and what others say of them, `find` their name."
                lines = _person(wiki.sources.writings(name))
        return results.listing(heading, lines, max_tokens, arguments.skip)


def _area(wiki: WikiView, name: str) -> Iterator[ListedLine]:
    """Each team's front page, or the area that a name such as `sales/folders/contracts` stands for."""
    wanted, slash, area = name.partition("/")
    for team, identifier in access.visible_teams(wiki.db, wiki.reader).items():
        if wiki.team in (None, identifier) and (not name or (slash and team == wanted)):
            contents = ReadableContents(wiki, identifier)
            if found := Navigation(contents, team, wiki.catalog(identifier).conventions).area(area):
                yield from (ListedLine(text=line, parsed_texts=found.sources) for line in _lines(team, found.area))


def _lines(team: str, area: Area) -> Iterator[str]:
    for section in area.sections:
        yield " > ".join(filter(None, (*(above.title for above in area.breadcrumbs), area.title, section.heading)))
        for entry in section.entries:
            opened = "" if entry.slug else f' (an area: list pages with name="{team}/{entry.area}")'
            yield f"- {entry.title}{opened}: {entry.summary}".removesuffix(": ")


def _pages(wiki: WikiView, name: str) -> Iterator[ListedLine]:
    for team in wiki.teams():
        for meta in wiki.catalog(team).after(""):
            if fold(name) in fold(meta.title):
                behind = frozenset(wiki.behind_titles([(team, meta)]))
                yield ListedLine(text=f"{meta.title} ({meta.type})", parsed_texts=behind)


def _folder(documents: Sequence[UnitQuote], folder: str) -> Iterator[ListedLine]:
    def subfolder(document: UnitQuote) -> str:
        path = document.quote.source.path
        below = f"/{path}".lower().find(f"/{folder}/".lower()) + len(folder) + 1 if folder else 0
        return path[: path.find("/", below) + 1] if len(documents) > MAX_FLAT else ""

    for name, members in groupby(sorted(documents, key=lambda document: subfolder(document) or "\uffff"), subfolder):
        quotes = [member.quote for member in members]
        if name:
            text = f"{name} (a folder of {counted(len(quotes), 'document')})"
            yield ListedLine(text=text, parsed_texts=frozenset(quote.parsed_text for quote in quotes))
            continue
        for quote in quotes:
            source = quote.source
            facts = filter(None, (source.title, str(source.dated or ""), "marked outdated" if source.outdated else ""))
            text = f"{handles.of_source(source)}: {', '.join(facts)}"
            yield ListedLine(text=text, parsed_texts=frozenset([quote.parsed_text]))


def _channels(channels: Sequence[Activity], name: str) -> Iterator[ListedLine]:
    for channel in channels:
        if fold(name) in fold(channel.first.source.path):
            yield _active(channel, f"#{channel.first.source.path}: {counted(channel.count, 'thread')}")


def _tables(loader: SourceLoader, name: str) -> Iterator[ListedLine]:
    documents = loader.sources.documents(with_rows=True)
    wanted = [
        found for found in documents if fold(name) in fold(f"{found.quote.source.path} {found.quote.source.title}")
    ]
    # Spreadsheets come first, since they hold the records that people count.
    wanted.sort(
        key=lambda found: not found.quote.source.path.lower().endswith((".csv", ".tsv", ".xlsx", ".xls", ".ods"))
    )
    for text in loader.stream([found.unit for found in wanted], near=()):
        tables = tables_of(text)
        for table in tables:
            line = f"{table.rows[0].place}: {results.described(text, table, len(tables))}"
            yield ListedLine(text=line, parsed_texts=text.parsed_texts)


def _person(writings: Sequence[Activity]) -> Iterator[ListedLine]:
    for place in writings:
        source = place.first.source
        if source.kind == "message":
            yield _active(place, f"{source.author}: {counted(place.count, 'message')} in #{source.path}")
        else:
            yield _active(place, f"{source.author}: wrote {handles.of_source(source)}, {source.title}")


def _active(activity: Activity, text: str) -> ListedLine:
    days = dict.fromkeys(str(quote.source.dated) for quote in (activity.first, activity.last) if quote.source.dated)
    return ListedLine(
        text=", ".join(filter(None, (text, " to ".join(days)))),
        parsed_texts=frozenset([activity.first.parsed_text, activity.last.parsed_text]),
    )


TOOL = Tool(
    name="list",
    description="What there is: wiki pages, documents, channels, tables with their columns, or where a person writes.",
    arguments=ListArguments,
    run=results.guarded(run),
    progress="Looking through the sources",
)
