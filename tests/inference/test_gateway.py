"""What a gateway stores, how long it waits, and the caps on questions."""

import hashlib
import json
import threading

import pytest
from pydantic import BaseModel

from inference.llm.gateway import Gateway
from inference.llm.prompts import Entry, Prompt
from inference.llm.tokens import estimate
from schema.errors import ModelUnavailableError, ReplyError, TokenCapError, TooLongError
from tests.fakes.llm.llm_server import error, refusal
from tests.support.erasure import erase
from tests.support.installation import write

ADA, BO = "ada@example.com", "bo@example.com"
LONG = "word " * 1000
DESKS = {"desks.md": "# Desks\n\nDesks cost $40 to replace."}


class Note(BaseModel):
    text: str


class Ruling(BaseModel):
    n: int
    verdict: str


class Rulings(BaseModel):
    verdicts: list[Ruling]


NOTE = Prompt(step="answer", system="Reply.", shape=Note)
JUDGE = Prompt(step="judge", system="Judge.", shape=Rulings, for_judge=True)


def approve(request):
    if request.shape == "Note":
        return {"text": "Yes."}
    return {"verdicts": [{"n": n, "verdict": "yes"} for n in range(1, len(request.user.splitlines()) + 1)]}


def verdicts(gateway, entries):
    return [reply["verdict"] for reply in gateway.ask_each(JUDGE, entries)]


def question(bible, asker=None):
    return Gateway(bible.store, compiling=False, asker=asker)


def test_nothing_of_one_question_is_held_against_the_next(llm_bible, server):
    entries = [Entry(text="Desks are oak.", parsed_texts=frozenset())]
    server.respond = lambda _: refusal()
    for _ in range(4):
        with pytest.raises(ReplyError):
            verdicts(question(llm_bible), entries)
    server.respond = lambda request: (
        {"text": "No."} if request.shape == "Note" else {"verdicts": [{"n": 1, "verdict": "no"}]}
    )
    assert (verdicts(question(llm_bible), entries), question(llm_bible).ask(NOTE, "Oak?").text) == (["no"], "No.")
    assert llm_bible.sql("TABLE replies") == llm_bible.sql("TABLE failed_prompts") == []

    verdicts(Gateway(llm_bible.store, compiling=True), entries)
    server.respond = approve
    assert verdicts(question(llm_bible), entries) == ["yes"]
    assert question(llm_bible).ask(NOTE, "Oak?").text == "Yes."


def test_a_question_stops_at_its_cap_but_may_still_make_a_short_call(llm_bible, server):
    server.respond = approve
    gateway = question(llm_bible.using(question_tokens=2500), ADA)
    gateway.ask(NOTE, LONG)
    gateway.ask(NOTE, LONG)
    with pytest.raises(TokenCapError, match="This question"):
        gateway.ask(NOTE, LONG)
    gateway.ask(NOTE, "Short.")
    spent = llm_bible.status().model.today
    assert (gateway.calls, len(server.requests), gateway.tokens_used) == (3, 3, spent.sent + spent.received)
    assert gateway.tokens_left == 2500 - gateway.tokens_used


def test_a_persons_day_is_capped_across_questions_and_then_forgotten(llm_bible, server):
    server.respond = approve
    capped = llm_bible.using(person_daily_tokens=1500)
    first = question(capped, ADA)
    first.ask(NOTE, LONG)
    assert question(capped, ADA).tokens_left == 1500 - first.tokens_used
    with pytest.raises(TokenCapError, match="midnight UTC"):
        question(capped, ADA).ask(NOTE, LONG)
    question(capped, BO).ask(NOTE, LONG)

    capped.sql("UPDATE person_tokens SET day = day - 1")
    question(capped, ADA).ask(NOTE, LONG)
    assert capped.sql("SELECT person, tokens FROM person_tokens") == [{"person": ADA, "tokens": first.tokens_used}]
    capped.sql("UPDATE person_tokens SET day = day - 1")
    capped.build()
    assert capped.sql("TABLE person_tokens") == []


def test_erasing_a_person_erases_their_total(llm_bible, server, tmp_path):
    quoting = llm_bible.using(llm_model=None)
    quoting.build(write(tmp_path, DESKS))
    quoting.ask("What do desks cost?", "ada")
    server.respond = approve
    for person in (ADA, BO):
        question(llm_bible, person).ask(NOTE, "Oak?")
    erase(quoting, author=ADA)
    assert llm_bible.sql("SELECT person FROM person_tokens") == [{"person": BO}]


def test_later_questions_and_judge_batches_follow_a_context_that_the_server_showed(llm_bible, server):
    server.respond, server.context = approve, 2000
    small = llm_bible.using(llm_model="small")
    with pytest.raises(TooLongError):
        question(small).ask(NOTE, LONG * 30)
    gateway = question(small)
    server.requests.clear()
    entries = [Entry(text=f"{n} " + "word " * 200, parsed_texts=frozenset()) for n in range(20)]
    assert verdicts(gateway, entries) == ["yes"] * 20
    assert max(estimate(request.user) for request in server.requests) <= gateway.prompt_tokens < 2000


def test_a_cut_prompts_reply_is_not_stored(llm_bible, server):
    server.respond, server.halves_over = approve, 4096
    with pytest.raises(TooLongError):
        Gateway(llm_bible.using(llm_model="cutting").store, compiling=True).ask(NOTE, LONG * 5)
    assert llm_bible.sql("TABLE replies") == []


def test_tuning_changes_neither_cache_keys_nor_fingerprints(llm_bible, server):
    server.respond = approve
    tuned = llm_bible.using(llm_context=8000, llm_max_output=500, llm_temperature=1, llm_reasoning_effort="low")
    gateways = [Gateway(bible.store, compiling=True) for bible in (llm_bible, tuned)]
    for gateway in gateways:
        gateway.ask(NOTE, "Oak?")
    released_key = hashlib.sha256(json.dumps(["fake-llm", "Reply.", "Oak?"]).encode()).digest()
    assert (llm_bible.sql("SELECT digest FROM replies"), len(server.requests)) == ([{"digest": released_key}], 1)
    assert gateways[0].fingerprint(NOTE, JUDGE) == gateways[1].fingerprint(NOTE, JUDGE)


def test_a_build_waits_out_a_minutes_rate_limit_and_an_asker_gets_quotes(llm_bible, server, tmp_path, monkeypatch):
    waits, respond = [], server.respond
    monkeypatch.setattr("inference.llm.client.sleep", waits.append)
    server.respond = lambda request: error(429) if sum(waits) < 60 else respond(request)
    llm_bible.build(write(tmp_path, DESKS))
    assert (llm_bible.status().model.pending, sum(waits) >= 60) == (0, True)

    waits.clear()
    server.respond = lambda _: error(429)
    answer = llm_bible.ask("What do desks cost to replace?")
    assert answer["mode"] == "extractive" and "$40" in answer["answer"]
    assert 0 < sum(waits) < llm_bible.settings.answer_timeout


def test_an_interrupted_build_does_not_wait_out_a_rate_limit(llm_bible, server, monkeypatch):
    gateway, waiting = Gateway(llm_bible.store, compiling=True), threading.Event()
    monkeypatch.setattr("inference.llm.client.sleep", lambda _: (waiting.set(), gateway._interrupted.wait(30)))
    server.respond = lambda _: error(429)

    def items():
        yield "Oak?"
        waiting.wait(30)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(gateway.each(lambda user: gateway.ask(NOTE, user), items()))
    assert len(server.requests) == 1 and isinstance(gateway.halted, ModelUnavailableError)
