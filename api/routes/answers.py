"""Questions and search."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import psycopg
from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from answers.desk import Event
from api import problems
from api.bearer import Caller
from schema import replies

MOST_AT_ONCE = 32
router = APIRouter(tags=["answers"])
# A question may wait minutes for a model. On the threads that all routes share, enough of them would stop the rest.
_asking = ThreadPoolExecutor(MOST_AT_ONCE, thread_name_prefix="ask")


@router.post("/ask")
async def ask(desk: Caller, body: replies.Question) -> replies.Answer:
    """A short, cited answer. `answered` is false when the sources do not say."""
    return await asyncio.wrap_future(_asking.submit(desk.ask, body))


def _answering(desk: Caller, body: replies.Question) -> Iterator[Event]:
    # As a dependency it runs before the stream opens, so that a bad request still gets its status.
    return desk.answering(body)


@router.post("/ask/stream", response_class=EventSourceResponse)
async def stream(events: Annotated[Iterator[Event], Depends(_answering)]) -> AsyncIterator[ServerSentEvent]:
    """The same as server-sent events: `step` while it works, `text` for each checked part, last `answer` or `error`."""
    try:
        while event := await asyncio.wrap_future(_asking.submit(lambda: next(events, None))):
            yield ServerSentEvent(event=type(event).__name__.lower(), data=event)
    except psycopg.OperationalError:
        yield ServerSentEvent(event="error", data=problems.document(503, problems.UNAVAILABLE))
    except Exception:  # the status has been sent, so no handler can tell of it
        logging.getLogger(__name__).exception("A streamed answer failed.")
        yield ServerSentEvent(event="error", data=problems.document(500, problems.FAILED))


@router.get("/search")
def search(
    desk: Caller,
    q: replies.Query,
    limit: Annotated[int, Query(ge=1, le=replies.MOST_RESULTS)] = 10,
    team: replies.Name | None = None,
) -> replies.Results:
    """The passages that best match, best first."""
    return desk.search(q, team, limit)
