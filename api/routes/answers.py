"""Questions and search."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.bearer import Caller
from schema import replies

router = APIRouter(tags=["answers"])


@router.post("/ask")
def ask(caller: Caller, body: replies.Question) -> replies.Answer:
    """A short answer in the sources' own words. `answered` is false when they do not say."""
    with caller.desk() as desk:
        return desk.ask(body.question, body.team)


@router.get("/search")
def search(
    caller: Caller,
    q: replies.Query,
    limit: Annotated[int, Query(ge=1, le=replies.MOST_RESULTS)] = 10,
    team: replies.Name | None = None,
) -> replies.Results:
    """The passages that best match, best first."""
    with caller.desk() as desk:
        return desk.search(q, team, limit)
