"""Teams, their pages, and the originals that pages cite."""

from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from api.bearer import Caller
from schema import replies

router = APIRouter(tags=["wiki"])
AsOf = Annotated[date | None, Query(description="Use only what had been stated by this day.")]


@router.get("/teams")
def teams(desk: Caller) -> replies.Teams:
    """The teams that the reader belongs to, or can read something of."""
    return desk.teams()


@router.get("/teams/{team}/pages")
def pages(
    desk: Caller,
    team: replies.Name,
    cursor: replies.Name = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    as_of: AsOf = None,
) -> replies.Pages:
    """The pages that exist for this reader. Pass `next_cursor` as `cursor` until it is null."""
    return desk.pages(team, cursor, limit, as_of)


@router.get("/teams/{team}/pages/{slug}")
def page(desk: Caller, team: replies.Name, slug: replies.Name, as_of: AsOf = None) -> replies.Page:
    """One page, written from what this reader can read. Footnote n is citation n."""
    return desk.page(team, slug, as_of)


@router.get("/teams/{team}/pages/{slug}/changes")
def changes(desk: Caller, team: replies.Name, slug: replies.Name, since: date) -> replies.Changes:
    """The statements that a page has gained and lost after a day. Those of deleted items are not among them."""
    return desk.changes(team, slug, since)


@router.post("/teams/{team}/pages", status_code=201)
def save(desk: Caller, team: replies.Name, body: replies.Saving) -> replies.PageReference:
    """Keeps one of your answers as a page of a team of yours, for as long as its evidence stands."""
    return desk.save(team, body)


@router.delete("/teams/{team}/pages/{slug}", status_code=204)
def unsave(desk: Caller, team: replies.Name, slug: replies.Name) -> None:
    """Removes a saved answer, if you saved it or are an admin."""
    desk.unsave(team, slug)


@router.get("/items/{item}/original", response_class=Response)
def original(desk: Caller, item: replies.Name) -> Response:
    """A cited file as it is now. Of a message, or a file that holds credentials, the redacted text."""
    found = desk.original(item)
    manner = "inline" if found.media_type in ("application/pdf", "text/plain") else "attachment"
    disposition = f"{manner}; filename*=UTF-8''{quote(found.name, safe='')}"
    return Response(found.content, media_type=found.media_type, headers={"Content-Disposition": disposition})
