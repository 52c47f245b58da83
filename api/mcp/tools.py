"""The MCP tools. Each reads content only through its caller's ReaderService."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import yaml
from pydantic import BaseModel

from answers.reader_service import ReaderService
from answers.tools import registry
from api.mcp import research_tools, tool_schemas
from schema.api import responses
from schema.api.admin import Stored, Upload
from services.sources import uploads
from store.audit.audit_texts import ReadEvent


@dataclass(frozen=True, kw_only=True)
class Tool:
    title: str
    description: str
    takes: type[BaseModel]
    gives: type[BaseModel]
    run: Callable[[ReaderService, Any], BaseModel]
    is_question: bool = False
    writes: bool = False


def _list_pages(service: ReaderService, asked: tool_schemas.Browsing) -> tool_schemas.Listing:
    service.log(ReadEvent(action="tool.list_pages", shown=()))
    teams = sorted(team.name for team in service.teams().teams)
    last_team, _, last_slug = (asked.cursor or "").partition("/")
    pages: list[tool_schemas.Listed] = []
    for team in [asked.team] if asked.team else [name for name in teams if name >= last_team]:
        # One more than was asked for tells whether any are left.
        found = service.pages(team, last_slug if team == last_team else "", asked.limit + 1 - len(pages))
        pages += [tool_schemas.Listed(team=team, **dict(page)) for page in found.pages]
        if len(pages) > asked.limit:
            return tool_schemas.Listing(teams=teams, pages=pages[:-1], next_cursor=f"{pages[-2].team}/{pages[-2].slug}")
    return tool_schemas.Listing(teams=teams, pages=pages, next_cursor=None)


def _remember(service: ReaderService, memory: tool_schemas.Memory) -> Stored:
    today = datetime.now(UTC).date()
    # An upload replaces any other of its name, so each memory gets a new one.
    name = f"memory-{today}-{secrets.token_hex(8)}.md"
    upload = Upload(name=name, **memory.model_dump(exclude={"text", "title"}))
    fields = yaml.safe_dump({"title": memory.title, "date": today}, allow_unicode=True)
    stored, _ = uploads.put(service.store, service.reader, upload, f"---\n{fields}---\n{memory.text}\n".encode())
    return stored


def _research_tool(name: str, title: str, *, is_question: bool = False) -> Tool:
    tool = registry.TOOLS[name]
    return Tool(
        title=title,
        description=tool.description,
        takes=research_tools.input_of(tool),
        gives=tool_schemas.Findings,
        run=partial(research_tools.run, tool),
        is_question=is_question,
    )


# `search` and `read_page` were released before the research tools of those names, and keep their own formats.
TOOLS = {
    "search": Tool(
        title="Search",
        description="Find the wiki `pages` (open one with `read_page`) and the passages that best match a query, "
        "best first, each passage with its sources. It covers the "
        "company's Slack and documents, and what `remember` stored. For a direct answer, use `ask`. "
        "The filters are optional. A source's `id` is a handle for `open` and `query_table`.",
        takes=tool_schemas.Search,
        gives=responses.Results,
        run=lambda service, asked: service.search(asked.query, asked.team, asked.limit, asked),
        is_question=True,
    ),
    "ask": Tool(
        title="Ask",
        description="Get a short answer from the company's sources. Each [n] in it is a citation with an exact quote. "
        "`answered` is false when no clear answer was found: see `closest`, `searched` and `people_to_ask`. "
        "To follow up, pass the answer's `id` as `follows`.",
        takes=tool_schemas.Question,
        gives=responses.Answer,
        run=ReaderService.ask,
        is_question=True,
    ),
    "read_page": Tool(
        title="Read a page",
        description="Read one wiki page as Markdown, with related pages and backlinks. Footnote n is citation n.",
        takes=tool_schemas.PageAddress,
        gives=responses.Page,
        run=lambda service, asked: service.page(asked.team, asked.slug, asked.as_of),
    ),
    "list_pages": Tool(
        title="List pages",
        description="List the teams, and the wiki pages of one team or of all. Call it without arguments to see what "
        "there is. Pass `next_cursor` as `cursor` until it is null.",
        takes=tool_schemas.Browsing,
        gives=tool_schemas.Listing,
        run=_list_pages,
    ),
    "open": _research_tool("open", "Open a source"),
    "find": _research_tool("find", "Find exact strings", is_question=True),
    "list": _research_tool("list", "List sources"),
    "changes": _research_tool("changes", "Show changes", is_question=True),
    "query_table": _research_tool("query_table", "Query a table", is_question=True),
    "remember": Tool(
        title="Remember",
        description="Store a note as a new source, which `search` and `ask` find at once and in later conversations. "
        "Only your user can read it, unless you give `readers`, `groups` or `everyone`. Share only when your user "
        "asks: what you read here may be closed to others. Each call adds a note, and none replaces an earlier one.",
        takes=tool_schemas.Memory,
        gives=Stored,
        run=_remember,
        writes=True,
    ),
}
