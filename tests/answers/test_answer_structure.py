"""How a draft reaches the JSON, a saved page, the terminal and the web app."""

import json

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from answers.drafts import NOT_FOUND, Draft
from compiler.render import answer_layout
from compiler.verify.checked_text import Piece
from store.wiki.extractions import SAVED
from tests.support import drafts
from tests.support.browser import FAULTS, served, tab
from tests.support.drafts import BAIT, DOCS, STEPS, answer_with
from tests.support.installation import write
from tests.support.reviewer import decide

TEXT = """\
Pro costs $25 more a seat. [1][2] The launch is at risk. (conclusion) [3][4]

## Connecting

1. Open the [VPN portal](https://vpn.example.com/a?b=1&c=2).
2. Choose your laptop.
3. Enter the code from your phone.
4. Restart the client. [5]

## Dates

- The launch moved. [3]
  - “The launch moved again, to June.” That is the latest date. [4]

|  | Terms |
| --- | --- |
| Basic | $40, no audit log [6] |
| Pro | <b>Pro</b> \\| *costs* [\u20601] $65 <!channel> [2] |"""


@pytest.fixture
def docs(bible, tmp_path, monkeypatch):
    bible.build(folder := write(tmp_path / "docs", DOCS))
    answer_with(monkeypatch, drafts.brief)
    return folder


def test_the_reply_has_text_and_structure_and_joins_only_adjacent_quotes(bible, docs):
    answer = bible.ask("Brief me")
    assert answer["answer"] == TEXT
    assert [block["kind"] for block in answer["blocks"]] == ["paragraph", "heading", "list", "heading", "list", "table"]
    assert [item["sentences"][0]["citations"] for item in answer["blocks"][2]["items"]] == [[5]] * 4
    assert answer["blocks"][-1]["rows"][2][1]["runs"] == [{"text": BAIT, "url": None}]
    assert [cited["quote"] for cited in answer["citations"][4:]] == [
        "\n".join(STEPS),
        "Basic costs $40 a seat. It has no audit log.",
    ]
    assert answer["working"] == [{"text": "Pro costs $25 more a seat.", "calculations": ["65 - 40 = 25"]}]


def test_an_approved_quote_keeps_its_own_citation(bible, docs):
    decide(bible, "approve", STEPS[0])
    first, rest = bible.ask("Brief me")["citations"][4:6]
    assert (first["quote"], rest["quote"]) == (STEPS[0], "\n".join(STEPS[1:]))
    assert first["approval"] and not rest["approval"]


def test_a_saved_page_keeps_the_structure_until_a_joined_quote_is_rejected(bible, docs):
    ada = bible.browser("ada")
    page = BeautifulSoup(ada.submit(f"/answers/{bible.ask('Brief me', 'ada')['id']}/save").text, "lxml")
    prose = page.select_one(".prose")
    assert [heading.text for heading in prose.select("h2")] == ["Connecting", "Dates", "Working"]
    assert len(prose.select("ol > li")) == 4 and prose.select_one("ol a").text == "VPN portal"
    assert prose.select_one("ul ul").text.strip().startswith("“The launch moved again")
    assert prose.select_one("em").text == "(conclusion)" and "65 - 40 = 25" in prose.text
    assert prose.select("td")[-1].text == f"{BAIT}2" and not prose.select("b, [href^=javascript]")
    bible.build(docs)
    (slug,) = (slug for slug in bible.slugs() if "brief-me" in slug)
    assert "\n2. Choose your laptop.\n" in bible.page(slug)
    decide(bible, "reject", STEPS[2])
    assert f"company/{slug}" not in bible.pages("ada")


def test_an_answer_that_the_first_release_saved_is_laid_out_as_before():
    lines = [
        [{"text": "Two.", "claims": [0]}],
        [{"text": "Both are open.", "claims": [0]}],
        [{"text": "One.", "claims": [0], "opens": "bullet"}],
        [{"text": "Also this.", "claims": [1]}],
    ]
    stored = {"id": "a", "title": "T", "question": "Q", "lines": lines, "citations": [], "saved": "2026-01-01"}
    blocks = answer_layout.blocks(SAVED.validate_python(stored).lines)
    laid_out = [answer_layout.markdown(block, lambda sentence: sentence.text) for block in blocks]
    assert laid_out == ["Two. Both are open.", "- One.", "Also this."]


