import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from anyio.to_thread import current_default_thread_limiter

from inference.llm.tokens import estimate
from tests.fakes.llm.fake_llm import (
    answering,
    approve_all,
    calling,
    claim,
    entries,
    in_turn,
    repairs,
    subject,
    verdicts,
)
from tests.fakes.llm.llm_server import Raw, content, error, refusal, truncated
from tests.fakes.slack.chats import chat
from tests.support.installation import write
from tests.support.reviewer import queue

DOCS = {
    "osprey.md": "# Osprey\n\nOsprey stores invoices for 7 years.\n\nOsprey depends on Kestrel.\n",
    "kestrel.md": "# Kestrel\n\nKestrel stores messages for 14 days.\n\nKestrel is maintained by Ada Park.\n",
}
QUESTION = "How long does Osprey store invoices?"
FIXED = "Osprey keeps invoices for 7 years."


@pytest.fixture
def built(llm_bible, tmp_path):
    llm_bible.build(write(tmp_path / "docs", DOCS))
    return llm_bible


def saying(*sentences):
    """Each sentence is its text, and then words of the evidence that it cites."""
    return answering(" ".join(f"{text} {''.join(f'«{words}»' for words in cited)}" for text, *cited in sentences))


def kinds(answer):
    return [notice["kind"] for notice in answer["notices"]]


def prompts(server):
    return [request.user for request in server.requests if request.shape == "Step"]


def test_a_look_up_costs_one_call_and_one_check_and_no_reply_is_replayed(built, fake_llm, server):
    for wording in ("Osprey keeps invoices for 7 years.", "Invoices stay in Osprey for 7 years."):
        server.requests.clear()
        fake_llm.step = saying((wording, "7 years"))
        assert built.ask(QUESTION)["answer"] == f"{wording} [1]"
        assert [request.shape for request in server.requests] == ["Step", "Judgement"]


def test_it_calls_tools_and_keeps_its_evidence_across_steps(built, fake_llm, server):
    fake_llm.step = in_turn(
        calling(open={"handle": "nowhere.md"}) | {"plan": "Find the owner next."},
        calling(search={"queries": ["Kestrel maintainer"]}),
        saying(("Osprey depends on Kestrel, which Ada Park maintains.", "depends", "maintained")),
    )
    answer = built.ask("Who maintains what Osprey depends on?")
    assert answer["answer"] == "Osprey depends on Kestrel, which Ada Park maintains. [1][2]"
    assert [citation["source"]["path"] for citation in answer["citations"]] == ["osprey.md", "kestrel.md"]
    assert {"osprey", "kestrel"} <= {page["slug"] for page in answer["pages"]}
    _, second, third = prompts(server)
    assert "Find the owner next." in second and "That failed" in second
    assert third.startswith(second.rpartition("\n\n")[0])


@pytest.mark.parametrize(("context", "steps"), [(8000, 5), (128_000, 9)])
def test_a_model_that_never_stops_researching_stays_within_its_context(
    bible, fake_llm, server, tmp_path, context, steps
):
    manuals = {
        f"manual{m}.md": "".join(f"## Part {n}\n\nValve {m}-{n} is checked every {n} days.\n\n" for n in range(150))
        for m in range(3)
    }
    bible.build(write(tmp_path / "docs", DOCS | manuals))
    fake_llm.step = in_turn(*(calling(open={"handle": name}) | {"keep": [1]} for name in manuals))
    answer = bible.using(llm_model="fake-llm", openai_base_url=server.url, llm_context=context).ask(QUESTION)
    assert (answer["mode"], kinds(answer)) == ("extractive", ["model_failed"])
    assert steps <= len(prompts(server)) <= 12 and "Steps left after this one: 0" in prompts(server)[-1]
    assert all("7 years" in prompt for prompt in prompts(server))
    assert max(estimate(request.system + request.user) for request in server.requests) < 0.75 * context


def test_the_model_is_told_to_finish_before_the_cap_on_tokens(built, fake_llm, server):
    finish = saying(("Osprey keeps invoices for 7 years.", "7 years"))
    research = calling(search={"queries": ["invoices"]})
    fake_llm.step = lambda prompt: finish(prompt) if "Do not research" in prompt else research
    assert built.using(question_tokens=8000).ask(QUESTION)["mode"] == "model"
    assert 1 < len(prompts(server)) < 6


