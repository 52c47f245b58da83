import json
import threading

import httpx2
import psycopg
import pytest
import uvicorn

from cli.commands import ask
from cli.commands.save import save as save_command
from cli.service.startup import address, listen
from tests.fakes.llm.fake_llm import answering, calling, entries, in_turn
from tests.support.installation import write

OSPREY = "# Osprey\n\nOsprey stores invoices for 7 years.\n\nOsprey is maintained by Ada Park.\n"
QUESTION = "How long does Osprey store invoices?"


@pytest.fixture
def docs(llm_bible, tmp_path):
    folder = write(tmp_path / "docs", {"osprey.md": OSPREY, "desks.md": "# Desks\n\nDesks are booked weekly.\n"})
    llm_bible.build(folder)
    return folder


def post(bible, path, who="eve", **body):
    return bible.client.post(path, headers=bible.headers(who), json=body)


def save(bible, answer, who="eve", team="company", **fields):
    return post(bible, f"/v1/teams/{team}/pages", who, answer=answer["id"], **fields)


def events(lines):
    for line in lines:
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)


def last_prompt(server):
    return [request.user for request in server.requests if request.shape == "Step"][-1]


def test_a_stream_tells_its_steps_while_the_model_works_and_its_parts_join_to_the_answer(llm_bible, docs, fake_llm):
    heard = threading.Event()

    def step(prompt):
        assert heard.wait(30), "no step arrived before the model's reply"
        return answering("Osprey stores invoices for 7 years. «7 years»\n\nAda Park maintains it. «Ada Park»")(prompt)

    fake_llm.step = step
    web = uvicorn.Server(uvicorn.Config(llm_bible.client.app, log_config=None, ws="none"))
    with listen("127.0.0.1", 0) as listener:
        url = f"{address(listener)}/v1/ask/stream"
        thread = threading.Thread(target=web.run, args=[[listener]])
        thread.start()
        try:
            request = {"json": {"question": QUESTION}, "headers": llm_bible.headers("eve")}
            with httpx2.stream("POST", url, **request, timeout=60, trust_env=False) as reply:
                stream = events(reply.iter_lines())
                assert next(stream) == ("step", {"step": "Searching"})
                heard.set()
                *rest, (last, answer) = stream
        finally:
            web.should_exit = True
            thread.join()
    assert reply.headers["content-type"].startswith("text/event-stream")
    assert [*(name for name, _ in rest), last] == ["step", "text", "text", "answer"]
    assert "".join(data["text"] for _, data in rest[1:]) == answer["answer"]
    assert answer | {"id": ""} == llm_bible.ask(QUESTION) | {"id": ""}


def test_a_bad_streaming_request_gets_its_status_and_a_late_failure_an_event(bible, monkeypatch):
    for fields, status in [({"team": "none"}, 404), ({"follows": "none"}, 404), ({"as_of": "March"}, 422)]:
        reply = post(bible, "/v1/ask/stream", question=QUESTION, **fields)
        assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    for failure, status in [(psycopg.OperationalError, 503), (ValueError, 500)]:

        def fail(*_, failure=failure):
            raise failure("an inner detail")

        monkeypatch.setattr("answers.conversations.remember", fail)
        reply = post(bible, "/v1/ask/stream", question=QUESTION)
        name, problem = [*events(reply.iter_lines())][-1]
        assert (name, problem["status"]) == ("error", status) and "inner" not in reply.text


