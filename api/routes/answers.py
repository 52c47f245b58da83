"""Questions and search."""

from collections.abc import Iterator
from typing import Annotated

import psycopg
from fastapi import APIRouter, Depends, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from answers.desk import Event
from api.bearer import Caller
from schema import replies

router = APIRouter(tags=["answers"])


@router.post("/ask")
def ask(desk: Caller, body: replies.Question) -> replies.Answer:
    """A short, cited answer. `answered` is false when the sources do not say."""
    return desk.ask(body)


def _answering(desk: Caller, body: replies.Question) -> Iterator[Event]:
    # As a dependency it runs before the stream opens, so that a bad request still gets its status.
    return desk.answering(body)


@router.post("/ask/stream", response_class=EventSourceResponse)
def stream(events: Annotated[Iterator[Event], Depends(_answering)]) -> Iterator[ServerSentEvent]:
    """The same as server-sent events: `step` while it works, `text` for each checked part, and last `answer`."""
    try:
        for each in events:
            yield ServerSentEvent(event=type(each).__name__.lower(), data=each)
    except psycopg.OperationalError:
        failure = replies.Problem(title="Service Unavailable", status=503, detail="The database is not available.")
        yield ServerSentEvent(event="error", data=failure)


@router.get("/search")
def search(
    desk: Caller,
    q: replies.Query,
    limit: Annotated[int, Query(ge=1, le=replies.MOST_RESULTS)] = 10,
    team: replies.Name | None = None,
) -> replies.Results:
    """The passages that best match, best first."""
    return desk.search(q, team, limit)
