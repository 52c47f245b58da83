"""What code may add to a line of the service's log, which withholds all other text that is not written in the code."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType


class Public(str):
    """Its maker vouches that it holds no content, no restricted name and no secret."""


SUBJECT: ContextVar[Mapping[str, object]] = ContextVar("subject", default=MappingProxyType({}))


@contextmanager
def about(**fields: Public | int) -> Iterator[None]:
    """Each line that is logged meanwhile gets these fields."""
    token = SUBJECT.set({**SUBJECT.get(), **fields})
    try:
        yield
    finally:
        SUBJECT.reset(token)
