"""An asker gets quotes once the model has been silent for as long as the settings allow."""

import json
import socket
import threading
import time

import pytest

from schema.settings import Settings
from tests.api.test_mcp import post as call_tool
from tests.compiler.test_hanging_model import documents, hanging
from tests.fakes.llm.llm_server import error
from tests.fakes.slack.bot_server import BotServer
from tests.support.live_sources import connect, eventually, sync

QUESTION = "What do lamps cost to replace?"
NOTICE = "The model did not answer within 0.5 seconds, so only the sources' own words were used."


@pytest.fixture
def impatient(bible, server, tmp_path):
    bible.build(documents(tmp_path, "Lamps"))
    return bible.using(llm_model="fake-llm", openai_base_url=server.url, answer_timeout=0.5)


def test_every_surface_gives_quotes_and_says_why(impatient, server, monkeypatch):
    for name, value in {
        "BIBLE_LLM_MODEL": "fake-llm",
        "OPENAI_BASE_URL": server.url,
        "BIBLE_ANSWER_TIMEOUT": "0.5",
    }.items():
        monkeypatch.setenv(name, value)
    body, headers = {"question": QUESTION}, impatient.headers("eve")
    with hanging(server, "Step"):
        answers = {
            "shell": impatient.shell(["ask", QUESTION]),
            "REST": impatient.ask(QUESTION)["answer"],
            "stream": impatient.client.post("/v1/ask/stream", json=body, headers=headers).text,
            "web": impatient.browser("eve").submit("/ask", **body).text.replace("&#39;", "'"),
            "MCP": json.dumps(call_tool(impatient, "eve", "ask", **body)),
        }
    assert [name for name, text in answers.items() if "$40" in text and NOTICE in text] == list(answers)
    monkeypatch.delenv("BIBLE_ANSWER_TIMEOUT")
    assert Settings().answer_timeout == 90


def test_the_bot_gives_quotes_and_says_why(impatient, server):
    with BotServer() as slack:
        asker = slack.add_user("ada").id
        slack.add_channel("general", [asker])
        connect(impatient, "chat", slack.options(), slack.secrets())
        sync(impatient, "chat")
        body, headers = slack.sign(slack.write(asker, QUESTION))
        with hanging(server, "Step"):
            impatient.client.post("/slack/events/chat", content=body, headers=headers).raise_for_status()
            eventually(lambda: NOTICE in json.dumps(slack.said, default=vars))
        impatient.close()
    assert "$40" in json.dumps(slack.said, default=vars)


def test_the_wait_for_a_retry_counts_and_the_retry_is_not_made(impatient, server, monkeypatch):
    slept = threading.Event()
    monkeypatch.setattr("inference.llm.client.sleep", lambda _: slept.wait())
    server.respond = lambda _: error(429, headers={"Retry-After": "0.3"})
    threads = set(threading.enumerate())
    assert NOTICE in impatient.ask(QUESTION)["answer"]
    slept.set()
    for thread in set(threading.enumerate()) - threads:
        if thread.name.endswith("(run)"):
            thread.join(30)
    assert len(server.requests) == 1


def test_keep_alive_bytes_are_no_answer(impatient):
    def trickle(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            while not answered.wait(0.05):
                connection.sendall(b" ")

    answered = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        bible = impatient.using(openai_base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        try:
            assert NOTICE in bible.ask(QUESTION)["answer"]
        finally:
            answered.set()


def test_raising_the_limit_lets_a_slow_model_outlast_the_timeout_of_one_call(impatient, server, fake_llm):
    server.respond = lambda request: time.sleep(0.3) or fake_llm(request)
    assert impatient.using(llm_timeout=0.1, answer_timeout=300).ask(QUESTION)["mode"] == "model"
