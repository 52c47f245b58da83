"""The routes for teams, their pages, and the originals that pages cite."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Response

from answers.browse import areas
from api import downloads
from api.auth.bearer import Caller
from schema.api import navigation, responses

router = APIRouter(tags=["wiki"])
AsOf = Annotated[date | None, Query(description="Use only what had been stated by this day.")]


@router.get("/teams")
def teams(caller: Caller) -> responses.Teams:
    """Lists the teams that you belong to, or in whose wikis you can read something."""
    return caller.teams()


@router.get("/teams/{team}/areas")
def area(
    caller: Caller,
    team: responses.Name,
    area: Annotated[navigation.AreaId, Query(description="An area's id. Leave it out for the front page.")] = "",
    as_of: AsOf = None,
) -> navigation.Area:
    """Returns a wiki's front page, or one of the areas that it leads to, with a line about each entry."""
    return areas.area(caller, team, area, as_of)


@router.get("/teams/{team}/pages")
def pages(
    caller: Caller,
    team: responses.Name,
    cursor: responses.Name = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    as_of: AsOf = None,
) -> responses.Pages:
    """Lists the pages of a wiki that you can read; pass `next_cursor` as `cursor` until it is null."""
    return caller.pages(team, cursor, limit, as_of)


@router.get("/teams/{team}/pages/{slug}")
def page(caller: Caller, team: responses.Name, slug: responses.Name, as_of: AsOf = None) -> responses.Page:
    """Returns one page, written from what you can read, in which footnote n is citation n."""
    return caller.page(team, slug, as_of)


@router.get("/teams/{team}/pages/{slug}/changes")
def changes(caller: Caller, team: responses.Name, slug: responses.Name, since: date) -> responses.Changes:
    """Lists the statements that a page has gained and lost after a given day, except those from deleted items."""
    return caller.changes(team, slug, since)


@router.post("/teams/{team}/pages", status_code=201)
def save(caller: Caller, team: responses.Name, body: responses.Saving) -> responses.PageReference:
    """Saves one of your answers as a page in a wiki of yours, for as long as the text that it cites stays."""
    return caller.save(team, body)


@router.delete("/teams/{team}/pages/{slug}", status_code=204)
def unsave(caller: Caller, team: responses.Name, slug: responses.Name) -> None:
    """Removes a saved answer, if you saved it or are an admin."""
    caller.unsave(team, slug)


@router.get("/items/{item}/original", response_class=Response)
def original(caller: Caller, item: responses.Name) -> Response:
    """Downloads the current version of a cited file, or the redacted text of a message or a file with credentials."""
    return downloads.original(caller, item)