def test_a_list_whose_parent_failed_and_two_tables_in_a_row_are_still_well_formed():
    items = [("a", "step", 3), ("b", "bullet", 3), ("c", "step", 1)]
    lines = [(Piece(text=text, opens=opens, level=level),) for text, opens, level in items]
    lines += [(Piece(text="x", opens="table"), Piece(text="y\nz"))] * 2
    table = "| x | y z |\n| --- | --- |"
    assert [part.text.strip() for part in Draft(lines=lines).parts()] == ["1. a\n   - b\n2. c", table, table]


def test_with_no_answer_the_closest_passages_are_shown_audited_and_kept_with_the_turn(bible, docs, monkeypatch):
    answer_with(monkeypatch, drafts.nothing_found)
    answer = bible.ask("What does the VPN cost?")
    assert answer["answer"] == f"{NOT_FOUND}\n\nSearched for: vpn price; seats\n\nLikely to know: Ada Park"
    assert not answer["answered"] and answer["closest"] == bible.search("What does the VPN cost?", limit=3)
    assert bible.shell("audit log --action question").count("revision 1") == 3
    assert bible.sql("SELECT cardinality(renditions) AS texts FROM turns") == [{"texts": 3}]
    printed = bible.shell(["ask", "What does the VPN cost?"])
    assert all(words in printed for words in ("Searched for: vpn price", "- vpn.md", STEPS[0], "Ada Park"))


def test_a_closest_passage_that_is_deleted_meanwhile_is_not_shown(bible, docs, monkeypatch):
    def deleting(context):
        draft = drafts.nothing_found(context)
        (docs / "vpn.md").unlink()
        bible.build(docs)
        return draft

    answer_with(monkeypatch, deleting)
    answer = bible.ask("What does the VPN cost?")
    assert "portal" not in json.dumps(answer) and answer["people_to_ask"] == []


def test_a_question_back_is_no_gap_and_says_how_to_reply(bible, docs, monkeypatch):
    answer_with(monkeypatch, drafts.question_back)
    answer = bible.ask("What does it cost?")
    assert (answer["answered"], answer["question_back"], answer["answer"]) == (False, True, "Do you mean Basic or Pro?")
    assert "To reply, ask again with --follows" in bible.shell(["ask", "What does it cost?"])
    page = bible.browser("ada").submit("/ask", question="What does it cost?").text
    assert 'placeholder="Your reply"' in page and "noted as a gap" not in page
    assert bible.sql("TABLE gaps") == []


def test_the_terminal_shows_the_structure_and_the_working_on_request(bible, docs):
    printed = bible.shell(["ask", "Brief me"])
    assert "Connecting\n──────────\n\n1. Open the VPN portal <https://vpn.example.com/a?b=1&c=2>.\n" in printed
    assert "\n   - “The launch moved again" in printed and "(conclusion) [3][4]" in printed
    assert BAIT in printed and "---" not in printed and "[1][2][6] plans.md" in printed
    assert "65 - 40" not in printed and "65 - 40 = 25" in bible.shell(["ask", "Brief me", "--working"])


def test_the_web_app_streams_the_structure_and_fits_a_phone(chromium, bible, docs):
    ada = bible.browser("ada")
    ada.headers["X-Requested-With"] = "fetch"
    lines = [json.loads(line) for line in ada.submit("/ask", question="Brief me").text.splitlines()]
    streamed = BeautifulSoup("".join(line.get("block", "") for line in lines), "lxml")
    assert streamed.text == BeautifulSoup(lines[-1]["html"], "lxml").select_one(".prose").text
    assert len(streamed.select("ol > li")) == 4 and streamed.select("ul > li > ul q")

    phone = {"viewport": {"width": 360, "height": 700}}
    with served(bible.client.app) as address, tab(chromium, bible, address, "ada@example.com", **phone) as page:
        page.get_by_label("Your question").fill("Brief me")
        page.keyboard.press("Enter")
        answer = page.locator("[data-id]")
        expect(answer.locator(".concluded")).to_have_text("The launch is at risk.")
        expect(answer.locator("td").last).to_contain_text(BAIT)
        expect(answer.locator(".prose ol a")).to_have_text(["VPN portal", "5"])
        expect(answer.get_by_text("65 - 40 = 25")).to_be_hidden()
        answer.get_by_text("Show the working").click()
        expect(answer.get_by_text("65 - 40 = 25")).to_be_visible()
        assert page.evaluate(FAULTS) == []
