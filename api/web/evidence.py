"""A citation's source, with the quote marked in it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from answers import context
from api.routes.wiki import original
from api.web import pages
from api.web.visitor import SignedIn
from schema.replies import Name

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
    place = context.Place(item=item, revision=revision, start=start, end=end)
    return pages.show(request, "source.html", place=place, found=context.around(visitor.desk, place, whole=whole))


@router.get("/source/{item}/page.png")
def picture(visitor: SignedIn, item: Name, revision: Number = 0, start: Number = 0, end: Number = 0) -> Response:
    place = context.Place(item=item, revision=revision, start=start, end=end)
    return Response(context.picture(visitor.desk, place), media_type="image/png")


@router.get("/source/{item}/original")
def download(visitor: SignedIn, item: Name) -> Response:
    return original(visitor.desk, item)
