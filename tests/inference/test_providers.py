"""The limits and errors of real providers. The error messages follow public samples of theirs."""

import json

import pytest
from pydantic import BaseModel, Field

from inference.llm.chat import Chat
from inference.llm.limits import limits_of
from inference.llm.tokens import Usage
from inference.remote_embedder import RemoteEmbedder
from schema.errors import ModelUnavailableError, ReplyError, TooLongError
from schema.settings import Settings
from tests.fakes.llm.llm_server import Raw, content, error

OK = {"ready": True}
BEDROCK_THROTTLE = "Too many tokens, please wait before trying again."


class Readiness(BaseModel):
    ready: bool


class Model:
    def __init__(self, server, name, **settings):
        self.endpoint = Settings(llm_model=name, openai_base_url=server.url, **settings).writer
        self.chat, self.limits = Chat(self.endpoint), limits_of(self.endpoint)
        self.spent, self.warnings = [], []

    def ask(self, words=10):
        user = "word " * words
        return self.chat.complete("Reply.", user, Readiness, spent=self.spent.append, warn=self.warnings.append).ready


@pytest.fixture
def new_model(server, request):
    server.respond = lambda _: OK
    # The process remembers limits by address and name, and ports are reused.
    return lambda **settings: Model(server, request.node.name, **settings)


@pytest.fixture
def model(new_model):
    return new_model()


@pytest.fixture
def waits(server, monkeypatch):
    waits = []
    monkeypatch.setattr("inference.llm.client.sleep", waits.append)
    return waits


@pytest.mark.parametrize(
    "throttle",
    [
        Raw({"message": BEDROCK_THROTTLE}, 429),
        error(500, None, f"ThrottlingException: {BEDROCK_THROTTLE}"),
        error(429, "rate_limit_exceeded", "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000"),
    ],
)
def test_throttling_is_waited_out_and_shortens_nothing(server, model, waits, throttle):
    room = model.limits.prompt_tokens
    server.respond = lambda _: throttle if sum(waits) < 60 else OK
    assert model.ask(3000) and model.limits.prompt_tokens == room

    waits.clear()
    server.requests.clear()
    embed, text = server.embed, "word " * 500 + "end"
    server.embed = lambda request: throttle if sum(waits) < 60 else embed(request)
    RemoteEmbedder(model.endpoint).embed_all([text], spent=model.spent.append)
    assert {request.texts[0] for request in server.requests} == {text}


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "0"}])
def test_endless_throttling_ends_the_wait(server, model, waits, headers):
    server.respond = lambda _: error(429, headers=headers)
    with pytest.raises(ModelUnavailableError, match="limiting the rate"):
        model.ask()
    assert len(server.requests) <= 20 and (sum(waits) == 0 if headers else 120 < sum(waits) < 180)


@pytest.mark.parametrize(
    "message",
    [
        "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing.",
        "You have reached your specified workspace API usage limits.",
    ],
)
def test_spent_credit_as_a_400_is_a_billing_failure(server, model, message):
    server.respond = lambda _: error(400, None, message)
    with pytest.raises(ModelUnavailableError, match="billing"):
        model.ask()
    assert len(server.requests) == 1


def test_a_400_at_the_output_limit_is_a_cut_off_reply_and_is_billed(server, model):
    room = model.limits.prompt_tokens
    message = "Could not finish the message because max_tokens or model output limit was reached."
    server.respond = lambda _: error(400, None, message)
    with pytest.raises(TooLongError, match="Raise BIBLE_LLM_MAX_OUTPUT"):
        model.ask()
    assert ([usage.received for usage in model.spent], model.limits.prompt_tokens) == ([16_384], room)


@pytest.mark.parametrize(
    ("allowed", "message"),
    [
        (4096, "max_tokens is too large: 16384. This model supports at most 4096 completion tokens."),
        (8192, "max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens for m-20241022"),
        (4096, "The maximum tokens you requested exceed the model limit of 4096."),
        (8192, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (8192, "<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]"),
        (2048, "max_tokens is too large"),
    ],
)
def test_a_model_that_writes_less_is_asked_for_less_from_then_on(server, model, allowed, message):
    server.respond = lambda request: error(400, None, message) if request.max_output > allowed else OK
    assert model.ask()
    server.requests.clear()
    assert model.ask() and [request.max_output for request in server.requests] == [allowed]


@pytest.mark.parametrize("words", [10, 3000, 5000])
def test_the_output_limit_fits_a_small_context(server, new_model, words):
    model = new_model(llm_context=8000)
    assert model.ask(words) and words < model.limits.prompt_tokens
    assert 2000 <= server.requests[0].max_output <= 8000 - words


def test_a_prompt_beyond_the_context_setting_is_not_sent(server, new_model):
    with pytest.raises(TooLongError, match="BIBLE_LLM_CONTEXT"):
        new_model(llm_context=8000).ask(9000)
    assert server.requests == []


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "'max_tokens' is too large: 16384. This model's maximum context length is 8000 tokens."),
        (400, "request (30010 tokens) exceeds the available context size (8000 tokens), try increasing it"),
        (400, "prompt is too long: 30010 tokens > 8000 maximum"),
        (400, "The input token count (30010) exceeds the maximum number of tokens allowed (8000)."),
        (400, "This model's maximum prompt length is 8000 but the request contains 30010 tokens"),
        (429, "Request too large for m on tokens per min (TPM): Limit 8000, Requested 46394."),
    ],
)
def test_a_stated_context_is_learned_though_the_output_limit_counts_towards_it(server, model, status, message):
    def respond(request):
        return error(status, None, message) if len(request.user.split()) + request.max_output > 8000 else OK

    server.respond = respond
    with pytest.raises(TooLongError):
        model.ask(30_000)
    assert model.limits.prompt_tokens == 5100
    assert model.ask(5000) and len(server.requests) == 2


