"""A citation's source, with the quote marked in it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from answers.browse import quote_context
from api.auth.sessions import SignedIn
from api.rest.wiki import original
from api.web import rendering
from schema.api.responses import Name

router = APIRouter()
Number = Annotated[int, Query(ge=0, le=2**31 - 1)]


@router.get("/source/{item}")
def source(
    request: Request,
    visitor: SignedIn,
    item: Name,
    revision: Number = 0,
    start: Number = 0,
    end: Number = 0,
    whole: bool = False,
) -> Response:
    place = quote_context.QuoteLocation(item=item, revision=revision, start=start, end=end)
    return rendering.show(
        request, "source.html", place=place, found=quote_context.around(visitor.desk, place, whole=whole)
    )


@router.get("/source/{item}/page.png")
def picture(visitor: SignedIn, item: Name, revision: Number = 0, start: Number = 0, end: Number = 0) -> Response:
    place = quote_context.QuoteLocation(item=item, revision=revision, start=start, end=end)
    return Response(quote_context.picture(visitor.desk, place), media_type="image/png")


@router.get("/source/{item}/original")
def download(visitor: SignedIn, item: Name) -> Response:
    return original(visitor.desk, item)
