"""Runs questions on threads of their own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
MOST_AT_ONCE = 32
# A question may wait minutes for a model. On the threads that all routes share, enough of them would stop the rest.
_asking = ThreadPoolExecutor(MOST_AT_ONCE, thread_name_prefix="ask")


async def apart(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_asking.submit(work))


async def drawn(events: Iterator[T]) -> AsyncIterator[T]:
    while event := await apart(lambda: next(events, None)):
        yield event
