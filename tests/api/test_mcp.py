"""MCP through the official client, over HTTP and stdio."""

import asyncio
import json
import re
import threading
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from api import errors
from cli.commands import mcp
from schema.errors import UsageError
from schema.settings import Settings
from store.db.database import open_store
from store.people import tokens
from tests.support.browser import served
from tests.support.installation import Installation, write
from tests.support.processes import BIBLE

SECRET = re.compile("zq[a-z]+", re.IGNORECASE)
BUDGET = "What is the Falcon budget?"


@pytest.fixture(scope="module")
def company(new_database, tmp_path_factory):
    """Shared by the tests, so each writes as a person and on a subject of its own."""
    folder = tmp_path_factory.mktemp("sources")
    with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())) as store:
        bible = Installation(store)
        shared = {
            "falcon.md": "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.",
            "heron.md": "# Heron\n\nHeron is our search service.\n\nThe Heron budget is $250 a month.",
        }
        bible.build(write(folder / "open", shared))
        closed = {"zqname.md": "# Zqtitle\n\nFalcon is sold to Zqsecret in 2030."}
        closed["zqpay.md"] = "---\ndate: 2020-02-01\n---\n# Pay\n\n| Name | Salary |\n|-|-|\n| Zqearner | 91000 |"
        bible.build(write(folder / "closed", closed), readers=["ada"])
        promotions = {"p.md": "# Zqpromotions\n\nZqperson is being promoted in May."}
        bible.build(write(folder / "hr", promotions), team="zqteam", readers=["ada"])
        yield bible


@pytest.fixture(scope="module")
def connect(company):
    @asynccontextmanager
    async def connected(who, **options):
        # As behind a proxy.
        headers = company.headers(who) | {"Host": "bible.example.com"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(f"{address}/mcp", http_client=http), **options) as client,
        ):
            yield client

    with served(company.client.app) as address:
        yield connected


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def post(bible, who, tool, **arguments):
    """A bare call, with no handshake and no lifespan."""
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    reply = bible.client.post("/mcp", json=body, headers=bible.headers(who), follow_redirects=False)
    assert reply.headers["content-type"] == "application/json" and "mcp-session-id" not in reply.headers
    return reply.raise_for_status().json()["result"]


