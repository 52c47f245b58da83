import json
import subprocess
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from inference.llm.chat import Chat, strict_schema
from inference.llm.tokens import Usage, estimate
from schema.errors import ModelError, ModelUnavailableError, ReplyError, TooLongError
from schema.settings import Endpoint
from tests.fakes.llm.llm_server import ModelServer, Raw, content, error, refusal, truncated

KEY = "sk-hush-1234"
PROMPT = "Dana's salary is hush money, whatever the temperature or maximum context length."
OK = {"title": "Leave", "facts": []}


class Fact(BaseModel, extra="forbid"):
    kind: Literal["rule", "event"] = "rule"
    default: str | None = None


class Page(BaseModel, extra="forbid"):
    title: str
    facts: list[Fact]
    main: Fact = Field(default=Fact(), description="The main fact")


class Asker:
    def __init__(self, server, *, url=None, key=KEY, timeout=30):
        self.chat = Chat(Endpoint(model="m", url=url or server.url, key=key, timeout=timeout, max_output=99))
        self.spent, self.warnings = [], []

    def __call__(self, user=PROMPT):
        return self.chat.complete("Reply in JSON.", user, Page, spent=self.spent.append, warn=self.warnings.append)


@pytest.fixture
def server():
    with ModelServer(lambda request: OK) as server:
        yield server


@pytest.fixture
def ask(server):
    return Asker(server)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("inference.llm.client.sleep", waits.append)
    return waits


def test_a_request_holds_two_messages_and_a_strict_schema(server, ask):
    assert ask() == Page(**OK)
    (request,) = server.requests
    assert request.body.keys() == {"model", "messages", "temperature", "max_tokens", "response_format"}
    assert (request.model, request.shape, request.system, request.user) == ("m", "Page", "Reply in JSON.", PROMPT)
    assert (request.body["temperature"], request.body["max_tokens"], request.format["strict"]) == (0, 99, True)
    schema = request.format["schema"]
    assert "title" not in schema and schema["properties"]["title"] == {"type": "string"}
    assert schema["$defs"]["Fact"]["required"] == ["kind", "default"]
    assert ask.spent[0].sent > 0 and not ask.warnings


def test_a_shape_that_cannot_be_strict_is_a_bug():
    class Loose(BaseModel):
        counts: dict[str, int]

    with pytest.raises(TypeError):
        strict_schema(Loose)


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", "```%s```", "<think>{no}</think>\n%s", "hm</think>```JSON\n%s```", " %s\n"]
)
def test_wrapped_json_is_read(server, ask, form):
    server.respond = lambda request: content(form % json.dumps(OK))
    assert ask() == Page(**OK)


def test_what_postgres_refuses_is_stripped(server, ask):
    server.respond = lambda request: {"title": "a\0b\ud800 😀</think>", "facts": [{"default": "\udc00c"}]}
    page = ask("odd \ud800text")
    assert (page.title, page.facts[0].default, server.requests[0].user) == ("ab 😀</think>", "c", "odd text")


@pytest.mark.parametrize(
    ("reply", "kind", "words", "requests", "billed"),
    [
        (truncated('{"title": "hush'), TooLongError, "Raise BIBLE_LLM_MAX_OUTPUT", 1, 1),
        (refusal(), ReplyError, "refused", 1, 1),
        (content("hush", "content_filter"), ReplyError, "content filter", 1, 1),
        (content(None), ReplyError, "empty", 1, 1),
        (content("hush {"), ReplyError, "invalid JSON", 1, 1),
        (content("[" * 5000), ReplyError, "invalid JSON", 1, 1),
        ({"title": ["hush"], "hush": 1}, ReplyError, "not a Page", 1, 1),
        (Raw({"choices": []}), ReplyError, "no choices", 1, 1),
        (error(400, "context_length_exceeded", PROMPT), TooLongError, "too long", 1, 0),
        (error(400, None, "'max_tokens' is too large. The maximum context length is 9"), TooLongError, "long", 1, 0),
        (Raw("<h1>hush</h1>", 413), TooLongError, "too long", 1, 0),
        (error(429, None, "Request too large for m on tokens per min"), TooLongError, "too long", 1, 0),
        (error(400, None, "max_tokens is too large: 99"), ReplyError, "Lower BIBLE_LLM_MAX_OUTPUT", 1, 0),
        (error(400, "content_filter", PROMPT), ReplyError, "content filter", 1, 0),
        (error(400, PROMPT, f"Bad input: {PROMPT}"), ReplyError, "rejected", 1, 0),
        (error(401, "invalid_api_key", f"Incorrect key {KEY}"), ModelUnavailableError, "OPENAI_API_KEY", 1, 0),
        (error(403), ModelUnavailableError, "OPENAI_API_KEY", 1, 0),
        (error(404, "model_not_found"), ModelUnavailableError, "model's name", 1, 0),
        (error(429, "insufficient_quota"), ModelUnavailableError, "billing", 1, 0),
        (error(429, headers={"Retry-After": "50"}), ModelUnavailableError, "BIBLE_LLM_CONCURRENCY", 4, 0),
        (error(429, headers={"Retry-After": "3600"}), ModelUnavailableError, "later", 1, 0),
        (error(503, None, PROMPT), ModelUnavailableError, "HTTP 503", 4, 0),
        (Raw({"error": {"code": 502, "message": PROMPT}}), ModelUnavailableError, "HTTP 502", 4, 0),
        (Raw("<html>hush</html>"), ModelUnavailableError, "not an API reply", 1, 0),
        (Raw({"status": "hush"}), ModelUnavailableError, "not an API reply", 1, 0),
        (Raw("", 0), ModelUnavailableError, "Could not reach", 4, 0),
    ],
)
def test_failures_are_explained_without_secrets(server, ask, reply, kind, words, requests, billed):
    server.respond = lambda request: reply
    with pytest.raises(kind, match=words) as caught:
        ask()
    assert isinstance(caught.value, TooLongError) == (kind is TooLongError)
    assert server.url.split("/")[2] in str(caught.value)
    assert "hush" not in "".join(traceback.format_exception(caught.value))
    assert (len(server.requests), len(ask.spent)) == (requests, billed)


