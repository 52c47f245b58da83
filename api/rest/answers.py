"""The routes for questions and search."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from answers.reader_service import Event
from api import errors
from api.answer_threads import run_on_answer_thread, stream_events
from api.auth.bearer import Caller
from schema.api import responses

router = APIRouter(tags=["answers"])


@router.post("/ask")
async def ask(caller: Caller, body: responses.Question) -> responses.Answer:
    """Answers a question with citations; `answered` is false if no answer was found."""
    return await run_on_answer_thread(lambda: caller.ask(body))


def _answering(caller: Caller, body: responses.Question) -> Iterator[Event]:
    # As a dependency it runs before the stream opens, so that a bad request still gets its status.
    return caller.answering(body)


@router.post("/ask/stream", response_class=EventSourceResponse)
async def stream(events: Annotated[Iterator[Event], Depends(_answering)]) -> AsyncIterator[ServerSentEvent]:
    """Streams an answer as events: `step` while it works, `text` for each checked part, then `answer` or `error`."""
    try:
        async for event in stream_events(events):
            yield ServerSentEvent(event=type(event).__name__.lower(), data=event)
    except Exception as error:
        yield ServerSentEvent(event="error", data=errors.problem_for(error))


@router.get("/search")
async def search(caller: Caller, asked: Annotated[responses.Search, Query()]) -> responses.Results:
    """Returns the passages that best match a query, best first."""
    return await run_on_answer_thread(lambda: caller.search(asked.q, asked.team, asked.limit, asked), is_search=True)
