"""Reads the text, the JSON and the token counts of a chat reply, in the many forms that servers give them."""

import json
import re
from typing import Any

from pydantic import ValidationError

from inference.llm.client import count, part, storable
from inference.llm.prompts import T
from inference.llm.tokens import Usage, estimate
from schema.errors import ReplyError
from schema.logs import Public

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OTHER_MODEL = "If this happens often, use a more capable model, or a server that enforces JSON schemas."


def parse(text: str, shape: type[T], model: str) -> T:
    """`model` names the sender in errors."""
    text = storable(text).strip().removeprefix("\ufeff")
    # Some chat templates open the <think> block themselves.
    if not text.startswith(("{", "```")) and "</think>" in text:
        text = text.partition("</think>")[2].strip()
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1].strip()
    if not text:
        raise ReplyError(Public(f"{model} sent an empty reply. {_OTHER_MODEL}"))
    try:
        # Decoding first turns escapes into the characters that must go.
        return shape.model_validate_json(json.dumps(_cleaned(json.loads(text, strict=False)), allow_nan=False))
    except ValidationError as error:
        # Pydantic's messages and locations can quote the reply.
        kinds = ", ".join(sorted({fault["type"] for fault in error.errors()}))
        problem = f"JSON that is not a {shape.__name__} ({kinds})"
    except (ValueError, RecursionError):
        problem = "invalid JSON"
    raise ReplyError(Public(f"{model} sent {problem}. {_OTHER_MODEL}"))


def tokens_read(reply: dict[str, Any]) -> int:
    read = count(reply, "usage", "prompt_tokens")
    cached = count(reply, "usage", "prompt_tokens_details", "cached_tokens")
    # Some servers leave cached tokens out of prompt_tokens.
    return read + cached if cached > read else read


def usage(reply: dict[str, Any], estimated: int, text: str) -> Usage:
    read = tokens_read(reply)
    # Gemini and xAI bill thinking as output, but leave it out of completion_tokens.
    beyond_prompt = count(reply, "usage", "total_tokens") - read if read else 0
    received = max(count(reply, "usage", "completion_tokens"), beyond_prompt) or estimate(text)
    thinking = count(reply, "usage", "completion_tokens_details", "reasoning_tokens")
    return Usage(
        sent=read or estimated,
        cached=count(reply, "usage", "prompt_tokens_details", "cached_tokens"),
        received=received + thinking if thinking > received else received,
    )


def text_of(content: object) -> str:
    if isinstance(content, list):  # some servers send reasoning and text as typed parts
        return "".join(text_of(part(piece, "text")) for piece in content)
    return content if isinstance(content, str) else ""


def _cleaned(value: object) -> object:
    if isinstance(value, dict):
        return {storable(name): _cleaned(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_cleaned(member) for member in value]
    return storable(value) if isinstance(value, str) else value
