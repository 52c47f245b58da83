import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from anyio.to_thread import current_default_thread_limiter

from answers.agent import research
from inference.llm.tokens import estimate
from tests.fakes.llm.fake_llm import claim, entries, subject, verdicts
from tests.fakes.llm.llm_server import Raw, content, error, refusal, truncated
from tests.fakes.slack.chats import chat
from tests.support.installation import write

DOCS = {
    "osprey.md": "# Osprey\n\nOsprey stores invoices for 7 years.\n\nOsprey depends on Kestrel.\n",
    "kestrel.md": "# Kestrel\n\nKestrel stores messages for 14 days.\n\nKestrel is maintained by Ada Park.\n",
}
QUESTION = "How long does Osprey store invoices?"


@pytest.fixture
def built(llm_bible, tmp_path):
    llm_bible.build(write(tmp_path / "docs", DOCS))
    return llm_bible


def said(prompt, text, *about):
    """A sentence that cites the first evidence with each of these texts."""
    return {"text": text, "evidence": [next(n for n, e in entries(prompt).items() if words in e) for words in about]}


def saying(*sentences):
    return lambda prompt: {"action": "answer", "sentences": [said(prompt, *sentence) for sentence in sentences]}


def kinds(answer):
    return [notice["kind"] for notice in answer["notices"]]


def prompts(server):
    return [request.user for request in server.requests if request.shape == "Step"]


def test_it_reads_a_page_follows_its_link_and_searches_within_bounds(
    llm_bible, fake_llm, server, tmp_path, monkeypatch
):
    monkeypatch.setattr(research, "EVIDENCE_TOKENS", 300)
    long = "".join(f"## Part {n} {'of the gannet manual ' * 6}\n\nValve {n} is blue.\n\n" for n in range(9))
    llm_bible.build(write(tmp_path / "docs", DOCS | {"gannet.md": f"# Gannet\n\n{long}"}))
    steps = iter(
        [
            lambda _: {"action": "look", "read": ["Osprey [topic]", "No such page"]},
            lambda p: {"action": "look", "read": ["Kestrel"], "keep": [*said(p, "", "depends")["evidence"], 0, 999]},
            saying(("Osprey depends on Kestrel, which Ada Park maintains. [7]", "depends", "maintained")),
        ]
    )
    fake_llm.step = lambda prompt: next(steps)(prompt)
    answer = llm_bible.ask("Who maintains what Osprey depends on?")
    assert (answer["answer"], answer["mode"]) == (
        "Osprey depends on Kestrel, which Ada Park maintains. [1][2]",
        "model",
    )
    assert [citation["source"]["path"] for citation in answer["citations"]] == ["osprey.md", "kestrel.md"]
    assert {"osprey", "kestrel"} <= {page["slug"] for page in answer["pages"]}
    _, second, third = prompts(server)
    assert re.search("(?m)^Pages: .*Kestrel", second) and "maintained" not in second
    assert "14 days" in third and "7 years" not in third

    server.requests.clear()
    fake_llm.step = lambda _: {"action": "look", "read": ["Gannet"], "search": ["messages kept"], "keep": [1, 2]}
    answer = llm_bible.ask(QUESTION)
    assert (answer["mode"], kinds(answer)) == ("extractive", ["model_failed"])
    assert len(prompts(server)) == research.STEPS and "Steps left after this one: 0" in prompts(server)[-1]
    assert "Kestrel stores messages for 14 days.\n" in prompts(server)[1] + "\n"
    assert research.EVIDENCE_TOKENS / 2 < max(map(estimate, prompts(server))) < research.EVIDENCE_TOKENS + 50

    fake_llm.step = lambda _: {"action": "decline"}
    answer = llm_bible.ask("What colour is Osprey?")
    assert (answer["answered"], answer["mode"], answer["citations"], kinds(answer)) == (False, "model", [], [])


def test_nothing_that_fails_the_checker_reaches_an_answer(built, fake_llm):
    fake_llm.judgement = lambda prompt: verdicts(prompt, lambda text: "unsupported" if "badly" in text else "supported")
    true = "Osprey keeps invoices for 7 years."
    lies = [
        ("Osprey keeps invoices for 9 years.", "7 years"),
        ("Osprey keeps invoices for 14 days.", "7 years"),
        ("Osprey keeps invoices for Zorblax.", "7 years"),
        ("Osprey does not store invoices for 7 years.", "7 years"),
        ("Osprey keeps invoices at https://example.com/x.", "7 years"),
        ("Osprey keeps invoices badly.", "7 years"),
        ("Osprey keeps receipts.",),
    ]

    def step(prompt):
        reply = saying((true + " [[4]4]", "7 years"), *lies)(prompt)
        return reply | {"sentences": [*reply["sentences"], {"text": "Osprey keeps bills.", "evidence": [0, -1, 99]}]}

    fake_llm.step = step
    answer = built.ask(QUESTION)
    assert (answer["answer"].partition("\n")[0], kinds(answer)) == (f"{true} [1]", ["incomplete"])
    assert [citation["quote"] for citation in answer["citations"]] == ["Osprey stores invoices for 7 years."]

    fake_llm.step = saying(lies[0], ("Osprey needs Kestrel.", "depends"))
    answer = built.ask(QUESTION + " Tell me.")
    assert answer["answer"].startswith("Osprey stores invoices for 7 years. [1]") and "needs" not in answer["answer"]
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
        ({"action": "gather"}, unusable),
        ({"action": "answer"}, unusable),
        (None, down),  # the judge alone
    ]
    fake_llm.judgement = lambda _: error(503)
    for n, (failure, cause) in enumerate(failures):
        fake_llm.step = lambda prompt, failure=failure: failure or working(prompt)
        # Replies are stored, so each question must differ.
        answer = built.ask(QUESTION + "?" * n)
        assert answer["answer"].startswith("Osprey stores invoices for 7 years. [1]"), failure
        assert (answer["mode"], kinds(answer)) == ("extractive", ["model_failed"]), failure
        assert cause in answer["answer"], failure
        assert "127.0.0.1" not in str(answer) and "fake-llm" not in str(answer)


