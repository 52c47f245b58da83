import json

import pytest

from jobs.tasks import Tasks
from schema.progress import SILENT
from schema.settings import Settings
from services import integrity
from services.people import teams
from services.proposals import decide_proposals, find_proposals
from store.audit import audit_texts
from store.db.database import open_store
from tests.fakes.llm.fake_llm import answering
from tests.support.erasure import erase, traces
from tests.support.installation import Installation, write
from tests.support.restore import restored_copy
from tests.support.reviewer import decide

ASKERS = ("ada", "bo", "cy")
BUDGET, HERON = "What is the Falcon budget?", "What is the Heron budget?"
PARAPHRASES = (BUDGET, "How big is the budget for Falcon?", "what's the falcon budget")
LEAVE = [f"How many weeks of parental leave do {who} get?" for who in ("new dads", "divorced parents", "married staff")]
FILES = {
    "falcon.md": "# Falcon\n\nFalcon is our billing service.\n\nThe Falcon budget is $100 a month.\n",
    "heron.md": "# Heron\n\nHeron is our search service.\n\nThe Heron budget is $250 a month.\n",
    "leave.md": "# Parental leave\n\nParental leave lasts 16 weeks for all parents and staff, mums and dads.\n",
}


def set_up(bible, folder):
    """Olga owns the company's wiki."""
    bible.build(write(folder / "docs", FILES))
    bible.admin("PUT", "/teams/company", owner="olga@example.com").raise_for_status()
    return bible