def test_when_nothing_is_found_it_says_where_it_looked_and_who_may_know(llm_bible, fake_llm, tmp_path):
    thread = ("2026-03-01", "bo: Osprey gets a new logo soon.")
    llm_bible.build(write(tmp_path / "docs", DOCS), chat(tmp_path / "chat", thread))
    searches = calling(search={"queries": ["Osprey logo", "Osprey is bankrupt"]})
    fake_llm.step = in_turn(
        searches, {"action": "not_found", "people": ["Zed Quill", "None", "Ada Pa", "7 years", "Ada Park"]}
    )
    answer = llm_bible.ask("What colour is Osprey?")
    assert (answer["answered"], answer["mode"], answer["citations"], kinds(answer)) == (False, "model", [], [])
    assert (answer["searched"], answer["people_to_ask"]) == (["What colour is Osprey?", "Osprey logo"], ["Ada Park"])
    assert len(answer["closest"]) == 3 and "Osprey" in answer["closest"][0]["text"]
    assert llm_bible.using(llm_model=None).ask("What did the new logo cost in euros?")["people_to_ask"] == ["Bo Lind"]


def test_a_failed_sentence_is_repaired_or_else_quoted(built, fake_llm):
    fake_llm.judgement = lambda prompt: verdicts(prompt, lambda text: "unsupported" if "badly" in text else "supported")
    fake_llm.repairs = lambda prompt: repairs(prompt, lambda text: FIXED if "9 years" in text else None)
    fake_llm.step = saying(
        ("Osprey keeps invoices for 9 years.", "7 years"),
        ("Osprey needs Kestrel badly.", "depends"),
        ("Kestrel is described at https://example.com/x.", "14 days"),
    )
    answer = built.ask(QUESTION)
    assert answer["answer"].partition("\n")[0] == (
        f"{FIXED} [1] “Osprey depends on Kestrel.” [2] “Kestrel stores messages for 14 days.” [3]"
    )
    assert kinds(answer) == ["incomplete"]


@pytest.mark.parametrize(
    "invented",
    [
        "Osprey keeps invoices for 9 years. «7 years»",
        "The company was quietly sold to Zorblax. «7 years»",
        "Zorblax keeps receipts. [0][999]",
        "## Zorblax owns everything\n\nZorblax keeps receipts.",
        "Osprey keeps invoices for 9 years. «7 years»{= 7 + 2 * 4711}",
        "{include 900-999}",
        "| Zorblax | rules |\n| --- | --- |\n| all | things «7 years» |",
    ],
)
def test_a_model_that_invents_and_approves_of_itself_gets_nothing_published(built, fake_llm, invented):
    fake_llm.step, fake_llm.judgement = answering(invented), approve_all
    answer = built.ask(QUESTION)
    assert answer["answer"].startswith("Osprey stores invoices for 7 years.") and "Zorblax" not in str(answer)
    assert (answer["mode"], kinds(answer)) == ("extractive", ["model_failed"])


def test_a_failing_model_gives_way_to_quotes_and_its_server_is_not_named(built, fake_llm, server):
    working, down, unusable = fake_llm.step, "is not available", "gave no answer"
    failures = [
        (Raw("", 0), down),
        (error(429, "insufficient_quota"), down),
        (error(401, "invalid_api_key"), down),
        (truncated(), unusable),
        (refusal(), unusable),
        (content("Seven years, I think."), unusable),
        ({"action": "research"}, unusable),
        ({"action": "answer"}, unusable),
        (None, down),  # the judge alone
    ]
    fake_llm.judgement = lambda _: error(503)
    for failure, cause in failures:
        fake_llm.step = lambda prompt, failure=failure: failure or working(prompt)
        answer = built.ask(QUESTION)
        assert answer["answer"].startswith("Osprey stores invoices for 7 years. [1]"), failure
        assert (answer["mode"], kinds(answer)) == ("extractive", ["model_failed"]), failure
        assert cause in answer["answer"], failure
        assert "127.0.0.1" not in str(answer) and "fake-llm" not in str(answer)