def test_a_comparison_is_a_table_of_checked_cells(built, fake_llm):
    def step(prompt):
        def row(label, *cells):
            return {"label": label, "cells": [said(prompt, *cell) for cell in cells]}

        rows = [
            row("Osprey [3]", ("7 years | invoices", "7 years"), ("",), ("$5", "7 years")),
            row("Kestrel", ("14 days", "14 days"), ("Ada Park", "maintained"), ("$6", "14 days"), ("extra", "14 days")),
            row("Zorblax", ("14 days", "14 days")),
        ]
        return {"action": "answer", "table": {"columns": ["Retention", "Owner", "Price"], "rows": rows}}

    fake_llm.step = step
    answer = built.ask("Compare Osprey and Kestrel.")
    assert answer["answer"].split("\n\n")[0].splitlines() == [
        "|  | Retention | Owner |",
        "| --- | --- | --- |",
        r"| Osprey | 7 years \| invoices [1] | – |",
        "| Kestrel | 14 days [2] | Ada Park [3] |",
    ]
    assert kinds(answer) == ["incomplete"]
    saved = built.client.post("/v1/teams/company/pages", headers=built.headers("eve"), json={"answer": answer["id"]})
    page = built.get(f"/v1/teams/company/pages/{saved.json()['slug']}").json()["markdown"]
    assert "| --- |\n| Osprey | 7 years \\| invoices[^1] | – |\n| Kestrel | 14 days[^2] | Ada Park[^3] |" in page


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
            r"The meal allowance is \$80\. \(Bo Lind in #general, 2020-02-01\) \[1\]\S* Another source disagrees: "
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
        assert re.match(r".*60 days.*2020-04-01\) \[1\] .*30 days.*2020-03-01; since corrected\)", answer["answer"])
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

    # No model compares two teams' sources.
    ops = {"logs.md": "---\ndate: 2020-05-01\n---\n# Logs\n\nFalcon keeps audit logs for 90 days.\n"}
    llm_bible.build(write(tmp_path / "ops", ops), team="ops", everyone=True)
    fake_llm.step = saying(("Falcon keeps logs for 60 days.", "60 days"))
    answer = llm_bible.ask(question)
    assert re.match(r".*60 days.*2020-04-01\) \[1\] .*disagrees: .*90 days. \(Logs, 2020-05-01\)", answer["answer"])
    assert "disputed" in kinds(answer)


def test_only_what_may_leave_is_sent_and_replies_list_their_revisions(llm_bible, fake_llm, server, tmp_path):
    bible = llm_bible.using(embedding_model="vectors")
    restricted = {"zqname.md": "# Zqtitle\n\nOsprey stores invoices for 9 years.\n\nOsprey is sold to Zqbuyer."}
    bible.build(write(tmp_path / "docs", DOCS))
    bible.build(write(tmp_path / "closed", restricted), readers=["ada"])
    never = {"zxname.md": "# Zxtitle\n\nThe Osprey vault key is held by Zxkeeper."}
    bible.build(write(tmp_path / "never", never), never_send=True)

    def pry(prompt):
        if "Steps left after this one: 3" in prompt:
            return {"action": "look", "read": ["Osprey", "Team overview"], "search": ["Osprey sold", "vault key"]}
        return {"action": "gather", "gather": {"what": "things", "phrases": ["Osprey"]}}

    def sent_by(installation):
        server.requests.clear()
        fake_llm.step, fake_llm.collection = pry, lambda _: {"items": []}
        answers = [installation.ask("Who is Osprey sold to?", "ada")]
        answers += [installation.ask("Who holds the Osprey vault key?", "ada", follows=answers[0]["id"])]
        answers += [installation.ask("Who maintains Kestrel?", "ada", follows=answers[1]["id"])]
        assert {"Step", "Collection", None} <= {request.shape for request in server.requests}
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

    del fake_llm.step
    sending.sql("DELETE FROM replies")
    assert sending.ask("Who maintains Kestrel?")["mode"] == "model"
    traced = sending.sql(
        "SELECT step, array_agg(DISTINCT about->>'path') AS paths FROM replies LEFT JOIN reply_revisions USING (digest)"
        " LEFT JOIN revision_contents USING (revision_id) GROUP BY step ORDER BY step"
    )
    assert traced == [{"step": step, "paths": ["kestrel.md", "osprey.md"]} for step in ("answer", "judge")]
    server.requests.clear()
    assert sending.ask("Who maintains Kestrel?")["mode"] == "model"
    assert not any(request.shape for request in server.requests)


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
