import pytest

from services.integrity import verify
from tests.support.installation import write
from tests.support.reviewer import decide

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
def test_an_accepted_correction_is_a_source_that_supersedes_the_claim(bible, llm_bible, docs, with_model):
    bible = llm_bible if with_model else bible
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


def test_a_correction_of_a_never_sent_source_is_not_sent(llm_bible, docs, server):
    llm_bible.build(docs, never_send=True)
    correct(llm_bible)
    llm_bible.build()
    assert "25 days" in llm_bible.ask(DAYS)["answer"] and "25 days" not in str(
        [request.body for request in server.requests]
    )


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


RULES = """# Leave

Staff get 20 days of paid leave a year. This excludes public holidays. Contractors get 10 days of paid leave a year.
"""


def propose(bible, text, start=0, end=None):
    """For the part of the source between these words, as its screen offers it for a search result."""
    item = bible.sql("SELECT public_id FROM items WHERE anchor_id IS NULL ORDER BY id")[0]["public_id"]
    source = bible.sql("SELECT text FROM renditions ORDER BY id")[0]["text"]
    place = {"start": source.index(start or "Staff"), "end": source.index(end) + len(end) if end else len(source)}
    return post(bible, "ada", quote={"item": item, **place}, text=text).raise_for_status().json()["id"]


def card(bible, correction, who="bo"):
    (found,) = [card for card in bible.get("/v1/corrections", who).json()["corrections"] if card["id"] == correction]
    return found


@pytest.mark.parametrize(
    ("with_model", "text", "gone"),
    [
        (True, "Contractors get 12 days of paid leave a year.", "10 days"),
        (False, "That is old. Staff get 25 days of paid leave a year.", "20 days"),
        (False, "Interns get 5 days of paid leave a year.", None),
    ],
)
def test_by_default_a_correction_replaces_only_the_sentence_that_it_plainly_means(
    bible, llm_bible, docs, with_model, text, gone
):
    bible = llm_bible if with_model else bible
    bible.build(write(docs, {"leave.md": RULES}))
    correction = propose(bible, text)
    before = card(bible, correction)
    post(bible, "bo", f"/{correction}", accept=True).raise_for_status()
    bible.build()
    for said in (bible.page("leave"), bible.found("paid leave")):
        assert text in said
        assert all((words in said) != (words == gone) for words in ("20 days", "public holidays", "10 days"))
    assert (gone or "removes nothing") in before["effect"]


def test_a_correction_of_an_answer_leaves_its_true_first_sentence(bible, docs):
    bible.build(write(docs, {"leave.md": RULES}))
    assert "20 days" in bible.ask(DAYS)["citations"][0]["quote"]
    correct(bible, "Contractors get 12 days of paid leave a year.")
    assert "20 days" in bible.ask(DAYS)["answer"] and "12 days" in shown(bible)


def test_a_decider_must_choose_one_sentence_of_a_passage_and_can_take_it_back(bible, docs):
    bible.build(write(docs, {"leave.md": RULES}))
    correction = propose(bible, "Public holidays count.")
    assert "several sentences" in post(bible, "bo", f"/{correction}", accept=True, replaces=1).json()["detail"]
    assert post(bible, "bo", f"/{correction}", accept=True, sentence="other").status_code == 422
    wrong, bo = card(bible, correction)["sentences"][1], bible.browser("bo")
    assert all(
        wrong["id"] in said
        for said in (bo.get("/corrections").text, bible.shell("correction list --as bo@example.com"))
    )
    bo.submit(f"/corrections/{correction}", verdict="accept", sentence=wrong["id"]).raise_for_status()
    assert "excludes" not in shown(bible) and "20 days" in bible.pages()["company/leave"]["markdown"]
    assert verify(bible.store).damage == []
    decide(bible, "reopen", "excludes", state="superseded")
    assert "excludes" in bible.pages()["company/leave"]["markdown"]


def test_a_second_correction_of_a_quote_replaces_the_first_or_asks(bible, docs):
    bible.build(docs)
    first, second = (propose(bible, text) for text in (RIGHT, "The allowance is 27 days."))
    vague = post(bible, "ada", answer=bible.ask(DAYS, "ada")["id"], text="It is 30 days now.").json()["id"]
    for correction in (first, second):
        post(bible, "bo", f"/{correction}", accept=True).raise_for_status()
    assert [days in shown(bible) for days in ("20 days", "25 days", "27 days")] == [False, False, True]
    assert "accepted already" in post(bible, "bo", f"/{vague}", accept=True).json()["detail"]
    assert "replaces “The allowance" in bible.shell(f"correction accept {vague} --replaces 1 --as bo@example.com")
    assert [days in bible.page("leave") for days in ("25 days", "27 days", "30 days")] == [False, False, True]


@pytest.mark.parametrize("how", ["narrowed", "hidden"])
def test_a_card_loses_the_title_of_a_source_that_its_reader_has_lost(bible, docs, how):
    bible.build(write(docs, {"leave.md": LEAVE.replace("# Leave", "# Zqtitle")}))
    correction = propose(bible, RIGHT)
    assert card(bible, correction, "ada")["question"] == "Zqtitle"
    if how == "narrowed":
        bible.build(docs, readers=["bo"])
    else:
        bible.admin("PUT", f"/hidden/{bible.sql('TABLE items')[0]['public_id']}").raise_for_status()
    cards = [card(bible, correction, "ada"), bible.browser("ada").get("/corrections").text]
    assert "Zqtitle" not in str([*cards, bible.shell("correction list --as ada@example.com")])
    assert ("Zqtitle" in str(card(bible, correction))) == (how == "narrowed")


def test_a_correction_stands_on_a_copy_for_its_own_readers_and_follows_a_move_by_copying(bible, docs, tmp_path):
    bible.build(write(docs, {"leave.md": LEAVE + "\n\nBook it by Friday."}))
    correct(bible)
    text = (docs / "leave.md").read_text()
    bible.build(write(tmp_path / "other", {"leave.md": text}), everyone=True)
    assert "25 days" in bible.page("leave") and "20 days" not in shown(bible)
    bible.build(docs, readers=["ada", "bo"])
    assert "days" not in bible.page("leave") and "25 days" not in shown(bible)

    bible.build(write(docs, {"new/leave.md": text}))
    (docs / "leave.md").unlink()
    bible.build()
    assert "25 days" in shown(bible, "ada") and "20 days" not in shown(bible, "ada")
    assert verify(bible.store).damage == []