def test_a_comparison_is_a_table_whose_cells_fail_one_by_one(built, fake_llm):
    fake_llm.step = answering(
        "| System | Retention | Owner |\n| --- | --- | --- |\n"
        "| Osprey | 7 years \\| invoices «7 years» | |\n"
        "| Kestrel | 15 days «14 days» | Ada Park «maintained» |"
    )
    answer = built.ask("Compare Osprey and Kestrel.")
    assert answer["answer"].split("\n\n")[0].splitlines() == [
        "| System | Retention | Owner |",
        "| --- | --- | --- |",
        r"| Osprey | 7 years \| invoices [1] | – |",
        "| Kestrel | “Kestrel stores messages for 14 days.” [2] | Ada Park [3] |",
    ]
    assert kinds(answer) == ["incomplete"]
    saved = built.client.post("/v1/teams/company/pages", headers=built.headers("eve"), json={"answer": answer["id"]})
    page = built.get(f"/v1/teams/company/pages/{saved.json()['slug']}").json()["markdown"]
    assert "| --- |\n| Osprey | 7 years \\| invoices[^1] | – |\n| Kestrel |" in page


def test_code_adds_the_other_side_the_correction_and_the_age(llm_bible, fake_llm, server, tmp_path):
    policy = "---\ndate: 2020-01-01\n---\n# Meal policy\n\nThe daily meal allowance is $55.\n"
    threads = [
        ("2020-02-01", "bo: The daily meal allowance is $80."),
        ("2020-03-01", "ada: Falcon keeps audit logs for 30 days."),
        ("2020-04-01", "ada: Correction: Falcon keeps audit logs for 60 days."),
    ]
    fake_llm.readings["$80"] = {"subjects": [subject("Meals")], "claims": [claim(threads[0][1][4:], about=["Meals"])]}
    llm_bible.build(write(tmp_path / "docs", {"meals.md": policy}), chat(tmp_path / "chat", *threads))
    for n, cited in enumerate([["$80"], ["$80", "$55"]]):
        fake_llm.step = saying(("The meal allowance is $80.", *cited))
        answer = llm_bible.ask("What is the daily meal allowance?" + "?" * n)
        assert re.match(
            r"The meal allowance is \$80\. \(Bo Lind in #general, 2020-02-01\) \[1\]\S*\s+Another source disagrees: "
            r"The daily meal allowance is \$55.* \(Meal policy, 2020-01-01; ranks higher\) \[2\]\n",
            answer["answer"],
        )
        assert kinds(answer) == ["disputed", "old_evidence"] and "is from 2020-02-01" in answer["answer"]
    fake_llm.step = saying(("Meals get $55.", "$55"), ("Meals get $80.", "$80"))
    assert llm_bible.ask("How large is the meal allowance?")["answer"].startswith(
        "Meals get $55. (Meal policy, 2020-01-01; ranks higher) [1] "
        "Meals get $80. (Bo Lind in #general, 2020-02-01) [2]\n"
    )

    question = "How long does Falcon keep audit logs?"
    for n, cited in enumerate([["30 days"], ["30 days", "60 days"]]):
        fake_llm.step = saying(("Falcon keeps logs for 30 days.", *cited))
        answer = llm_bible.ask(question + "?" * n)
        assert re.match(r".*60 days.*2020-04-01\) \[1\]\s+.*30 days.*2020-03-01; since corrected\)", answer["answer"])
        assert kinds(answer) == ["old_evidence"]
    assert {"30" in text for text in entries(prompts(server)[-1]).values() if "(superseded)" in text} == {True}
    fake_llm.step = saying(("Falcon keeps logs for 60 days.", "30 days", "60 days"))
    assert llm_bible.ask(question + "!")["answer"].startswith("Falcon keeps logs for 60 days. [1][2]\n")

    quoting = llm_bible.using(llm_model=None)
    answer = quoting.ask(question)
    assert re.search(r"30 days[^\[]*since corrected", answer["answer"]) and "disputed" not in kinds(answer)
    assert "60 days" in answer["answer"]
    answer = quoting.ask("What is the daily meal allowance?")
    assert all(words in answer["answer"] for words in ("$55", "2020-01-01", "$80", "2020-02-01"))
    assert "disputed" in kinds(answer)

    # No stored link joins two teams' sources, so there the answering model decides.
    ops = {"logs.md": "---\ndate: 2020-05-01\n---\n# Logs\n\nFalcon keeps audit logs for 90 days.\n"}
    llm_bible.build(write(tmp_path / "ops", ops), team="ops", everyone=True)
    for is_disputed in (True, False):
        fake_llm.step = answering("Falcon keeps logs for 90 days. «90 days» It was 60. «60 days»", disputed=is_disputed)
        assert ("disputed" in kinds(llm_bible.ask(question))) == is_disputed
    rivals = {card["text"]: [rival["quote"] for rival in card["rivals"]] for card in queue(llm_bible)}
    assert rivals["Falcon keeps audit logs for 60 days, it is said."] == ["Falcon keeps audit logs for 90 days."]
    assert rivals["The daily meal allowance is $80."] == ["The daily meal allowance is $55."]


