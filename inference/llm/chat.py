"""Asks a language model for JSON of a given shape."""

import secrets
import threading
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from inference.llm import replies
from inference.llm.client import (
    THROTTLE_SECONDS,
    InputTooLongError,
    LlmClient,
    RequestRejectedError,
    part,
    storable,
)
from inference.llm.limits import ModelLimits, limits_of
from inference.llm.tokens import IMAGE_TOKENS, Usage, estimate
from schema.errors import ReplyError, TooLongError
from schema.logs import Public
from schema.settings import Endpoint

T = TypeVar("T", bound=BaseModel)

# Parameters that some servers refuse, in the order in which we drop them, with a pattern for each one's error.
_FORMAT = r"response.?format|json.?(schema|object|mode)|structured.output|grammar"
_OPTIONAL = {
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "reasoning_effort": r"reasoning.?effort|support (thinking|reasoning)",
    "json_schema": _FORMAT,
    "json_object": _FORMAT,
}
_LIMIT = r"max(imum)?.?(completion.?|output.?)?tokens"
_OUTPUT_TOO_HIGH = (
    rf"{_LIMIT}.{{0,60}}(too large|at most|(less|greater) than|<=|maximum|exceed|range)|range of {_LIMIT}"
)
_OUTPUT_REACHED = rf"could not finish the message|{_LIMIT}.{{0,40}}reached"
# With a large maxLength, llama.cpp fails to build its grammar and ignores the whole schema. Replies are validated here.
_LEFT_OUT = ("title", "default", "examples", "discriminator", "uniqueItems", "maxLength")
SAFE_OUTPUT_TOKENS = 4096  # nearly every model may write this many
MIN_OUTPUT_TOKENS = 1024
PROBE_OUTPUT_TOKENS = 16


@dataclass(frozen=True, kw_only=True)
class _Request:
    system: str
    user: str
    image: bytes
    shape: type[BaseModel]
    tokens: int  # estimated
    max_output: int
    refused: frozenset[str]  # the optional parameters to leave out
    spent: Callable[[Usage], None]
    abandoned: threading.Event | None


