import pytest

from services.audit import grant
from services.integrity import verify
from tests.fakes.slack.chats import chat
from tests.support.erasure import erase, traces
from tests.support.installation import write
from tests.support.reviewer import decide, staff

FALCON = "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.\n"
ADA = {"author": "ada@example.com"}


def order(bible, **target):
    confirm = staff(bible, "POST", "/matches", **target).raise_for_status().json()["confirm"]
    return staff(bible, "POST", "/erasures", target=target, reason="Asked for.", confirm=confirm)


@pytest.mark.parametrize("private", [[("2026-03-02", "ada: The zqword deal closes on 4 May.")], []])
def test_without_the_grant_an_erasure_says_that_it_is_not_complete_whatever_it_missed(bible, tmp_path, private):
    bible.build(chat(tmp_path / "chat", ("2026-03-01", "ada: The zqnote lunch is at 12:30."), private=private))
    seen = staff(bible, "POST", "/matches", **ADA).json()
    cleo = bible.browser("cleo")
    assert "will not be complete" in cleo.submit("/compliance/matches", by="author", what=ADA["author"]).text
    assert (seen["total"], seen["complete"]) == (1, False)
    order(bible, **ADA).raise_for_status()
    bible.build()

    receipt, screen = staff(bible, "GET", "/erasures/1").json(), cleo.get("/compliance/erasures/1").text
    assert (receipt["complete"], receipt["removed"]["items"]) == (False, 1)
    assert "not complete" in receipt["not_reached"][0] and "not complete" in cleo.get("/compliance").text
    assert "not complete" in screen and "Finished" not in screen
    assert "UTC, not complete\n" in bible.shell("erasures")
    assert "Nothing that you can read" in order(bible, **ADA).json()["detail"]

    if private:
        with bible.store.pool.connection() as db:
            grant.give(db, "test", "cleo@example.com", "Case 7")
        assert order(bible, **ADA).json()["complete"]
        bible.build()
    assert traces(bible) == set()


def test_all_that_a_person_typed_goes_and_what_others_typed_stays(llm_bible, fake_llm, tmp_path):
    bible, answering = llm_bible, fake_llm.step
    bible.build(write(tmp_path / "docs", {"falcon.md": FALCON}))
    decide(bible, "flag", "billing", note="Zqnote of a reviewer.")
    cleo, bo = bible.browser("cleo"), bible.browser("bo")
    kept = bible.ask("What is the Falcon budget?", "bo")["id"]
    bo.submit(f"/answers/{kept}/save").raise_for_status()
    bo.submit(f"/answers/{kept}/correct", text="Ask Finance.").raise_for_status()
    (theirs,) = bible.sql("SELECT public_id FROM corrections")
    cleo.submit(f"/corrections/{theirs['public_id']}", verdict="reject", note="Zqnote to Bo.").raise_for_status()
    bible.ask("Who waters the cactus?", "bo")

    first = bible.ask("What is the Falcon budget, zqfirst?", "cleo")["id"]
    second = bible.ask("And is the Falcon budget monthly, zqword?", "cleo", follows=first)["id"]
    cleo.submit(f"/answers/{second}/save").raise_for_status()
    cleo.submit(f"/answers/{first}/correct", text="Zqnote is right.").raise_for_status()
    fake_llm.step = lambda prompt: answering(prompt) | {"plan": "zqbuyer tortoise"}
    assert not bible.ask("Who feeds the zqbuyer tortoise?", "cleo")["answered"]
    bible.search("zqname", "cleo")
    bible.build()
    assert "zqbuyer" in bible.shell("lint") and {"dump", "company"} < traces(bible)

    preview = bible.shell("erase --author cleo@example.com")
    assert "UTC, finished" in bible.shell("erase --author cleo@example.com --reason Asked --yes")
    assert (traces(bible), verify(bible.store).damage) == (set(), [])
    assert "Their saved answers: 1" in preview
    assert "cactus" in bible.shell("lint") and "cactus" in bible.shell("audit log --person bo@example.com")
    assert "Ask Finance." in bo.get("/corrections").text and any("--answer-" in slug for slug in bible.slugs())


def test_a_hold_on_an_author_keeps_their_questions(bible, tmp_path):
    bible.build(chat(tmp_path / "chat", ("2026-03-01", "bo: The lunch is at 12:30.")))
    bible.ask("Who feeds the zqword tortoise?", "ada")
    staff(bible, "POST", "/holds", target={"author": "Ada Park"}, reason="Case 7").raise_for_status()
    assert order(bible, **ADA).status_code == 403 and "zqword" in bible.shell("lint")


def test_a_reviewer_learns_nothing_of_earlier_text_or_of_copies_that_they_cannot_read(bible, tmp_path):
    docs = write(tmp_path / "docs", {"pay.md": "---\ndate: 2020-01-01\n---\n# Pay\n\nZqword earns 90,000."})
    bible.build(docs, readers=["ada"])
    bible.build(write(docs, {"pay.md": FALCON}))
    bible.build(docs, everyone=True)
    assert staff(bible, "POST", "/matches", mentions=["Zqword"]).json()["total"] == 0

    (item,) = staff(bible, "POST", "/matches", mentions=["Falcon"]).json()["items"]
    bible.build(write(tmp_path / "hr", {"copy.md": FALCON}), readers=["ada"])
    assert len(erase(bible, items=[item["id"]]).copies) == 1
    assert staff(bible, "GET", "/erasures/1").json()["copies"] == []