@pytest.mark.parametrize("message", ["This model's maximum context length is 8000 tokens.", "Input is too long."])
def test_a_short_prompt_succeeds_where_only_the_default_output_limit_overflows(server, model, message):
    server.respond = lambda request: error(400, None, message) if request.max_output > 7990 else OK
    assert model.ask() and model.ask() and len(server.requests) == 3


def test_an_unstated_context_is_found_by_halving(server, model):
    server.respond = lambda request: error(400, None, "Input is too long.") if len(request.user) > 40_000 else OK
    for words in (30_000, 14_000):
        with pytest.raises(TooLongError):
            model.ask(words)
    assert model.ask(model.limits.prompt_tokens) and model.limits.prompt_tokens > 6000


def test_a_reply_that_fills_the_context_shows_its_size(server, model):
    server.respond = lambda _: content("{", "length", usage={"prompt_tokens": 7100, "completion_tokens": 900})
    with pytest.raises(TooLongError):
        model.ask(7000)
    assert model.limits.prompt_tokens == 5100


@pytest.mark.parametrize(
    "counts",
    [
        {"completion_tokens": 20, "total_tokens": 550},
        {"completion_tokens": 20, "completion_tokens_details": {"reasoning_tokens": 500}},
        {"completion_tokens": 520, "total_tokens": 550, "completion_tokens_details": {"reasoning_tokens": 500}},
    ],
)
def test_thinking_is_counted_once(server, model, counts):
    server.respond = lambda _: content(json.dumps(OK), usage={"prompt_tokens": 30, **counts})
    model.ask()
    assert model.spent == [Usage(sent=30, received=520)]


def test_temperature_and_reasoning_effort_are_sent_unless_refused(server, new_model):
    model = new_model(llm_temperature=0.7, llm_reasoning_effort="low")
    model.ask()
    assert (server.requests[0].body["temperature"], server.requests[0].body["reasoning_effort"]) == (0.7, "low")

    refusal = error(400, None, "Unrecognized request argument supplied: reasoning_effort")
    server.respond = lambda request: refusal if "reasoning_effort" in request.body else OK
    assert model.ask() and "BIBLE_LLM_REASONING_EFFORT" in model.warnings[0]


@pytest.mark.parametrize("context", [4096, 6543, 8000, 32_768])
def test_a_prompt_cut_to_half_the_context_is_refused_and_the_next_one_fits(server, model, context):
    server.halves_over = context
    with pytest.raises(TooLongError, match="OLLAMA_CONTEXT_LENGTH"):
        model.ask(context + 1)
    assert context / 2 < model.limits.prompt_tokens < context
    assert model.ask(model.limits.prompt_tokens)


def test_a_prompt_cut_by_a_little_is_refused(server, model):
    server.keeps = 4096
    with pytest.raises(TooLongError):
        model.ask(4200)
    assert model.ask(model.limits.prompt_tokens)


def test_a_frugal_tokenizer_is_probed_once(server, model):
    server.respond = lambda _: content(json.dumps(OK), usage={"prompt_tokens": 1700, "completion_tokens": 5})
    assert model.ask(3000) and model.ask(2900) and len(server.probes) == 1


def test_a_length_limit_is_checked_here_since_it_can_break_llama_cpps_grammar(server, model):
    class Query(BaseModel):
        words: str = Field(max_length=2000)

    server.respond = lambda _: {"words": "x" * 2001}
    with pytest.raises(ReplyError, match="string_too_long"):
        model.chat.complete("Reply.", "Go.", Query, spent=model.spent.append, warn=model.warnings.append)
    assert server.requests[0].format["schema"]["properties"] == {"words": {"type": "string"}}


def test_an_output_limit_that_is_always_refused_ends_in_an_error(server, model):
    server.respond = lambda _: error(400, None, "max_tokens is too large")
    with pytest.raises(ReplyError, match="cannot write"):
        model.ask()
    assert model.limits.output_tokens(10) == 16_384
