"""The screen that shows a citation's source, with the quote marked in it."""

from fastapi import APIRouter, Request, Response

from answers.browse import pictures, quote_context
from api import downloads
from api.auth.sessions import SignedIn
from api.parameters import Position
from api.web import rendering
from schema.api.responses import Name

router = APIRouter()


@router.get("/source/{item}")
def source(
    request: Request,
    user: SignedIn,
    item: Name,
    revision: Position = 0,
    start: Position = 0,
    end: Position = 0,
    whole: bool = False,
) -> Response:
    place = quote_context.QuoteLocation(item=item, revision=revision, start=start, end=end)
    return rendering.show(
        request, "source.html", place=place, found=quote_context.around(user.reader_service, place, whole=whole)
    )


@router.get("/source/{item}/page.png")
def picture(user: SignedIn, item: Name, revision: Position = 0, start: Position = 0, end: Position = 0) -> Response:
    place = quote_context.QuoteLocation(item=item, revision=revision, start=start, end=end)
    return Response(quote_context.picture(user.reader_service, place), media_type="image/png")


@router.get("/source/{item}/pictures/{key}")
def document_picture(user: SignedIn, item: Name, key: Name, revision: Position = 0) -> Response:
    return Response(pictures.load(user.reader_service, item, revision, key), media_type="image/webp")


@router.get("/source/{item}/original")
def download(user: SignedIn, item: Name) -> Response:
    return downloads.original(user.reader_service, item)
