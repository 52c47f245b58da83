"""A rule that chat changes, from a date, in part or for a while."""

import re
from datetime import date

import pytest

from compiler.versions import in_force
from tests.fakes.llm.fake_llm import claim, subject
from tests.fakes.slack.chats import body, chat
from tests.support.installation import write

RULES = {
    "replaces": "The desk budget is $2,000 for each new teammate.",
    "exception": "Expense refunds arrive within 7 days.",
    "amends": "Hotel rooms are paid up to $180 a night.",
    "adds": "Laptops are ordered through the laptop form.",
}
CHANGES = {
    "replaces": ("From 1 March 2026 the desk budget is $1,500 instead.", {"starts": "2026-03-01"}),
    "exception": ("Until 10 March 2026 expense refunds take 20 days.", {"ends": "2026-03-10"}),
    "amends": ("In London, hotel rooms are now paid up to $250 a night.", {}),
    "adds": ("Laptops that are ordered through the form need a cost centre.", {"changes": False}),
}
REASON = "Few teammates ever spent their money."


def test_a_change_reaches_its_documents_page_search_and_answers_as_it_stands_each_day(
    llm_bible, fake_llm, server, tmp_path, monkeypatch
):
    def on(day):
        monkeypatch.setattr(in_force, "today", lambda: day)
        llm_bible.build()
        page = re.sub(r"\[\^\d+\]|\\", "", body(llm_bible.page("spending-policy")))
        (result,) = (hit for hit in llm_bible.search("desk budget") if hit["sources"][0]["kind"] == "file")
        answer = llm_bible.using(llm_model=None).ask("What is the desk budget for a new teammate?")["answer"]
        return page, {change["text"]: change["kind"] for change in result["changes"]}, answer

    claims = [claim(text, about=[kind], **{"changes": True} | dates) for kind, (text, dates) in CHANGES.items()]
    claims.append(claim(REASON, about=["replaces"]))
    fake_llm.readings["Until 10 March"] = {"subjects": [subject(kind, "policy") for kind in CHANGES], "claims": claims}
    fake_llm.readings["Document"] = {"subjects": [], "claims": [], "lead": "A desk may cost $2,000. [1]"}
    fake_llm.compare = lambda pair: next((v for v in RULES if RULES[v] in pair and CHANGES[v][0] in pair), "unrelated")
    fake_llm.writing = lambda _: {"lead": ""}
    monkeypatch.setattr(in_force, "today", lambda: date(2026, 2, 20))
    policy = "---\ndate: 2026-01-01\n---\n# Spending policy\n\n" + "\n\n".join(RULES.values())
    llm_bible.build(write(tmp_path / "docs", {"spending.md": policy}))
    assert "A desk may cost $2,000." in llm_bible.page("spending-policy")
    llm_bible.build(chat(tmp_path / "chat", ("2026-02-02", f"ada: {' '.join(one['text'] for one in claims)}")))
    cut, slow, london, centre = (text for text, _ in CHANGES.values())

    page, changes, answer = on(date(2026, 2, 28))
    assert f"**Coming change**: {cut} (Ada Park in #general, 2026-02-02)" in page and "Overtaken" not in page
    assert f"{RULES['exception']} **Temporary exception**" in page and f"{RULES['amends']} **Changed in part**" in page
    assert centre in page and REASON in page and "A desk may cost" not in page
    assert changes == {cut: "coming", slow: "exception", london: "amended"}
    assert "$2,000" in answer and "$1,500" in answer and "since corrected" not in answer

    server.requests.clear()
    page, changes, answer = on(date(2026, 3, 11))
    assert f"**Overtaken**: {cut}" in page and f"The document still says: “{RULES['replaces']}”" in page
    assert "Temporary exception" not in page and f"**2026-03-10**: **Ended:** {slow}" in page
    assert changes == {cut: "replaced", london: "amended"}
    assert answer.startswith(cut)
    (written,) = (request.user for request in server.requests if request.user.startswith("Page: Spending"))
    assert re.search(r"\(replaced by \d\) The desk budget", written) and f"(ended) Ada Park: {slow}" in written
    assert "Coming change" in llm_bible.get("/v1/teams/company/pages/spending-policy", as_of="2026-02-10").text


def test_a_draft_or_an_old_version_changes_and_disputes_nothing(llm_bible, fake_llm, tmp_path):
    def version(day, amount):
        return f"---\ndate: {day}\n---\n# Purchasing policy\n\nPurchases up to ${amount} need no approval."

    idea = "# Buying ideas\n\nNone of this is agreed so far.\n\nPurchases up to $9,000 need no approval."
    fake_llm.readings["agreed"] = {"subjects": [], "claims": [], "status": {"verdict": "draft", "line": 1}}
    files = {"purchasing-v1.md": version("2025-01-01", 500), "purchasing-v2.md": version("2026-01-01", 750)}
    llm_bible.build(write(tmp_path, files | {"ideas.md": idea}))
    page = body(llm_bible.page("purchasing-policy"))
    assert "$750" in page and "purchasing-v1.md" in page
    assert not any(word in page for word in ("$500", "9,000", "disagree"))
    assert "**Draft.** It says: None of this is agreed so far." in llm_bible.page("buying-ideas")


@pytest.mark.parametrize(
    ("old", "moved"),
    [
        (
            "Design comes first, then building, and a few friendly shops try it out from 5 October 2026.",
            "Bo Lind moved the Falcon pilot from 5 October to 2 November 2026.",
        ),
        ("Contact: Ada Park.", "The Falcon pilot has moved to Cy, since Ada is needed elsewhere."),
    ],
)
def test_a_change_is_compared_with_the_sentence_whose_value_it_names(llm_bible, fake_llm, tmp_path, old, moved):
    nearer = [
        f"The Falcon pilot has moved to {place}."
        for place in ("Leeds", "a new team", "Bo Lind", "the cloud", "tablets")
    ]
    fake_llm.readings["Document"] = {"subjects": [subject("Falcon", "project")], "claims": []}
    fake_llm.readings[moved] = {
        "subjects": [subject("Falcon", "project")],
        "claims": [claim(moved, about=["Falcon"], changes=True)],
    }
    fake_llm.compare = lambda pair: "replaces" if old in pair and moved in pair else "unrelated"
    brief = "---\ndate: 2026-07-01\n---\n# Falcon\n\n" + "\n\n".join([*nearer, old])
    llm_bible.build(write(tmp_path / "docs", {"falcon.md": brief}))
    llm_bible.build(chat(tmp_path / "chat", ("2026-09-23", f"bo: {moved}")))
    assert re.search(f"Overtaken.*{moved}.*{old}", llm_bible.page("falcon"))
