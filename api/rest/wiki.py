"""Teams, their pages, and the originals that pages cite."""

from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from api.auth.bearer import Caller
from schema.api import responses

router = APIRouter(tags=["wiki"])
AsOf = Annotated[date | None, Query(description="Use only what had been stated by this day.")]


@router.get("/teams")
def teams(desk: Caller) -> responses.Teams:
    """The teams that the reader belongs to, or can read something of."""
    return desk.teams()


@router.get("/teams/{team}/pages")
def pages(
    desk: Caller,
    team: responses.Name,
    cursor: responses.Name = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    as_of: AsOf = None,
) -> responses.Pages:
    """The pages that exist for this reader. Pass `next_cursor` as `cursor` until it is null."""
    return desk.pages(team, cursor, limit, as_of)


@router.get("/teams/{team}/pages/{slug}")
def page(desk: Caller, team: responses.Name, slug: responses.Name, as_of: AsOf = None) -> responses.Page:
    """One page, written from what this reader can read. Footnote n is citation n."""
    return desk.page(team, slug, as_of)


@router.get("/teams/{team}/pages/{slug}/changes")
def changes(desk: Caller, team: responses.Name, slug: responses.Name, since: date) -> responses.Changes:
    """The statements that a page has gained and lost after a day. Those of deleted items are not among them."""
    return desk.changes(team, slug, since)


@router.post("/teams/{team}/pages", status_code=201)
def save(desk: Caller, team: responses.Name, body: responses.Saving) -> responses.PageReference:
    """Keeps one of your answers as a page of a team of yours, for as long as its evidence stands."""
    return desk.save(team, body)


@router.delete("/teams/{team}/pages/{slug}", status_code=204)
def unsave(desk: Caller, team: responses.Name, slug: responses.Name) -> None:
    """Removes a saved answer, if you saved it or are an admin."""
    desk.unsave(team, slug)


@router.get("/items/{item}/original", response_class=Response)
def original(desk: Caller, item: responses.Name) -> Response:
    """A cited file as it is now. Of a message, or a file that holds credentials, the redacted text."""
    found = desk.original(item)
    manner = "inline" if found.media_type in ("application/pdf", "text/plain") else "attachment"
    disposition = f"{manner}; filename*=UTF-8''{quote(found.name, safe='')}"
    return Response(found.content, media_type=found.media_type, headers={"Content-Disposition": disposition})
