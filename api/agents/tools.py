"""The tools. Each reaches content only through its caller's desk."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import yaml
from pydantic import BaseModel

from answers.desk import Desk
from api.agents import shapes
from jobs import uploads
from schema import replies
from schema.admin import Stored, Upload


@dataclass(frozen=True, kw_only=True)
class Tool:
    title: str
    description: str
    takes: type[BaseModel]
    gives: type[BaseModel]
    run: Callable[[Desk, Any], BaseModel]
    is_question: bool = False
    writes: bool = False


def _list_pages(desk: Desk, asked: shapes.Browsing) -> shapes.Listing:
    teams = sorted(team.name for team in desk.teams().teams)
    last_team, _, last_slug = (asked.cursor or "").partition("/")
    pages: list[shapes.Listed] = []
    for team in [asked.team] if asked.team else [each for each in teams if each >= last_team]:
        # One more than was asked for tells whether any are left.
        found = desk.pages(team, last_slug if team == last_team else "", asked.limit + 1 - len(pages))
        pages += [shapes.Listed(team=team, **dict(page)) for page in found.pages]
        if len(pages) > asked.limit:
            return shapes.Listing(teams=teams, pages=pages[:-1], next_cursor=f"{pages[-2].team}/{pages[-2].slug}")
    return shapes.Listing(teams=teams, pages=pages, next_cursor=None)


def _remember(desk: Desk, memory: shapes.Memory) -> Stored:
    today = datetime.now(UTC).date()
    # An upload replaces any other of its name, so each memory gets a new one.
    name = f"memory-{today}-{secrets.token_hex(8)}.md"
    upload = Upload(name=name, **memory.model_dump(exclude={"text", "title"}))
    fields = yaml.safe_dump({"title": memory.title, "date": today}, allow_unicode=True)
    stored, _ = uploads.put(desk.store, desk.reader, upload, f"---\n{fields}---\n{memory.text}\n".encode())
    return stored


TOOLS = {
    "search": Tool(
        title="Search",
        description="Find the passages that best match a query, best first, each with its sources. It covers the "
        "company's Slack and documents, and what `remember` stored. For a direct answer, use `ask`.",
        takes=shapes.Search,
        gives=replies.Results,
        run=lambda desk, asked: desk.search(asked.query, asked.team, asked.limit),
        is_question=True,
    ),
    "ask": Tool(
        title="Ask",
        description="Get a short answer from the company's sources. Each [n] in it is a citation with an exact quote. "
        "`answered` is false when the sources do not say. To follow up, pass the answer's `id` as `follows`.",
        takes=shapes.Question,
        gives=replies.Answer,
        run=Desk.ask,
        is_question=True,
    ),
    "read_page": Tool(
        title="Read a page",
        description="Read one wiki page as Markdown, with related pages and backlinks. Footnote n is citation n.",
        takes=shapes.PageAddress,
        gives=replies.Page,
        run=lambda desk, asked: desk.page(asked.team, asked.slug, asked.as_of),
    ),
    "list_pages": Tool(
        title="List pages",
        description="List the teams, and the wiki pages of one team or of all. Call it without arguments to see what "
        "there is. Pass `next_cursor` as `cursor` until it is null.",
        takes=shapes.Browsing,
        gives=shapes.Listing,
        run=_list_pages,
    ),
    "remember": Tool(
        title="Remember",
        description="Store a note as a new source, which `search` and `ask` find at once and in later conversations. "
        "Only your user can read it, unless you give `readers`, `groups` or `everyone`. Share only when your user "
        "asks: what you read here may be closed to others. Each call adds a note, and none replaces an earlier one.",
        takes=shapes.Memory,
        gives=Stored,
        run=_remember,
        writes=True,
    ),
}