def refusal(result):
    assert result["isError"]
    return result["content"][0]["text"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_finds_its_way_with_the_official_client(company, connect, mode):
    async def journey():
        async with connect("eve", mode=mode) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert [name for name, tool in tools.items() if not tool.annotations.read_only_hint] == ["remember"]
            assert all(tool.description and tool.output_schema for tool in tools.values())
            listing = await call(client, "list_pages")
            assert listing["teams"] == ["company"]
            assert ("company", "falcon") in [(page["team"], page["slug"]) for page in listing["pages"]]
            page = await call(client, "read_page", team="company", slug="falcon")
            assert page == company.get("/v1/teams/company/pages/falcon").json()
            found = await client.call_tool("search", {"query": "Heron budget", "limit": 1})
            assert found.structured_content["results"] == company.search("Heron budget", limit=1)
            assert "$250" in json.loads(found.content[0].text)["results"][0]["text"]
            answer = await call(client, "ask", question=BUDGET)
            assert "$100" in answer["citations"][0]["quote"]
            assert "$250" in (await call(client, "ask", question="And Heron?", follows=answer["id"]))["answer"]
            with pytest.raises(MCPError, match="no such tool"):
                await client.call_tool("forget", {})

    asyncio.run(journey())


def test_no_tool_shows_an_outsider_the_markers_that_it_shows_an_insider(company, connect):
    post(company, "ada", "remember", title="Zqheading", text="Falcon owes Zqlender 4 million.")
    answer = company.ask("Is Zqperson being promoted?", "ada")["id"]
    pages = [dict(zip(("team", "slug"), key.split("/"), strict=True)) for key in company.pages("ada")]
    teams = [{}, {"team": "zqteam"}]
    # A new tool fails here until it has calls.
    calls = {
        "search": [{"query": query} | team for query in ("Falcon", "promoted") for team in teams],
        "ask": [
            *({"question": "Who is being promoted?"} | team for team in teams),
            {"question": "Who does Falcon owe?"},
            {"question": "When?", "follows": answer},
        ],
        "read_page": pages,
        "list_pages": [*teams, {"limit": 1, "cursor": "company/zzz"}],
        "open": [{"handle": handle} | team for handle in ("p.md", "Pay", "zqname.md") for team in teams],
        "find": [{"strings": ["Falcon", "promoted"]} | team for team in teams],
        "list": [{"what": what} | team for what in ("pages", "folder", "tables") for team in teams],
        "changes": [{"since": "2020-01-01"}, {"since": "2020-01-01", "as_of": "2020-03-01"}],
        "query_table": [{"table": "Pay"}, {"table": "Pay", "group_by": ["Name"]}, {"table": "Pay", "sort": "none"}],
        "remember": [{"text": "The kettle is on floor 2.", "team": "zqteam"}],
    }

    async def shown(who):
        async with connect(who) as client:
            listed = await client.list_tools()
            assert not SECRET.search(listed.model_dump_json())
            seen = {}
            for name in (tool.name for tool in listed.tools):
                replies = [(await client.call_tool(name, call)).model_dump_json() for call in calls[name]]
                seen[name] = set(SECRET.findall(" ".join(replies).lower()))
            return seen

    assert asyncio.run(shown("eve")) == {name: set() for name in calls}
    inside = asyncio.run(shown("ada"))
    assert all(inside.values())
    assert set().union(*inside.values()) >= {"zqsecret", "zqtitle", "zqname", "zqteam", "zqheading", "zqlender"}


def test_an_agent_gets_the_closest_passages_and_is_told_why_a_search_is_empty(company):
    answer = post(company, "eve", "ask", question="Who designed the logo of Falcon?")["structuredContent"]
    assert not answer["answered"] and "Falcon" in answer["closest"][0]["text"]
    assert post(company, "eve", "ask", question=BUDGET, path="nowhere")["structuredContent"]["closest"] == []
    found = post(company, "eve", "search", query="Falcon", path="nowhere")["structuredContent"]
    assert found["results"] == [] and "passes these filters" in found["notices"][0]["text"]


def test_hidden_looks_like_absent(company):
    answer = company.ask(BUDGET, "ada")["id"]
    for tool, fixed, field, hidden in [
        ("read_page", {"team": "company"}, "slug", "zqtitle"),
        ("read_page", {"slug": "zqpromotions"}, "team", "zqteam"),
        ("list_pages", {}, "team", "zqteam"),
        ("search", {"query": "May"}, "team", "zqteam"),
        ("open", {}, "handle", "zqname.md"),
        ("query_table", {}, "table", "zqpay.md"),
        ("list", {"what": "folder"}, "team", "zqteam"),
        ("ask", {"question": "Why?"}, "follows", answer),
        ("remember", {"text": "A note."}, "team", "zqteam"),
    ]:
        told = [refusal(post(company, "eve", tool, **fixed, **{field: name})) for name in (hidden, "absent")]
        assert told[0] == told[1] != errors.FAILED


@pytest.mark.parametrize("limit", [1, 2, 1000])
def test_the_cursor_walks_every_team(company, limit):
    found, cursor = [], ""
    while cursor is not None:
        listing = post(company, "ada", "list_pages", limit=limit, cursor=cursor)["structuredContent"]
        assert 0 < len(listing["pages"]) <= limit
        found += [f"{page['team']}/{page['slug']}" for page in listing["pages"]]
        cursor = listing["next_cursor"]
    assert found == list(company.pages("ada"))


def test_memories_add_up_and_are_private_unless_shared(company):
    circles = {"red": {}, "green": {"readers": ["bo@example.com"]}, "blue": {"everyone": True}}
    for colour, circle in circles.items():
        stored = post(company, "max", "remember", title="Kiln: notes", text=f"A kiln was painted {colour}.", **circle)
        assert stored["structuredContent"]["revision"] == 1
    for who, colours in {"max": {*circles}, "bo": {"green", "blue"}, "root": {"blue"}}.items():
        assert set(re.findall(r"painted (\w+)", str(post(company, who, "search", query="kiln")))) == colours
    post(company, "max", "remember", text="The glaze delivery arrives on Tuesdays.")
    answer = post(company, "max", "ask", question="When does the glaze delivery arrive?")["structuredContent"]
    assert answer["answered"] and "Tuesdays" in answer["answer"]
    source = company.search("kiln", "max")[0]["sources"][0]
    assert (source["title"], source["author"]) == ("Kiln: notes", "max@example.com") and source["date"]


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("remember", {"text": "A note.", "reader": ["bo@example.com"]}, "reader: Extra"),
        ("remember", {"text": "A note.", "readers": ["bo@example.com"], "everyone": True}, "not both"),
        ("remember", {"text": "A note.", "readers": ["bo"]}, "not an email address"),
        ("remember", {"text": " "}, "text: "),
        ("ask", {"question": "Why?", "teem": "a"}, "teem: Extra"),
        ("search", {"query": "a\0"}, "NUL"),
        ("find", {"strings": ["a\0"]}, "NUL"),
        ("open", {"handle": "falcon.md", "part": 2}, "part: Extra"),
        ("list_pages", {"limit": 0}, "limit: "),
        ("read_page", {}, "slug: Field required"),
    ],
)
def test_a_bad_call_is_told_what_is_wrong(company, tool, arguments, told):
    assert told in refusal(post(company, "eve", tool, **arguments))


