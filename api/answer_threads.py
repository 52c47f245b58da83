"""Runs questions and searches on threads of their own."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
MAX_AT_ONCE = 32
# A question may wait minutes for a model. On the threads that all routes share, enough of them would stop the rest.
_asking = ThreadPoolExecutor(MAX_AT_ONCE, thread_name_prefix="ask")
# Searches wait their turn at the reranker, and must neither hold up pages nor be held up by a model.
_searching = ThreadPoolExecutor(MAX_AT_ONCE // 2, thread_name_prefix="search")


async def run_on_answer_thread(work: Callable[[], T], *, is_search: bool = False) -> T:
    return await asyncio.wrap_future((_searching if is_search else _asking).submit(copy_context().run, work))


async def stream_events(events: Iterator[T]) -> AsyncIterator[T]:
    """Produces each event of an answer on one of those threads."""
    while event := await run_on_answer_thread(lambda: next(events, None)):
        yield event
