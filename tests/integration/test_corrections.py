import pytest

from jobs.verify import verify
from tests.installation import write
from tests.reviewing import decide

LEAVE = "# Leave\n\n## Amount\n\nStaff get 20 days of paid leave a year."
DAYS, RIGHT = "How many days of paid leave do staff get?", "Staff get 25 days of *paid* leave a year."


@pytest.fixture
def docs(bible, tmp_path):
    bible.admin("PUT", "/teams/company", owner="bo@example.com").raise_for_status()
    return write(tmp_path / "docs", {"leave.md": LEAVE})


def post(bible, who, path="", **body):
    return bible.client.post(f"/v1/corrections{path}", headers=bible.headers(who), json=body)


def correct(bible, text=RIGHT, question=DAYS, who="ada", **ruling):
    proposed = post(bible, who, answer=bible.ask(question, who)["id"], text=text).raise_for_status().json()
    return post(bible, "bo", f"/{proposed['id']}", accept=True, **ruling).raise_for_status().json()


def shown(bible, who="eve"):
    return str([bible.pages(who), bible.search("paid leave", who), bible.ask(DAYS, who)])


@pytest.mark.parametrize("with_model", [False, True])
def test_an_accepted_correction_is_a_source_that_supersedes_the_claim(bible, modelled, docs, with_model):
    bible = modelled if with_model else bible
    bible.build(docs)
    (cited,) = bible.pages()["company/leave"]["citations"]
    quote = {"item": cited["source"]["id"], "start": cited["start"], "end": cited["start"] + len(cited["quote"])}
    assert post(bible, "ada", quote=quote | {"end": 9999}, text=RIGHT).status_code == 422
    proposed = post(bible, "ada", quote=quote, text=RIGHT).json()
    assert "25 days" not in shown(bible)
    assert [post(bible, who, f"/{proposed['id']}", accept=True).status_code for who in ("ada", "eve")] == [403, 404]
    assert post(bible, "bo", f"/{proposed['id']}", accept=True, replaces=2).status_code == 422
    assert post(bible, "bo", f"/{proposed['id']}", accept=True).json()["state"] == "accepted"
    assert "20 days" not in shown(bible)

    bible.build()
    answer = bible.ask(DAYS)
    assert "25 days" in answer["answer"] and answer["citations"][0]["source"]["author"] == "ada@example.com"
    assert RIGHT in bible.get(answer["citations"][0]["source"]["url"]).text
    assert "**Correction** (Amount, " in bible.page("leave") and r"\*paid\*" in bible.page("leave")
    assert "Restricted" not in bible.page("leave") and verify(bible.store).damage == []

    correct(bible, "Staff get 27 days of paid leave a year.")
    bible.build(write(docs, {"leave.md": LEAVE + "\n\nBook it by Friday."}))
    assert [days in bible.page("leave") for days in ("20 days", "25 days", "27 days")] == [False, False, True]


def test_a_correction_goes_wherever_its_source_does(bible, docs):
    bible.build(docs, readers=["ada", "bo"])
    correct(bible)
    bible.build()
    assert ("25 days" in shown(bible, "ada"), "25 days" in shown(bible) + str(bible.files())) == (True, False)
    bible.build(docs, team="people", readers=["bo", "eve"])
    assert ("25 days" in shown(bible, "ada"), "25 days" in bible.page("leave", "people")) == (False, True)
    item = bible.sql("SELECT public_id FROM items WHERE anchor_id IS NULL")[0]["public_id"]
    for method, visible in (("PUT", False), ("DELETE", True)):
        bible.admin(method, f"/hidden/{item}").raise_for_status()
        bible.build()
        assert ("25 days" in shown(bible) + str(bible.files())) == visible
    (docs / "leave.md").unlink()
    write(docs, {"other.txt": "Desks are shared."})
    bible.build()
    bible.build(write(docs, {"leave.md": "# Parking\n\nThere are 12 bays."}))
    assert "25 days" not in shown(bible) + str(bible.files())


def test_a_correction_of_a_never_sent_source_is_not_sent(modelled, docs, server):
    modelled.build(docs, never_send=True)
    correct(modelled)
    modelled.build()
    assert "25 days" in modelled.ask(DAYS)["answer"] and "25 days" not in str([each.body for each in server.requests])


def test_a_correction_can_add_to_a_source_or_fill_a_gap_and_can_be_taken_back(bible, docs):
    bible.build(docs)
    correct(bible, "Staff get 30 days of paid leave a year.", replaces=0)
    assert correct(bible, "Bo feeds the office tortoise.", "Who feeds the office tortoise?")["for_team"]
    bible.build()
    assert "20 days" in bible.page("leave") and "Sources disagree" in bible.page("leave")
    assert "Bo feeds" in bible.page("who-feeds-the-office-tortoise") and bible.sql("TABLE gaps") == []
    decide(bible, "reject", "30 days")
    bible.build()
    assert "30 days" not in shown(bible) + bible.page("leave")


@pytest.mark.parametrize("edited", [False, True])
def test_a_correction_is_shared_anew_only_with_what_it_corrects(bible, docs, edited):
    def send(text, **circle):
        sent = {"name": "leave.md", "text": text, **circle}
        bible.client.post("/v1/documents", headers=bible.headers("ada"), json=sent).raise_for_status()

    send(LEAVE, readers=["bo@example.com"])
    correct(bible)
    send(LEAVE.replace("Amount", "Days") if edited else LEAVE + "\n\nBook it by Friday.")
    send(LEAVE.replace("Amount", "Days") if edited else LEAVE + "\n\nBook it by Friday.", everyone=True)
    bible.build()
    assert ("25 days" in shown(bible), "Amount" in shown(bible)) == (not edited, not edited)
