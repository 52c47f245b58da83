from answers.browse import page_search
from tests.support.installation import write
from tests.support.reviewer import decide

OPEN = {
    "ppl.md": "# Paid parental leave (PPL)\n\nNew parents get 12 weeks away from work.\n\nTell us 30 days ahead.",
    "cards.md": "# Travel cards\n\nEach traveller must pay for hotels with the company's card.",
    "money.md": "# Reimbursements\n\nYou must file each travel receipt within 5 days.",
    "old.md": "---\ntitle: Refunds\nredirect_to: money.md\n---\n",
}
# More than a search looks at, and all a better match than the page that everyone has.
CLOSED = {f"{number}/travel.md": f"# Travel\n\nThe board flies to Zqland on day {number}." for number in range(25)}


def found(bible, query, who="eve"):
    return {page["title"]: page["summary"] for page in bible.get("/v1/search", who, q=query).json()["pages"]}


def test_pages_are_found_by_title_alias_and_summary_among_what_the_reader_can_read(bible, tmp_path):
    bible.build(write(tmp_path / "open", OPEN))
    leave = ["Paid parental leave (PPL)"]
    expected = {
        **dict.fromkeys(["ppl", "Parental leaves", "How much parental leave is there?", "weeks away"], leave),
        **dict.fromkeys(["reimb", "reimbursement", "refund"], ("Reimbursements",)),
        **dict.fromkeys(["xqzv blorf", "the", "'\\ & | :*", "Zqland", "travel blorf"], ()),
        "travel": ["Travel cards", "Reimbursements"],
    }
    before = {query: found(bible, query) for query in expected}
    assert {query: [*pages] for query, pages in before.items()} == {key: [*pages] for key, pages in expected.items()}
    assert before["ppl"] == {leave[0]: "New parents get 12 weeks away from work."}
    assert not bible.get("/v1/search", q="ppl", path="ppl.md").json()["pages"]
    assert "Pages:\n- Paid parental leave (PPL) (company/paid-parental-leave-ppl)" in bible.shell("search ppl")
    assert 'href="/wiki/company/travel-cards"' in bible.browser("eve").get("/search?q=card").text

    # Eve now reads only a part of the team's repo, so her own catalog answers.
    bible.build(tmp_path / "open", team="board", everyone=True)
    bible.build(write(tmp_path / "closed", CLOSED), team="board", readers=["ada"])
    assert {query: found(bible, query) for query in expected} == before
    assert len(found(bible, "zqland", "ada")) == page_search.MAX_PAGES


def test_restricted_pages_and_saved_answers_are_found_and_withdrawn_text_goes_before_any_build(bible, tmp_path):
    bible.build(write(tmp_path / "open", OPEN))
    closed = {
        f"{name}.md": f"# {name.title()}\n\nZqware Cloud is our {name} tool. Zqware Cloud holds the {name} files."
        for name in ("payroll", "audit", "merger")
    }
    bible.build(write(tmp_path / "closed", closed), team="company", readers=["ada"])
    assert next(iter(found(bible, "zqwa", "ada"))) == "Zqware Cloud" and not found(bible, "zqwa")

    saving = {"answer": bible.ask("How long is parental leave?")["id"], "title": "Baby time"}
    bible.client.post("/v1/teams/company/pages", headers=bible.headers("eve"), json=saving).raise_for_status()
    assert found(bible, "baby") == {"Baby time": "How long is parental leave?"}

    decide(bible, "reject", "12 weeks")
    assert not found(bible, "weeks away") and not found(bible, "baby")
    assert found(bible, "ppl") == {"Paid parental leave (PPL)": "Tell us 30 days ahead."}
    bible.build()
    item = bible.search("hotels")[0]["sources"][0]["id"]
    bible.admin("PUT", f"/hidden/{item}").raise_for_status()
    assert not found(bible, "travel cards")