def test_only_what_may_leave_is_sent(llm_bible, fake_llm, server, tmp_path):
    bible = llm_bible.using(embedding_model="vectors")
    restricted = {"zqname.md": "# Zqtitle\n\nOsprey stores invoices for 9 years.\n\nOsprey is sold to Zqbuyer."}
    bible.build(write(tmp_path / "docs", DOCS))
    bible.build(write(tmp_path / "closed", restricted), readers=["ada"])
    never = {"zxname.md": "# Zxtitle\n\nThe Osprey vault key is held by Zxkeeper."}
    bible.build(write(tmp_path / "never", never), never_send=True)

    def pry(prompt):
        if "You called" in prompt:
            return {"action": "not_found"}
        return calling(
            read_page={"title": "Osprey"},
            search={"queries": ["Osprey sold", "vault key"]},
            find={"strings": ["Osprey"]},
            changes={"since": "2000-01-01"},
        )

    def sent_by(installation):
        server.requests.clear()
        fake_llm.step = pry
        answers = [installation.ask("Who is Osprey sold to?", "ada")]
        answers += [installation.ask("Who holds the Osprey vault key?", "ada", follows=answers[0]["id"])]
        answers += [installation.ask("Who maintains Kestrel?", "ada", follows=answers[1]["id"])]
        assert {"Step", None} <= {request.shape for request in server.requests}
        return answers, str([request.body for request in server.requests]).lower()

    (sold, key, _), sent = sent_by(bible)
    assert "zq" not in sent and "zx" not in sent and "9 years" not in sent
    assert "Zqbuyer" in sold["answer"] and "Zxkeeper" in key["answer"]
    assert kinds(sold) == kinds(key) == ["not_sent"]
    del fake_llm.step
    answer = bible.ask(QUESTION, "ada")
    assert "7 years" in answer["answer"] and "9 years" in answer["answer"] and "not_sent" in kinds(answer)

    sending = bible.using(llm_send_restricted=True)
    sending.build()
    _, sent = sent_by(sending)
    assert "zqbuyer" in sent and "zx" not in sent


def test_a_source_that_closes_while_the_model_works_is_not_cited(built, fake_llm):
    working = fake_llm.step
    fake_llm.step = lambda prompt: built.sql("DELETE FROM grants") or working(prompt)
    answer = built.ask(QUESTION)
    assert (answer["answered"], answer["citations"], kinds(answer)) == (False, [], ["incomplete"])


def test_questions_that_wait_for_the_model_hold_no_connection_and_no_shared_thread(built, fake_llm):
    askers, working = 14, fake_llm.step
    waiting, released = threading.Barrier(askers + 1, timeout=60), threading.Event()

    def step(prompt):
        waiting.wait()
        released.wait(60)
        return working(prompt)

    async def few_threads():
        current_default_thread_limiter().total_tokens = 4

    fake_llm.step = step
    built.headers("eve")
    with built.client as client, ThreadPoolExecutor(askers) as pool:
        client.portal.call(few_threads)
        asked = [pool.submit(built.ask, QUESTION) for _ in range(askers)]
        try:
            waiting.wait()
            assert built.search("invoices") and not any(future.done() for future in asked)
        finally:
            released.set()
        assert {future.result()["mode"] for future in asked} == {"model"}
