from unittest.mock import Mock

import pytest

from inference import span_reader
from schema.progress import Progress
from schema.settings import Settings
from store.people import tokens
from tests.support.installation import write

DOCS = {
    "travel.md": "# Travel\n\nWe like trains. The hotel limit is $180 per night. Book two weeks ahead.\n\n"
    "## Documents\n\nYou must bring these documents:\n\n- A passport\n- The invitation letter\n",
    "it.md": "# Laptops\n\n## Who replaces a broken laptop?\n\nThe service desk does, within one day.\n",
    "文档.md": "# 休假\n\n员工每年有十五天带薪年假。\n",
}


@pytest.fixture
def built(bible, tmp_path):
    bible.build(write(tmp_path / "docs", DOCS))
    return bible


def test_an_answer_leads_with_an_exact_quote_and_links_its_original_and_page(built):
    answer = built.ask("How much can I spend on a hotel room?")
    assert answer["answer"].startswith("The hotel limit is $180 per night. [1]")
    assert answer["pages"] == [{"team": "company", "slug": "travel", "title": "Travel"}]
    citation = answer["citations"][0]
    assert built.get(citation["source"]["url"]).text == DOCS["travel.md"]
    assert citation["quote"] in DOCS["travel.md"]


def test_a_lead_in_brings_its_list(built):
    assert "A passport [2] The invitation letter [3]" in built.ask("Which documents must I bring?")["answer"]


@pytest.mark.parametrize("question", ["How do I clean a tank?", "tank cleaning steps"])
def test_steps_keep_their_order_and_none_is_skipped(bible, tmp_path, question):
    steps = ["Open the tank's vent.", "Wait for the gas.", "Circulate the cleaning fluid.", "Rinse the tank clean."]
    text = "# Tank cleaning\n\nDo these in order:\n\n" + "".join(f"1. {step}\n" for step in steps)
    bible.build(write(tmp_path / "docs", {"tank.md": text}))
    quotes = [citation["quote"] for citation in bible.ask(question)["citations"]]
    assert quotes[-4:] == steps


def test_it_declines_what_the_sources_do_not_say(built):
    answer = built.ask("What is the dental plan's deductible?")
    assert (answer["answered"], answer["citations"], answer["pages"]) == (False, [], [])


def test_it_declines_a_missing_detail_of_a_subject_that_is_covered(built):
    assert not built.ask("Which hotel chain do we book?")["answered"]


@pytest.mark.parametrize("asked", ["What is the hotel limit?", "hotel limit", "Can I spend $300 a night on a hotel?"])
def test_the_reranker_alone_answers_too(built, asked):
    for bible in (built, built.using(qa_model=False)):
        assert bible.ask(asked)["answer"].startswith("The hotel limit is $180 per night. [1]")
        assert not bible.ask("What is the dental plan's deductible?")["answered"]


def test_a_qa_model_that_cannot_be_had_is_done_without_and_named(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError("no route to the hub")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    progress = Mock(Progress)
    assert span_reader.load(Settings(cache=tmp_path), progress) is None
    assert "no route to the hub" in progress.announce.call_args.args[0]


@pytest.mark.parametrize(("query", "path"), [("my computer died", "it.md"), ("带薪年假", "文档.md")])
def test_search_finds_by_meaning_and_by_keyword(built, query, path):
    assert built.search(query)[0]["sources"][0]["path"] == path


def test_a_reader_of_one_percent_still_gets_full_results(bible, tmp_path):
    bible.build(
        write(tmp_path / "a", {"r.md": "".join(f"## Rota {n}\n\nRota.\n\n" for n in range(495))}), readers=["ada"]
    )
    bible.build(write(tmp_path / "b", {f"{n}.md": f"Shifts in ward {n} are swapped by phone." for n in range(5)}))
    assert len(bible.search("shift rota", limit=5)) == 5


def test_results_stay_under_the_length_limit_without_losing_text(bible, tmp_path):
    bible.build(write(tmp_path / "docs", {"long.txt": " ".join(f"w{n}" for n in range(700)) + " " + "x" * 2000}))
    results = bible.search("w699", limit=50)
    assert max(len(result["text"]) for result in results) < 1500
    assert {f"w{n}" for n in range(700)} <= {word for result in results for word in result["text"].split()}


@pytest.mark.parametrize("query", ["'; DROP TABLE units; --", "%(x)s & | ! \\", "the", "😀", "[SEP] " * 300])
def test_any_text_is_only_a_query(built, query):
    assert len(built.search(f"hotel limit {query}"[:1900])) >= 1
    assert built.get("/v1/search", q=query).status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/v1/ask", b'{"question": " "}', 422, "question"),
        ("POST", "/v1/ask", b'{"question": "a\\u0000"}', 422, "NUL"),
        ("POST", "/v1/ask", b'{"question": "\\ud800"}', 422, "question"),
        ("POST", "/v1/ask", b"{", 422, "JSON"),
        ("POST", "/v1/ask", b" " * 70_000, 413, "bytes"),
        ("GET", "/v1/search?q=a&limit=0", None, 422, "limit"),
        ("GET", "/v1/search?q=a&team=none", None, 404, "team"),
        ("GET", "/v1/teams/company/pages/%00", None, 422, "NUL"),
        ("GET", "/v1/nothing", None, 404, "Not Found"),
    ],
    ids=range(9),
)
def test_errors_are_problem_documents_that_name_the_cause(bible, method, path, body, status, cause):
    headers = {**bible.headers("eve"), "Content-Type": "application/json"}
    reply = bible.client.request(method, path, content=body, headers=headers)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    assert cause in reply.json()["detail"]


def test_tokens_are_stored_hashed_and_end_when_revoked(bible):
    token = bible.headers("eve")["Authorization"].split()[1]
    assert token not in str([bible.sql(f"TABLE {table}") for table in ("tokens", "audit_contents")])
    assert bible.get("/v1/teams").status_code == 200
    with bible.store.writing() as db:
        tokens.revoke(db, "test", tokens.issued(db)[0].id)
    assert bible.get("/v1/teams").status_code == 401


def test_the_api_reference_lists_the_routes_and_loads_nothing_from_elsewhere(bible):
    page = bible.client.get("/docs").text
    assert all(path in page for path in bible.client.get("/openapi.json").json()["paths"])
    assert "//" not in page