@pytest.fixture(scope="module")
def built(new_database, tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"), database_url=new_database(), questions_per_minute=1000)
    with open_store(settings) as store:
        folder = tmp_path_factory.mktemp("files")
        bible = set_up(Installation(store), folder)
        closed = {"merger.md": "# Merger\n\nThe merger closes on 3 March."}
        bible.build(write(folder / "closed", closed), readers=[*ASKERS, "olga", "root"])
        yield bible
        bible.close()


@pytest.fixture
def shared(built):
    """For tests that change no source."""
    built.sql("DELETE FROM answered_questions; DELETE FROM proposal_decisions; DELETE FROM saved_answers")
    return built


@pytest.fixture
def own(bible, tmp_path):
    return set_up(bible, tmp_path)


def ask_all(bible, *questions, askers=ASKERS):
    """One question for all, or one each."""
    pairs = zip(questions if questions[1:] else questions * len(askers), askers, strict=True)
    answers = [bible.ask(question, who) for question, who in pairs]
    assert all(answer["answered"] for answer in answers)
    return answers


def listed(bible, who="olga"):
    return bible.get("/v1/proposals", who).raise_for_status().json()["proposals"]


def counts(bible, who="olga"):
    return {proposal["question"]: proposal["people"] for proposal in listed(bible, who)}


def post(bible, path, who="olga", **body):
    return bible.client.post(path, headers=bible.headers(who), json=body or None)


def accept(bible, proposal, who="olga", **body):
    return post(bible, f"/v1/proposals/{proposal['id']}/accept", who, **body)


def dismiss(bible, proposal, who="olga"):
    return bible.client.delete(f"/v1/proposals/{proposal['id']}", headers=bible.headers(who))


def test_three_people_on_any_surface_make_a_proposal_for_the_owner_and_admins_only(shared):
    ask_all(shared, *PARAPHRASES, askers=["ada"] * 3)
    shared.browser("bo").submit("/ask", question=PARAPHRASES[1]).raise_for_status()
    shared.ask(HERON, "dan")
    assert listed(shared) == []
    call = {"name": "ask", "arguments": {"question": PARAPHRASES[2]}}
    post(shared, "/mcp", "cy", jsonrpc="2.0", id=1, method="tools/call", params=call).raise_for_status()
    (proposal,) = listed(shared)
    assert proposal == {"id": proposal["id"], "team": "company", "question": BUDGET, "people": 3, "has_gaps": False}
    assert listed(shared, "root") == [proposal] and listed(shared, "ada") == []
    for refused in (accept, dismiss):
        hidden, absent = refused(shared, proposal, "ada"), refused(shared, {"id": "none"})
        assert (hidden.status_code, hidden.text) == (404, absent.text)
    assert "/proposals" not in shared.browser("ada").get("/").text


def test_accepting_saves_a_page_and_the_proposal_returns_only_if_the_page_goes(shared):
    ask_all(shared, *PARAPHRASES)
    (proposal,) = listed(shared)
    assert accept(shared, proposal, question="Which planet has the most moons?").status_code == 422
    page = accept(shared, proposal, question="How much does Falcon cost a month?").raise_for_status().json()
    address = f"/v1/teams/company/pages/{page['slug']}"
    assert "$100" in shared.get(address).text and page["title"] == "How much does Falcon cost a month"
    assert listed(shared) == [] and accept(shared, proposal).status_code == 404
    shared.client.delete(address, headers=shared.headers("olga")).raise_for_status()
    assert listed(shared) == [proposal]


def test_the_screen_and_the_commands_list_accept_and_dismiss(shared):
    ask_all(shared, BUDGET)
    ask_all(shared, "What is the <b>Heron</b> budget?", askers=[*ASKERS, "dan"])
    ask_all(shared, *LEAVE)
    heron, leave, budget = json.loads(shared.shell("proposal list --as olga@example.com --json"))["proposals"]
    assert f"{budget['id']}  company, 3 people: {BUDGET}" in shared.shell("proposal list --as olga@example.com")
    olga = shared.browser("olga")
    screen = olga.get("/proposals").text
    assert "Asked by 4 people" in screen and "<b>" not in screen and 'href="/proposals"' in screen
    assert not any(private in screen for private in ("dads", "divorced", "married", "ada@", "bo@", "cy@"))
    assert "$100" in olga.submit(f"/proposals/{budget['id']}/accept", question=BUDGET).text
    assert "Dismissed" in olga.submit(f"/proposals/{heron['id']}/dismiss").text
    assert leave["has_gaps"] and "Write it in full" in accept(shared, leave).text
    said = shared.shell(f"proposal accept {leave['id']} --as olga@example.com --question 'How long is parental leave?'")
    assert "company/how-long-is-parental-leave--answer-" in said and listed(shared) == []


def test_a_dismissed_question_with_gaps_stays_away_when_its_wording_changes(shared):
    ask_all(shared, *LEAVE)
    shared.shell(f"proposal dismiss {listed(shared)[0]['id']} --as olga@example.com")
    shared.ask("How many weeks does parental leave last?", "dan")
    assert listed(shared) == listed(shared, "root") == []


def test_a_saved_answer_or_a_wrong_mark_holds_back_that_question_alone(shared):
    budgets, herons = ask_all(shared, *PARAPHRASES), ask_all(shared, HERON, askers=[*ASKERS, "dan"])
    post(shared, "/v1/teams/company/pages", "bo", answer=budgets[1]["id"], title="Money").raise_for_status()
    assert counts(shared) == {HERON: 4}
    post(shared, "/v1/corrections", "ada", answer=herons[0]["id"], text="It is $300.").raise_for_status()
    assert listed(shared) == []


def test_questions_that_cannot_stand_as_a_page_are_not_counted(shared, server, fake_llm, tmp_path):
    fake_llm.step = answering("The Falcon budget is $100 a month. «$100»")
    with_model = shared.using(llm_model="fake-llm", openai_base_url=server.url)
    assert with_model.ask(f"{BUDGET} My password is Tr0ub4dor&3x")["answered"]
    assert shared.ask(BUDGET, path="falcon.md")["answered"] and shared.ask(BUDGET, as_of="2100-01-01")["answered"]
    shared.shell(f"ask '{BUDGET}'")
    cases = write(tmp_path, {"cases.jsonl": json.dumps({"question": BUDGET, "answers": ["$100"]})})
    shared.shell(f"eval {cases / 'cases.jsonl'} --as ada@example.com")
    assert not shared.ask("Which planet has the most moons?")["answered"]
    assert shared.sql("TABLE answered_questions") == []
    for who in ASKERS:
        first = shared.ask(BUDGET, who)
        second = shared.ask("And Heron?", who, follows=first["id"])
        assert "$250" in second["answer"]
        shared.ask("How long is parental leave?", who, follows=second["id"])
    assert counts(shared) == {BUDGET: 3, "How long is parental leave?": 3}


def test_what_the_whole_team_cannot_read_neither_counts_nor_holds_back(shared):
    merger = ask_all(shared, "When does the merger close?")
    ask_all(shared, BUDGET)
    # A follow-up is made from the earlier answer's sources too.
    keeping = shared.using(llm_send_restricted=True)
    restricted = keeping.ask(BUDGET, "ada", follows=merger[0]["id"])
    post(shared, "/v1/teams/company/pages", "ada", answer=restricted["id"]).raise_for_status()
    keeping.ask(BUDGET, "root", follows=shared.ask("When does the merger close?", "root")["id"])
    assert counts(shared) == {BUDGET: 3}
    assert "No clear answer" in accept(shared, listed(shared)[0], question="When does the merger close?").text


def test_of_two_decisions_at_once_only_the_first_holds(shared, monkeypatch):
    ask_all(shared, BUDGET)
    (proposal,), find = listed(shared), find_proposals.find

    def overtaken(service, identifier):
        found = find(service, identifier)
        monkeypatch.undo()
        decide_proposals.accept(service, identifier)
        return found

    monkeypatch.setattr(find_proposals, "find", overtaken)
    assert accept(shared, proposal).status_code == 404
    assert len(shared.sql("TABLE saved_answers")) == 1


def test_a_model_answers_afresh_as_the_team_and_a_follow_up_gives_no_wording(shared, server, fake_llm):
    bible = shared.using(llm_model="fake-llm", openai_base_url=server.url, llm_send_restricted=True)
    fake_llm.step = answering("The Falcon budget is $100 a month. «$100»")
    for who in ("dan", "eve", "fay"):
        assert bible.ask(BUDGET, who, follows=shared.ask(HERON, who, path="heron.md")["id"])["mode"] == "model"
    assert listed(bible) == []
    bible.ask(PARAPHRASES[2], "gil")
    (proposal,) = listed(bible)
    assert (proposal["question"], proposal["people"]) == ("What's the falcon budget", 4)
    server.requests.clear()
    accept(bible, proposal, question="What is the Falcon budget before the merger closes?").raise_for_status()
    assert server.requests and "3 March" not in str([request.body for request in server.requests])
    entry = bible.sql("SELECT about FROM audit_contents WHERE about ? 'to' ORDER BY audit_id DESC")[0]["about"]
    assert (entry["actor"], entry["to"]) == ("olga@example.com", "team")


def test_proposals_follow_members_reviews_and_hiding_without_a_build(own, tmp_path):
    pay = write(tmp_path / "pay", {"payday.md": "# Payday\n\nSalaries are paid on the 25th of each month."})
    own.build(
        write(tmp_path / "misc", {"desks.md": "# Desks\n\nDesks are booked weekly."}), team="finance", readers=["ada"]
    )
    own.build(pay, team="finance", readers=[*ASKERS, "olga", "root"])
    ask_all(own, "When are salaries paid?")
    assert listed(own, "root") == []  # an admin, but no member
    with own.store.pool.connection() as db:
        teams.set_owner(db, "test", "finance", "eve@example.com")
        assert listed(own, "eve") == []  # the owner, but no reader
        teams.set_owner(db, "test", "finance", "olga@example.com")
        teams.set_members(db, "test", "finance", teams.principals("ada@example.com,new@example.com", False))
        assert listed(own) == []
        teams.set_members(db, "test", "finance", teams.principals("ada@example.com", False))
    assert accept(own, *listed(own)).json()["team"] == "finance"

    ask_all(own, BUDGET)
    (heron, *_) = ask_all(own, HERON)
    decide(own, "reject", "$100")
    assert counts(own) == {HERON: 3}
    own.admin("PUT", f"/hidden/{heron['citations'][0]['source']['id']}").raise_for_status()
    assert listed(own) == []


def test_a_dismissal_outlasts_the_questions_and_an_edit(own, tmp_path):
    ask_all(own, BUDGET)
    Tasks(own.store, SILENT).embed()
    assert own.sql("SELECT count(vector) FROM answered_questions") == [{"count": 3}]
    assert dismiss(own, listed(own)[0]).status_code == 204
    own.sql("UPDATE answered_questions SET at = at - interval '31 days'")
    own.build(write(tmp_path / "docs", {"falcon.md": FILES["falcon.md"].replace("$100", "$120")}))
    assert own.sql("TABLE answered_questions") == []
    ask_all(own, PARAPHRASES[1])
    ask_all(own, HERON)
    assert counts(own) == {HERON: 3}
    assert integrity.verify(own.store).damage == []
    own.sql("UPDATE proposal_decisions SET id = 'forged'")
    assert "proposal forged" in str(integrity.verify(own.store).damage)


@pytest.mark.long
def test_a_backup_holds_questions_and_dismissals(own, install, tmp_path):
    ask_all(own, BUDGET)
    dismiss(own, *listed(own)).raise_for_status()
    ask_all(own, HERON)
    own.shell(f"backup {tmp_path / 'backup.zip'}")
    assert counts(restored_copy(install, archive=tmp_path / "backup.zip")) == {HERON: 3}


def test_two_addresses_of_one_person_count_once(shared):
    ask_all(shared, BUDGET, askers=["ada", "bo", "bob"])
    assert counts(shared) == {BUDGET: 3}
    same = "SELECT person_id FROM emails WHERE address = 'bo@example.com'"
    shared.sql(f"UPDATE emails SET person_id = ({same}) WHERE address = 'bob@example.com'")
    assert listed(shared) == []


def test_retention_and_erasure_reach_questions_and_dismissals(own):
    ask_all(own, BUDGET, askers=[*ASKERS, "dan"])
    erase(own, finish=False, author="dan@example.com")
    assert counts(own) == {BUDGET: 3}
    own.sql("UPDATE answered_questions SET at = at - interval '3 days'")
    assert listed(own.using(audit_text_days=2)) == []

    ask_all(own, "What is the Heron budget, zqword?")
    for proposal in listed(own):
        dismiss(own, proposal).raise_for_status()
    assert "zqword" not in str(own.sql("TABLE proposal_decisions") + own.sql("TABLE answered_questions"))
    erase(own, mentions=["Zqword"])
    assert traces(own) == set() and len(own.sql("TABLE proposal_decisions")) == 1
    with own.store.pool.connection() as db:
        audit_texts.expire(db, 0)
    assert own.sql("TABLE answered_questions") == []
    erase(own, finish=False, items=[own.ask(BUDGET)["citations"][0]["source"]["id"]])
    assert own.sql("TABLE proposal_decisions") == own.sql("TABLE answered_questions") == []