def test_a_crash_leaks_nothing_to_the_agent_or_the_log(company, monkeypatch, caplog):
    threads = []

    def crash(_, query, *__):
        threads.append(threading.current_thread().name)
        raise RuntimeError(query)

    monkeypatch.setattr("answers.reader_service.ReaderService.search", crash)
    with caplog.at_level("INFO"):
        assert refusal(post(company, "eve", "search", query="zqquery")) == errors.FAILED
    assert "RuntimeError" in caplog.text and "zqquery" not in caplog.text
    assert threads[0].startswith("ask")  # and so not the event loop's


def test_questions_share_the_limit_of_the_rest_api(company):
    limited = company.using(questions_per_minute=1)
    assert not post(limited, "eve", "search", query="Heron")["isError"]
    assert "questions a minute" in refusal(post(limited, "eve", "ask", question=BUDGET))
    assert limited.get("/v1/search", q="Heron").status_code == 429
    assert not post(limited, "eve", "list_pages")["isError"]


def test_it_takes_only_posts_with_a_token(company):
    assert company.client.post("/mcp", json={}).status_code == 401
    assert company.browser("eve").post("/mcp", json={}).status_code == 401
    assert company.get("/mcp").status_code == 405


def test_stdio_reads_as_its_token_until_that_is_revoked(company, monkeypatch):
    environment = {
        "BIBLE_HOME": str(company.settings.home),
        "BIBLE_CACHE": str(company.settings.cache),
        "BIBLE_DATABASE_URL": company.settings.database_url,
        "AGENT_TOKEN": company.headers("sam")["Authorization"].removeprefix("Bearer "),
    }
    command, arguments = str(BIBLE), ["mcp", "--token-env", "AGENT_TOKEN"]
    strays = []

    async def notice(message):
        strays.append(message)

    async def journey():
        server = StdioServerParameters(command=command, args=arguments, env=environment)
        async with Client(server, message_handler=notice) as client:
            await call(client, "remember", text="The Falcon standup is at 9:15.")
            found = str(await call(client, "search", query="Falcon"))
            assert "9:15" in found and "$100" in found and not SECRET.search(found)
            with company.store.writing() as db:
                tokens.revoke(db, "test", tokens.issued(db, "sam@example.com")[0].id)
            refused = await client.call_tool("list_pages", {})
            assert refused.is_error and "revoked" in refused.content[0].text

    asyncio.run(journey())
    assert strays == []
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match="revoked"):
        mcp.mcp("AGENT_TOKEN")


def test_stdio_says_where_the_token_belongs(monkeypatch):
    monkeypatch.delenv("BIBLE_TOKEN", raising=False)
    with pytest.raises(UsageError, match="Set BIBLE_TOKEN"):
        mcp.mcp()
    with pytest.raises(UsageError, match="Set the variable that --token-env names"):
        mcp.mcp("bible_zqsecret")


def test_an_agents_search_is_in_the_audit_log_under_its_person(company):
    post(company, "ivy", "search", query="Heron budget")
    (entry,) = map(
        json.loads, company.shell("audit log --person ivy@example.com --action search --export").splitlines()
    )
    assert (entry["text"], "heron.md" in str(entry["shown"])) == ("Heron budget", True)


def test_an_agent_opens_what_a_filtered_search_found_and_each_call_is_audited(company):
    found = post(company, "jo", "search", query="budget", path="heron.md")["structuredContent"]["results"]
    (source,) = {source["id"] for result in found for source in result["sources"]}
    opened = post(company, "jo", "open", handle=source)["structuredContent"]
    (excerpt,) = opened["excerpts"]
    assert [entry["text"] for entry in excerpt["entries"]][1] == "The Heron budget is $250 a month."
    assert opened["sources"][excerpt["entries"][1]["spans"][0]["source"]]["id"] == source
    refusal(post(company, "jo", "query_table", table="zqpay.md"))
    log = company.shell("audit log --person jo@example.com --action tool --export")
    entries = {entry["action"]: entry for entry in map(json.loads, log.splitlines())}
    assert "heron.md" in str(entries["tool.open"]["shown"]) and "zqpay.md" in entries["tool.query_table"]["text"]
