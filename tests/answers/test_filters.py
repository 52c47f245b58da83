"""Filters on questions and searches, and what is said when nothing is found."""

import json

import pytest

from answers.drafts import NOT_FOUND, NOTHING_CLOSE
from schema.settings import Settings
from store.db.database import open_store
from tests.fakes.llm.fake_llm import calling, in_turn
from tests.fakes.slack.chats import chat
from tests.support.installation import Installation, write

QUESTION = "What is the hotel limit?"


def policy(limit, day=None):
    return (f"---\ndate: {day}\n---\n" if day else "") + f"# Hotels\n\nThe hotel limit is ${limit} a night.\n"


@pytest.fixture(scope="module")
def company(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    documents = {
        "archive/hotels.md": policy(120, "2020-02-01"),
        "archived (old)/hotels.md": policy(130, "2021-02-01"),
        "Zu\u0308rich/hotels.md": policy(140),
    }
    thread = ("2022-03-01", "ada: The hotel limit is $150 a night.", "bo: In Oslo the hotel limit is $160.")
    with open_store(Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database())) as store:
        bible = Installation(store)
        bible.build(write(folder / "docs", documents), chat(folder / "chat", thread))
        bible.build(write(folder / "board", {"deals/hotels.md": policy(170)}), readers=["ada"])
        yield bible


def limits(text):
    return {limit for limit in range(120, 180, 10) if f"${limit}" in str(text)}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"since": "", "author": " "}, {120, 130, 140, 150, 160}),
        ({"since": "2021-02-01"}, {130, 150, 160}),
        ({"until": "2021-02-01"}, {120, 130}),
        ({"until": "2020-12-31", "undated": True}, {120, 140}),
        ({"author": "@BO"}, {160}),
        ({"author": "Par"}, set()),
        ({"source": "slack"}, {150, 160}),
        ({"source": "Docs", "since": "2021-01-01"}, {130}),
        ({"channel": "#general"}, {150, 160}),
        ({"path": "./archive/"}, {120}),
        ({"path": "archived (old)\\hotels.md"}, {130}),
        ({"path": "ZÜRICH"}, {140}),
        ({"path": ".*"}, set()),
    ],
)
def test_a_search_keeps_only_what_passes(company, filters, expected):
    assert limits(company.search("hotel limit", **filters)) == expected


def test_an_answer_quotes_only_what_passes(company):
    assert limits(company.ask(QUESTION, path="archive")) == {120}
    assert limits(company.ask(QUESTION, author="Ada Park")) == {150}
    assert limits(company.shell(["ask", QUESTION, "--until", "2020-12-31"])) == {120}
    assert limits(company.browser("eve").submit("/ask", question=QUESTION, path="zürich", since="").text) == {140}


def test_every_tool_of_the_model_is_limited_too(company, server, fake_llm):
    tools = {"find": {"strings": ["hotel limit"]}, "read_page": {"title": "Hotels"}}
    others = {"search": {"queries": ["hotel"], "source": "slack"}, "open": {"handle": "archived (old)/hotels.md"}}
    fake_llm.step = in_turn(calling(**tools), calling(**others), {"action": "not_found"})
    answer = company.using(llm_model="fake-llm", openai_base_url=server.url).ask(QUESTION, path="archive")
    assert len(server.requests) == 3 and limits([request.user for request in server.requests]) == {120}
    assert limits(answer["closest"]) == {120} and answer["notices"][0]["kind"] == "filtered"


def test_undated_files_that_the_reader_can_read_are_counted(company):
    for who, count in (("eve", "1 file "), ("ada", "2 files ")):
        (notice,) = company.get("/v1/search", who, q="hotel", since="2021-01-01").json()["notices"]
        assert notice["kind"] == "undated" and count in notice["text"]
    assert "1 file " in company.shell(["search", "hotel", "--since", "2021-01-01"])
    assert "1 file " in company.browser("eve").get("/search?q=hotel&since=2021-01-01").text


@pytest.mark.parametrize(("name", "hidden"), [("source", "board"), ("path", "deals")])
def test_a_hidden_source_looks_like_one_that_does_not_exist(company, name, hidden):
    assert limits(company.search("hotel limit", "ada", **{name: hidden})) == {170}
    closed, missing = (company.get("/v1/search", q="hotel", **{name: given}).text for given in (hidden, "nowhere"))
    assert closed.replace(hidden, "nowhere") == missing and "Nothing that you can read passes" in missing


def test_with_nothing_close_every_surface_says_so_and_no_gap_is_recorded(company):
    declined, browser = f"{NOT_FOUND} {NOTHING_CLOSE}", company.browser("eve")
    answer = company.ask(QUESTION, author="<i>Nobody")
    assert answer["answer"].startswith(declined) and answer["closest"] == []
    assert declined in company.shell(["ask", QUESTION, "--author", "Nobody"])
    page = browser.submit("/ask", question=QUESTION, author="<i>Nobody").text
    assert NOTHING_CLOSE in page and "<i>" not in page
    assert company.sql("SELECT count(*) FROM gaps")[0]["count"] == 0


def test_an_empty_search_says_what_to_try(bible):
    (notice,) = bible.get("/v1/search", q="hotel").json()["notices"]
    assert "try other words" in notice["text"]
    assert notice["text"] in bible.shell(["search", "hotel"])
    assert notice["text"] in bible.browser("eve").get("/search?q=hotel").text
    assert json.loads(bible.shell(["search", "hotel", "--json"]))["notices"] == [notice]


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"since": "2026"}, "like 2026-03-31"),
        ({"until": "03/04/2026"}, "like 2026-03-31"),
        ({"since": "2026-02-01", "until": "2026-01-01"}, "is after the last"),
        ({"path": "a", "channel": "b"}, "nothing has both"),
        ({"author": "a\0"}, "NUL"),
    ],
)
def test_an_impossible_filter_is_refused_with_the_cause(company, filters, cause):
    for reply in (
        company.get("/v1/search", q="hotel", **filters),
        company.client.post("/v1/ask", headers=company.headers("eve"), json={"question": QUESTION, **filters}),
        company.browser("eve").get("/search", params={"q": "hotel", **filters}),
    ):
        assert reply.status_code == 422 and cause in reply.text
