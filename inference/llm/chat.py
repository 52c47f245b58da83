"""Asks a language model for JSON of a given shape."""

import json
import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from inference.llm.client import LlmClient, RequestRejectedError, count, part, storable
from inference.llm.tokens import Usage, estimate
from schema.errors import ReplyError, TooLongError
from schema.logs import Public
from schema.settings import Endpoint

T = TypeVar("T", bound=BaseModel)

# Parameters that some servers refuse, in the order in which we drop them, with a pattern for each one's error.
_FORMAT = r"response.?format|json.?(schema|object|mode)|structured.output|grammar"
_OPTIONAL = {"max_tokens": "max_tokens", "temperature": "temperature", "json_schema": _FORMAT, "json_object": _FORMAT}
_OUTPUT_TOO_HIGH = r"max_(completion_)?tokens.{0,60}(too large|at most|less than|maximum)"
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OTHER_MODEL = "If this happens often, use a more capable model, or a server that enforces JSON schemas."


class Chat:
    def __init__(self, endpoint: Endpoint, *, retries: int = 3) -> None:
        self._client = LlmClient(endpoint, retries)
        self._name = self._client.name
        self._max_output = endpoint.max_output
        self._lock = threading.Lock()
        self._refused: frozenset[str] = frozenset()

    def complete(
        self,
        system: str,
        user: str,
        shape: type[T],
        *,
        spent: Callable[[Usage], None],
        warn: Callable[[str], None],
        abandoned: threading.Event | None = None,
    ) -> T:
        """Calls `spent` for every billed reply, usable or not. Once `abandoned` is set, it does not try again."""
        reply = self._ask(storable(system), storable(user), shape, abandoned)
        choices = reply.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        text = _text(part(choice, "message", "content"))
        refusal = _text(part(choice, "message", "refusal"))

        expected = estimate(system) + estimate(user)
        read = count(reply, "usage", "prompt_tokens")
        cached = count(reply, "usage", "prompt_tokens_details", "cached_tokens")
        if cached > read:  # so this server leaves cached tokens out of prompt_tokens
            read += cached
        received = count(reply, "usage", "completion_tokens") or estimate(text + refusal)
        spent(Usage(sent=read or max(expected, cached), cached=cached, received=received))
        self._check_read(read, expected, warn)

        finish = part(choice, "finish_reason")
        if choice is None:
            raise ReplyError(Public(f"{self._name} sent a reply with no choices. Try again, or see the server's log."))
        if finish == "content_filter":
            raise ReplyError(Public(f"The content filter of {self._name} blocked the reply. Review its settings."))
        if refusal:
            raise ReplyError(Public(f"{self._name} refused to answer. Try another model."))
        if finish == "length":
            raise TooLongError(
                Public(
                    f"The reply of {self._name} was cut off after {received:,} tokens. Raise BIBLE_LLM_MAX_OUTPUT "
                    f"(now {self._max_output:,}; hidden reasoning counts too), or give the model a larger context."
                )
            )
        return self._parse(text, shape)

    def _ask(self, system: str, user: str, shape: type[BaseModel], abandoned: threading.Event | None) -> dict[str, Any]:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        refused = self._refused
        while True:
            parameters = self._parameters(shape, refused)
            try:
                reply = self._client.send(
                    lambda sdk: sdk.chat.completions, [system, user], abandoned, messages=messages, **parameters
                )
            except RequestRejectedError as error:
                if error.mentions(_OUTPUT_TOO_HIGH):
                    raise ReplyError(
                        Public(f"{self._name} cannot write {self._max_output:,} tokens. Lower BIBLE_LLM_MAX_OUTPUT.")
                    ) from None
                named = [name for name, words in _OPTIONAL.items() if name not in refused and error.mentions(words)]
                if not named:
                    raise
                refused |= {named[0]}
            else:
                # Only a change that helped is kept, so one odd prompt cannot weaken all later requests.
                with self._lock:
                    self._refused |= refused
                return reply

    def _parameters(self, shape: type[BaseModel], refused: frozenset[str]) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        parameters: dict[str, Any] = {limit: self._max_output}
        if "temperature" not in refused:
            parameters["temperature"] = 0
        if "json_schema" not in refused:
            schema = {"name": shape.__name__, "strict": True, "schema": strict_schema(shape)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in refused:
            parameters["response_format"] = {"type": "json_object"}
        return parameters

    def _check_read(self, read: int, expected: int, warn: Callable[[str], None]) -> None:
        """Detects a truncated prompt from its token count. Ollama drops what exceeds its context without an error."""
        if not read or read > 0.8 * expected:
            return
        counted = f"{self._name} counted {read:,} tokens in a prompt of about {expected:,}"
        advice = "Give the model a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)."
        power_of_two = 1 << (read - 1).bit_length()
        if power_of_two >= 256 and power_of_two - read <= min(16, power_of_two // 64):
            message = Public(f"{counted}, so it cut the prompt short. {advice}")
            warn(message)
            raise TooLongError(message)
        if read < 0.5 * expected and expected - read > 200:
            warn(Public(f"{counted}. It may leave cached tokens out, or have cut the prompt short. {advice}"))

    def _parse(self, text: str, shape: type[T]) -> T:
        text = storable(text).strip().removeprefix("\ufeff")
        # Some chat templates open the <think> block themselves.
        if not text.startswith(("{", "```")) and "</think>" in text:
            text = text.partition("</think>")[2].strip()
        if fenced := _FENCE.fullmatch(text):
            text = fenced[1].strip()
        if not text:
            raise ReplyError(Public(f"{self._name} sent an empty reply. {_OTHER_MODEL}"))
        try:
            # Decoding first turns escapes into the characters that must go.
            return shape.model_validate_json(json.dumps(_cleaned(json.loads(text, strict=False)), allow_nan=False))
        except ValidationError as error:
            # Pydantic's messages and locations can quote the reply.
            kinds = ", ".join(sorted({fault["type"] for fault in error.errors()}))
            problem = f"JSON that is not a {shape.__name__} ({kinds})"
        except (ValueError, RecursionError):
            problem = "invalid JSON"
        raise ReplyError(Public(f"{self._name} sent {problem}. {_OTHER_MODEL}"))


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
        elif keyword not in ("title", "default", "examples", "discriminator", "uniqueItems"):
            result[keyword] = value
    if "prefixItems" in result or (result.get("type") == "object" and "properties" not in result):
        raise TypeError("A strict schema cannot describe a dict or a fixed tuple. Use a model, or a list of models.")
    if "properties" in result:
        result |= {"required": list(result["properties"]), "additionalProperties": False}
    return result


def _each_strict(schemas: dict[str, Any]) -> dict[str, Any]:
    return {name: _strict(schema) for name, schema in schemas.items()}


def _text(content: object) -> str:
    if isinstance(content, list):  # some servers send reasoning and text as typed parts
        return "".join(_text(part(piece, "text")) for piece in content)
    return content if isinstance(content, str) else ""


def _cleaned(value: object) -> object:
    if isinstance(value, dict):
        return {storable(name): _cleaned(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_cleaned(member) for member in value]
    return storable(value) if isinstance(value, str) else value