class Chat:
    def __init__(self, endpoint: Endpoint, *, retries: int = 3, throttle_seconds: float = THROTTLE_SECONDS) -> None:
        self._client = LlmClient(endpoint, retries, throttle_seconds if retries else 0)
        self._name = self._client.name
        self._endpoint = endpoint
        self._lock = threading.Lock()
        self._refused: frozenset[str] = frozenset()
        self._longest_whole = 0  # the longest prompt that a probe found uncut

    def complete(
        self,
        system: str,
        user: str,
        shape: type[T],
        *,
        spent: Callable[[Usage], None],
        warn: Callable[[str], None],
        abandoned: threading.Event | None = None,
        image: bytes = b"",
    ) -> T:
        """Calls `spent` for every billed reply, usable or not. Once `abandoned` is set, it does not try again."""
        tokens = estimate(system) + estimate(user) + (IMAGE_TOKENS if image else 0)
        if tokens > self._endpoint.context:
            raise TooLongError(
                Public(f"A prompt of about {tokens:,} tokens is too long for {self._name}. See BIBLE_LLM_CONTEXT.")
            )
        request, reply = self._negotiate(
            _Request(
                system=storable(system),
                user=storable(user),
                image=image,
                shape=shape,
                tokens=tokens,
                max_output=limits_of(self._endpoint).output_tokens(tokens),
                refused=self._refused,
                spent=spent,
                abandoned=abandoned,
            )
        )
        choices = reply.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        text = replies.text_of(part(choice, "message", "content"))
        refusal = replies.text_of(part(choice, "message", "refusal"))
        usage = replies.usage(reply, tokens, text + refusal)
        spent(usage)
        if self._was_cut(request, replies.tokens_read(reply)):
            error = self._cut_prompt_error(request, usage.sent)
            warn(error.args[0])
            raise error
        if self._endpoint.reasoning_effort and "reasoning_effort" in request.refused:
            warn(Public(f"{self._name} refused BIBLE_LLM_REASONING_EFFORT, so it is not sent."))

        finish = part(choice, "finish_reason")
        if choice is None:
            raise ReplyError(Public(f"{self._name} sent a reply with no choices. Try again, or see the server's log."))
        if finish == "content_filter":
            raise ReplyError(Public(f"The content filter of {self._name} blocked the reply. Review its settings."))
        if refusal:
            raise ReplyError(Public(f"{self._name} refused to answer. Try another model."))
        if finish == "length":
            # llama.cpp takes any output limit, and stops when its context is full.
            total = usage.sent + usage.received
            if usage.received < request.max_output and total > 4000 and _is_round(total, below=2):
                limits_of(self._endpoint).lower_context(total)
            raise self._cut_reply_error(usage.received)
        return replies.parse(text, shape, self._name)

    def _negotiate(self, request: _Request) -> tuple[_Request, dict[str, Any]]:
        """Changes the parameters until the server takes them. Returns the request that it took, and the reply."""
        allowed = self._endpoint.max_output
        while True:
            try:
                reply = self._send(request)
            except InputTooLongError as error:
                request = replace(request, max_output=self._output_that_fits(request, error))
                allowed = allowed if error.context else request.max_output
            except RequestRejectedError as error:
                if error.mentions(_OUTPUT_REACHED):
                    # The error has no usage, but the model did the work.
                    request.spent(Usage(sent=request.tokens, received=request.max_output))
                    raise self._cut_reply_error(request.max_output) from None
                if error.mentions(_OUTPUT_TOO_HIGH):
                    allowed = self._allowed_output(request, error)
                    request = replace(request, max_output=allowed)
                    continue
                named = [name for name, words in _OPTIONAL.items() if error.mentions(words)]
                if not (untried := [name for name in named if name not in request.refused]):
                    raise
                request = replace(request, refused=request.refused | {untried[0]})
            else:
                # Only a change that helped is kept, so one odd prompt cannot weaken all later requests.
                limits_of(self._endpoint).lower_output(allowed)
                with self._lock:
                    self._refused |= request.refused
                return request, reply

    def _output_that_fits(self, request: _Request, error: InputTooLongError) -> int:
        """A lower output limit, since some servers count it as input. Raises the error if the prompt must shrink."""
        limits = limits_of(self._endpoint)
        if request.image:  # that an image is too large says nothing about how much text fits
            limits = ModelLimits(self._endpoint.context, request.max_output)
        if error.context is None:
            if request.max_output > SAFE_OUTPUT_TOKENS:
                return SAFE_OUTPUT_TOKENS
            limits.lower_prompt(request.tokens // 2)
            raise error
        limits.lower_context(error.context)
        if request.tokens < error.context and (lower := limits.output_tokens(request.tokens)) < request.max_output:
            return lower
        # The server may count more tokens than we estimate, so less may be left for the reply.
        if request.tokens <= limits.prompt_tokens and request.max_output > limits.reply_tokens:
            return limits.reply_tokens
        limits.lower_prompt(request.tokens * 3 // 4)
        raise error

    def _allowed_output(self, request: _Request, error: RequestRejectedError) -> int:
        """The limit that the error names, or else half of the refused one."""
        named = (number for number in error.numbers if MIN_OUTPUT_TOKENS <= number < request.max_output)
        if (allowed := max(named, default=request.max_output // 2)) < MIN_OUTPUT_TOKENS:
            raise ReplyError(
                Public(f"{self._name} cannot write {request.max_output:,} tokens. Lower BIBLE_LLM_MAX_OUTPUT.")
            ) from None
        return allowed

    def _send(self, request: _Request) -> dict[str, Any]:
        refused = request.refused
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        parameters: dict[str, Any] = {limit: request.max_output}
        if "temperature" not in refused:
            parameters["temperature"] = self._endpoint.temperature
        if self._endpoint.reasoning_effort and "reasoning_effort" not in refused:
            parameters["reasoning_effort"] = self._endpoint.reasoning_effort
        if "json_schema" not in refused:
            schema = {"name": request.shape.__name__, "strict": True, "schema": strict_schema(request.shape)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in refused:
            parameters["response_format"] = {"type": "json_object"}
        texts = [request.system, request.user]
        content: object = request.user
        if request.image:
            texts.append(url := f"data:image/jpeg;base64,{b64encode(request.image).decode()}")
            content = [{"type": "text", "text": request.user}, {"type": "image_url", "image_url": {"url": url}}]
        parameters["messages"] = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        return self._client.send(lambda sdk: sdk.chat.completions, texts, request.abandoned, **parameters)

    def _was_cut(self, request: _Request, read: int) -> bool:
        """Ollama cuts a long prompt without an error: to half of its context or, in older versions, to all of it.

        A low count may also come from a cache or a good tokenizer. So a suspect prompt is sent again with a few more
        tokens, and was cut if the count stays the same.
        """
        if request.image:  # servers count images too differently to tell
            return False
        if read < 256:  # no context is so small, so the count is missing or made up
            return False
        if read <= 0.8 * request.tokens:
            suspect = request.tokens > self._longest_whole or _is_round(read, below=8, above=16)
        else:
            # Our estimate is far too low for some tokenizers. A cut leaves a round count, or two or three more.
            suspect = read >= 2048 and any(read % step in (0, 2, 3) for step in (1000, 1024))
        if not suspect:
            return False
        probe = replace(request, system=f"{secrets.token_hex(16)}\n{request.system}", max_output=PROBE_OUTPUT_TOKENS)
        try:
            reply = self._send(probe)
        except (InputTooLongError, RequestRejectedError):  # a server that enforces its limits does not cut
            reply = {}
        else:
            request.spent(replies.usage(reply, request.tokens, ""))
        if replies.tokens_read(reply) == read:
            return True
        self._longest_whole = max(self._longest_whole, request.tokens)
        return False

    def _cut_prompt_error(self, request: _Request, read: int) -> TooLongError:
        limits = limits_of(self._endpoint)
        # Cutting to half keeps a few tokens more than half.
        limits.lower_context(read if _is_round(read, below=8) else 2 * read)
        limits.lower_prompt(request.tokens * 3 // 4)
        return TooLongError(
            Public(
                f"{self._name} counted {read:,} tokens in a prompt of about {request.tokens:,}, so it cut the prompt "
                "short. Give the model a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
            )
        )

    def _cut_reply_error(self, received: int) -> TooLongError:
        return TooLongError(
            Public(
                f"The reply of {self._name} was cut off after {received:,} tokens. Raise BIBLE_LLM_MAX_OUTPUT "
                f"(now {self._endpoint.max_output:,}; hidden reasoning counts too), lower BIBLE_LLM_REASONING_EFFORT, "
                "or give the model a larger context. If it repeats itself, raise BIBLE_LLM_TEMPERATURE."
            )
        )


def _is_round(tokens: int, *, below: int, above: int = 0) -> bool:
    """Whether a count is this near to a size that people give a context, or to half of one."""
    return any(-tokens % step <= below or tokens % step <= above for step in (500, 512))


@cache
def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """The model's JSON schema, in the subset that OpenAI's strict mode accepts."""
    return _strict(shape.model_json_schema())


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in schema:  # strict mode allows nothing beside it
        return {"$ref": schema["$ref"], **({"$defs": _each_strict(schema["$defs"])} if "$defs" in schema else {})}
    result: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            result[keyword] = _each_strict(value)
        elif keyword in ("anyOf", "oneOf"):
            result["anyOf"] = [_strict(option) for option in value]
        elif keyword == "items":
            result[keyword] = _strict(value)
        elif keyword not in _LEFT_OUT:
            result[keyword] = value
    if "prefixItems" in result or (result.get("type") == "object" and "properties" not in result):
        raise TypeError("A strict schema cannot describe a dict or a fixed tuple. Use a model, or a list of models.")
    if "properties" in result:
        result |= {"required": list(result["properties"]), "additionalProperties": False}
    return result


def _each_strict(schemas: dict[str, Any]) -> dict[str, Any]:
    return {name: _strict(schema) for name, schema in schemas.items()}