def test_retries_wait_as_told(server, ask, waits):
    hints = [{"Retry-After": "7"}, {"retry-after-ms": "250"}, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}]
    server.respond = lambda request: error(429, headers=hints.pop(0)) if hints else OK
    ask()
    assert waits == [7, 0.25, 0]


def test_a_silent_server_times_out(server):
    server.respond = lambda request: server.closing.wait() and OK
    with pytest.raises(ModelUnavailableError, match="BIBLE_LLM_TIMEOUT"):
        Asker(server, timeout=0.05)()


@pytest.mark.parametrize("formats", [{"json_object", None}, {None}])
def test_refused_parameters_are_given_up_once(server, ask, formats):
    def respond(request):
        for name in request.body.keys() & {"max_tokens", "temperature"}:
            return error(400, "unsupported_parameter", f"Unsupported parameter: '{name}'.")
        known = request.body.get("response_format", {}).get("type") in formats
        return OK if known else error(400, None, "This response_format type is unavailable.")

    server.respond = respond
    ask()
    server.requests.clear()
    ask()
    (request,) = server.requests
    assert request.body["max_completion_tokens"] == 99
    assert ("response_format" in request.body) == ("json_object" in formats)


def test_a_change_that_did_not_help_is_forgotten(server, ask):
    server.respond = lambda request: error(400, None, "Bad input: json_schema") if request.user == "odd" else OK
    with pytest.raises(ReplyError):
        ask("odd")
    ask()
    assert server.requests[-1].shape == "Page"


def test_overflow_is_too_long(server, ask):
    server.context = 100
    with pytest.raises(TooLongError):
        ask("word " * 200)


@pytest.mark.parametrize("keeps", [2048, 2044, 512])
def test_a_prompt_cut_in_silence_is_noticed(server, ask, keeps):
    server.keeps = keeps
    with pytest.raises(TooLongError, match="OLLAMA_CONTEXT_LENGTH"):
        ask("word " * 3000)
    assert len(ask.warnings) == 1 and ask.spent[0].sent == keeps


@pytest.mark.parametrize(("read", "cached", "probes"), [(700, 0, 1), (2048, 0, 1), (1500, 1024, 1), (50, 2100, 0)])
def test_a_low_count_with_another_cause_is_accepted(server, ask, read, cached, probes):
    usage = {"prompt_tokens": read, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": cached}}
    server.respond = lambda request: content(json.dumps(OK), usage=usage)
    ask("word " * 2200)
    assert (ask.warnings, len(server.probes), len(ask.spent)) == ([], probes, 1 + probes)
    assert ask.spent[0] == Usage(sent=read if read > cached else read + cached, cached=cached, received=5)


def test_missing_usage_is_estimated(server, ask):
    server.respond = lambda request: content([{"type": "text", "text": json.dumps(OK)}], usage=None)
    ask("word " * 1000)
    assert ask.spent == [Usage(sent=1004, received=estimate(json.dumps(OK)))] and not ask.warnings


@pytest.mark.parametrize("key", [None, KEY])
def test_the_environment_adds_no_headers(server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
    Asker(server, key=key, url=server.url.replace("/v1", "/openai/v1/"))()
    (request,) = server.requests
    assert request.path == "/openai/v1/chat/completions"
    assert request.headers.get("authorization") == (key and f"Bearer {key}")
    assert "ambient" not in str(request.headers)
    assert {name for name in request.headers if name.startswith("x-")} <= {"x-stainless-raw-response"}


def test_a_mangled_key_is_not_quoted(server):
    with pytest.raises(ModelError, match="characters") as caught:
        Asker(server, key="sk-hush\n…")()
    assert "hush" not in str(caught.value)


def test_redirects_are_not_followed(server, ask):
    with ModelServer() as other, pytest.raises(ModelUnavailableError, match="redirects"):
        server.respond = lambda request: Raw("", 307, {"Location": f"{other.url}/chat/completions"})
        ask()
    assert not other.requests


def test_threads_share_a_chat(server, ask):
    together = threading.Barrier(4, timeout=30)
    server.respond = lambda request: (together.wait(), OK | {"title": request.user})[1]
    with ThreadPoolExecutor(4) as pool:
        assert [page.title for page in pool.map(ask, "abcdefgh")] == list("abcdefgh")
    assert server.max_concurrent == 4


def test_the_stand_in_passes_on_its_own_failures():
    with pytest.raises(ZeroDivisionError), ModelServer(lambda request: 1 / 0) as server:
        Asker(server)()


def test_importing_leaves_the_sdk_unloaded():
    code = "import sys, inference.llm.chat, inference.remote_embedder; sys.exit('openai' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