def test_a_follow_up_is_the_askers_own_and_shows_earlier_answers_only_while_they_stand(
    llm_bible, docs, server, tmp_path
):
    first = llm_bible.ask(QUESTION)
    second = llm_bible.ask("Who maintains it?", follows=first["id"])
    assert f"Earlier question: {QUESTION}\nIts answer: Osprey stores invoices for 7 years" in last_prompt(server)
    assert "Ada Park" in "".join(list(entries(last_prompt(server)).values())[:2])
    assert "Ada Park" in llm_bible.using(llm_model=None).ask("Who maintains it?", follows=first["id"])["answer"]
    foreign, absent = (post(llm_bible, "/v1/ask", "bo", question="Why?", follows=turn) for turn in (first["id"], "x"))
    assert (foreign.status_code, foreign.text) == (404, absent.text)

    llm_bible.build(write(docs, {"osprey.md": OSPREY.replace("7 years", "8 years")}))
    third = llm_bible.ask("When are desks booked?", follows=second["id"])
    assert last_prompt(server).count("(not shown)") == 2 and "7 years" not in last_prompt(server)
    llm_bible.ask("Really?", follows=third["id"])
    assert "Its answer: Desks are booked" in last_prompt(server) and "7 years" not in last_prompt(server)

    # Eve can still read it, but it may no longer be sent.
    llm_bible.build(docs, readers=["eve"])
    llm_bible.build(write(tmp_path / "open", {"lunch.md": "# Lunch\n\nLunch is served at noon.\n"}))
    llm_bible.ask("When is lunch served?", follows=third["id"])
    assert "noon" in last_prompt(server) and "weekly" not in last_prompt(server)

    llm_bible.sql("UPDATE turns SET at = at - interval '8 days'")
    assert post(llm_bible, "/v1/ask", question="Why?", follows=third["id"]).status_code == 404


def test_a_new_topic_is_answered_on_its_own_and_a_follow_up_is_judged_in_full(llm_bible, docs, fake_llm, server):
    first = llm_bible.ask(QUESTION)
    for bible in (llm_bible, llm_bible.using(llm_model=None)):
        answer = bible.ask("Is there a booking of desks?", follows=first["id"])["answer"]
        assert "weekly" in answer and "Osprey" not in answer
    fake_llm.step = answering("Ada Park does. «Ada Park»", question="Who maintains Osprey?")
    assert llm_bible.ask("Who maintains it?", follows=first["id"])["answer"] == "Ada Park does. [1]"
    assert "Who maintains Osprey?" in server.requests[-1].user


def test_the_reply_to_a_question_back_is_understood(llm_bible, docs, fake_llm, server):
    fake_llm.step = answering("Do you mean Osprey or desks? «Osprey»«Desks»", action="clarify")
    asked = llm_bible.ask("How does it work?")
    assert (asked["answered"], asked["question_back"], asked["answer"]) == (False, True, "Do you mean Osprey or desks?")
    llm_bible.ask("desks", follows=asked["id"])
    assert "Its answer: Do you mean Osprey or desks?\nQuestion: desks" in last_prompt(server)
    for unchecked in ("Osprey is for sale. «Osprey»", "Do you mean the 40 servers of Osprey? «Osprey»"):
        fake_llm.step = answering(unchecked, action="clarify")
        assert not llm_bible.ask("How does it work?")["question_back"]


def test_the_command_line_follows_up_and_saves(llm_bible, docs, monkeypatch, capsys):
    monkeypatch.setenv("BIBLE_HOME", str(llm_bible.settings.home))
    monkeypatch.setenv("BIBLE_DATABASE_URL", llm_bible.settings.database_url)
    ask.ask(QUESTION)
    ask.ask("Who maintains it?", follows=capsys.readouterr().out.split()[-1])
    printed = capsys.readouterr().out
    assert printed.startswith("Osprey is maintained by Ada Park. [1]")
    save_command(printed.split()[-1], title="Upkeep")
    page = llm_bible.pages()[capsys.readouterr().out.split()[2].rstrip(",")]
    assert "the answer to: Who maintains it?" in page["markdown"]


