"""Questions and search."""

from collections.abc import AsyncIterator, Iterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from answers.reader_service import Event
from api import errors
from api.answer_threads import apart, drawn
from api.auth.bearer import Caller
from schema.api import responses

router = APIRouter(tags=["answers"])


@router.post("/ask")
async def ask(desk: Caller, body: responses.Question) -> responses.Answer:
    """A short, cited answer. `answered` is false when the sources do not say."""
    return await apart(lambda: desk.ask(body))


def _answering(desk: Caller, body: responses.Question) -> Iterator[Event]:
    # As a dependency it runs before the stream opens, so that a bad request still gets its status.
    return desk.answering(body)


@router.post("/ask/stream", response_class=EventSourceResponse)
async def stream(events: Annotated[Iterator[Event], Depends(_answering)]) -> AsyncIterator[ServerSentEvent]:
    """The same as server-sent events: `step` while it works, `text` for each checked part, last `answer` or `error`."""
    try:
        async for event in drawn(events):
            yield ServerSentEvent(event=type(event).__name__.lower(), data=event)
    except Exception as error:
        yield ServerSentEvent(event="error", data=errors.of(error))


@router.get("/search")
async def search(
    desk: Caller,
    q: responses.Query,
    limit: Annotated[int, Query(ge=1, le=responses.MAX_RESULTS)] = 10,
    team: responses.Name | None = None,
) -> responses.Results:
    """The passages that best match, best first."""
    return await apart(lambda: desk.search(q, team, limit), is_search=True)
