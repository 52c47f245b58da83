"""Marks the text that may appear in the service's log. The log withholds every other value."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Self

WITHHELD = "[withheld]"
CONTEXT: ContextVar[Mapping[str, object]] = ContextVar("log_context", default=MappingProxyType({}))


class Public(str):
    """Text that holds no content, no restricted name and no secret, so the log may show all of it."""


class Loggable(str):
    """A notice or error message, made from a constant template with `%s` for each value.

    As a string it is the whole message. The log shows `redacted`, which has only the public values filled in.
    """

    redacted: str

    def __new__(cls, template: str, *values: object) -> Self:
        message = super().__new__(cls, template % values if values else template)
        message.redacted = template % tuple(map(redact, values)) if values else template
        return message


def redact(value: object) -> str | int | float:
    """What the log may show of a value. For an exception, that is what it may show of its message."""
    if isinstance(value, BaseException) and len(value.args) == 1 and isinstance(value.args[0], str):
        value = value.args[0]
    if isinstance(value, Loggable):
        return value.redacted
    return value if isinstance(value, Public | int | float) else WITHHELD


@contextmanager
def log_context(**fields: Public | int) -> Iterator[None]:
    """Adds these fields to each line that is logged inside the block."""
    token = CONTEXT.set({**CONTEXT.get(), **fields})
    try:
        yield
    finally:
        CONTEXT.reset(token)