def test_a_saved_answer_is_a_page_that_cites_its_sources_and_goes_with_them(llm_bible, docs, fake_llm, server):
    def step(prompt):
        (n, *_) = (n for n, text in entries(prompt).items() if "years" in text or "weekly" in text)
        return {"action": "answer", "text": f"\\# *quoth* <b>: {entries(prompt)[n]} [{n}]"}

    fake_llm.step = step
    answer = llm_bible.ask(QUESTION)
    assert save(llm_bible, answer, title="First thought").status_code == 201
    slug = save(llm_bible, answer, title="../Retention [x](y) <i>").json()["slug"]
    (page,) = (page for page in llm_bible.pages("bo").values() if page["type"] == "answer")
    assert (page["slug"], page["citations"]) == (slug, answer["citations"])
    assert "\n\\# \\*quoth\\* \\<b>: Osprey stores" in page["markdown"] and r"\[x\](y) \<i>" in page["markdown"]
    assert slug not in llm_bible.slugs()
    llm_bible.build()
    assert "osprey.md" in llm_bible.page(slug) and slug in llm_bible.files()["company/index.md"]

    server.requests.clear()
    fake_llm.step = in_turn(calling(read_page={"title": slug}, search={"queries": ["retention"]}), step)
    desks = save(llm_bible, llm_bible.ask("When are desks booked?")).json()
    assert desks["title"] == "When are desks booked" and "quoth" not in llm_bible.found("quoth retention")
    assert "You called: read_page" in last_prompt(server)
    assert "quoth" not in last_prompt(server) and "Retention [" not in last_prompt(server)

    fake_llm.step = lambda _: {"action": "not_found"}
    for refused, fields in [(llm_bible.ask("Why?"), {}), (answer, {"title": "!"})]:
        assert save(llm_bible, refused, **fields).status_code == 422
    assert save(llm_bible, answer, "bo").status_code == 404

    llm_bible.build(write(docs, {"osprey.md": OSPREY.replace("7 years", "8 years")}))
    assert llm_bible.get(f"/v1/teams/company/pages/{slug}").status_code == 404
    assert "7 years" not in str(llm_bible.files()) and "Retention" not in str(llm_bible.files())
    assert save(llm_bible, answer).status_code == 422


def test_a_saved_answer_is_hidden_from_whoever_cannot_read_all_that_its_prompts_held(llm_bible, docs, tmp_path):
    bible = llm_bible.using(llm_send_restricted=True)
    closed = write(tmp_path / "closed", {"sale.md": "# Sale\n\nOsprey is for sale.\n"})
    bible.build(closed, team="board", readers=["ada", "bo"])
    answer = bible.ask(QUESTION, "ada")
    assert [citation["source"]["path"] for citation in answer["citations"]] == ["osprey.md"]
    path = "/v1/teams/company/pages/" + save(bible, answer, "ada").json()["slug"]

    def seen():
        bible.build()
        assert "How long" not in str(bible.files()) + str(bible.pages("eve"))
        return [bible.get(path, who).status_code for who in ("ada", "bo", "eve")]

    def remove(who, path=path):
        return bible.client.delete(path, headers=bible.headers(who)).status_code

    assert seen() == [200, 200, 404] and "**Restricted.**" in bible.get(path, "bo").json()["markdown"]
    assert [remove("eve"), remove("bo"), remove("ada", "/v1/teams/company/pages/osprey")] == [404, 403, 403]
    assert [remove("ada"), remove("ada")] == [204, 404]
    save(bible, answer, "ada")
    bible.sql("UPDATE people SET role = 'admin'")
    assert [remove("eve"), remove("bo")] == [404, 204]

    save(bible, answer, "ada")
    (closed / "sale.md").unlink()
    write(closed, {"other.md": "Nothing is planned."})
    assert seen() == [200, 200, 404]
    bible.build(write(tmp_path / "notice", {"n.md": "The board meets monthly."}), team="board", everyone=True)
    bible.sql("UPDATE teams SET members = '{email:ada@example.com, email:bo@example.com}' WHERE name = 'board'")
    assert save(bible, bible.ask(QUESTION), team="board").status_code == 403
    (docs / "osprey.md").unlink()
    assert seen() == [404, 404, 404]
