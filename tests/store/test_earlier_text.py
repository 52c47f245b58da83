import pytest

from services.people import teams
from tests.support.installation import write

QUESTION, PAGE = "What is the fee of the auditor?", "/v1/teams/{}/pages/audit"


def audit(day, *lines):
    return {"audit.md": f"---\ndate: {day}\n---\n# Audit\n\n" + "\n\n".join(["The audit is in March.", *lines])}


WITH_FEE, WITHOUT_FEE = audit("2020-01-10", "The fee of the auditor is $91,234."), audit("2020-06-10")


def past(bible, who, team="company"):
    """Whether each way into the past shows the fee."""
    page, browser = PAGE.format(team), bible.browser(who)
    item = bible.get(page, who).json()["citations"][0]["source"]["id"]
    shown = [
        str(bible.ask(QUESTION, who, as_of="2020-03-01")),
        bible.get(page, who, as_of="2020-03-01").text,
        bible.get(f"{page}/changes", who, since="2020-03-01").text,
        browser.get(f"/wiki/{team}/audit/history").text,
        browser.get(f"/source/{item}", params={"revision": 1}).text,
    ]
    return {"91,234" in text for text in shown}


@pytest.mark.parametrize("wider", [{"readers": ["ada", "bo"]}, {"everyone": True}])
@pytest.mark.parametrize("built_between", [True, False])
def test_a_newcomer_to_a_folder_gets_no_text_from_before(bible, tmp_path, wider, built_between):
    docs = write(tmp_path / "docs", WITH_FEE)
    bible.build(docs, readers=["ada"])
    write(docs, WITHOUT_FEE)
    if built_between:
        bible.build()
    bible.build(docs, **wider)
    assert (past(bible, "ada"), past(bible, "bo")) == ({True}, {False})


def test_a_member_gets_the_text_that_was_current_after_they_joined(bible, tmp_path):
    def members(*names):
        with bible.store.pool.connection() as db:
            teams.set_members(db, "test", "finance", frozenset(f"email:{name}@example.com" for name in names))

    docs = write(tmp_path / "docs", WITH_FEE)
    bible.build(docs, team="finance", readers=["ada"])
    members("ada", "bo")
    bible.build()
    bible.build(write(docs, WITHOUT_FEE))
    members("ada", "bo", "cy")
    bible.build()
    assert [past(bible, who, "finance") for who in ("ada", "bo", "cy")] == [{True}, {True}, {False}]


def test_an_upload_that_is_shared_anew_keeps_its_past_for_its_earlier_readers(bible):
    for files, readers in [(WITH_FEE, ["bo"]), (WITHOUT_FEE, ["bo", "cy"])]:
        body = {"name": "audit.md", "text": files["audit.md"], "readers": [f"{name}@example.com" for name in readers]}
        bible.client.post("/v1/documents", headers=bible.headers("ada"), json=body).raise_for_status()
    assert (past(bible, "bo"), past(bible, "cy")) == ({True}, {False})


def test_text_from_before_a_folder_was_opened_goes_to_no_model(llm_bible, server, tmp_path):
    docs = write(tmp_path / "docs", WITH_FEE)
    llm_bible.build(docs, readers=["ada"])
    llm_bible.build(write(docs, WITHOUT_FEE), everyone=True)
    assert "91,234" in llm_bible.ask(QUESTION, "ada", as_of="2020-03-01")["answer"]
    assert server.requests and not [request for request in server.requests if "91,234" in request.user]
