"""Teams, their pages, and the originals that pages cite."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from api.bearer import Caller
from schema import replies

router = APIRouter(tags=["wiki"])


@router.get("/teams")
def teams(caller: Caller) -> replies.Teams:
    """The teams that the reader belongs to, or can read something of."""
    with caller.desk() as desk:
        return desk.teams()


@router.get("/teams/{team}/pages")
def pages(
    caller: Caller,
    team: replies.Name,
    cursor: replies.Name = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> replies.Pages:
    """The pages that exist for this reader. Pass `next_cursor` as `cursor` until it is null."""
    with caller.desk() as desk:
        return desk.pages(team, cursor, limit)


@router.get("/teams/{team}/pages/{slug}")
def page(caller: Caller, team: replies.Name, slug: replies.Name) -> replies.Page:
    """One page, written from what this reader can read. Footnote n is citation n."""
    with caller.desk() as desk:
        return desk.page(team, slug)


@router.get("/items/{item}/original", response_class=Response)
def original(caller: Caller, item: replies.Name) -> Response:
    """A cited file as it is now. Of a message, or a file that holds credentials, the redacted text."""
    with caller.desk() as desk:
        found = desk.original(item)
    manner = "inline" if found.media_type in ("application/pdf", "text/plain") else "attachment"
    disposition = f"{manner}; filename*=UTF-8''{quote(found.name, safe='')}"
    return Response(found.content, media_type=found.media_type, headers={"Content-Disposition": disposition})
