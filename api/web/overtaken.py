"""The screen for documents that chat has overtaken."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from api.auth.sessions import SignedIn
from api.web import rendering
from schema.api.overtaken import OvertakenQuery
from schema.api.responses import Name
from schema.derived import ChangeVerdict
from services.overtaken import decide, listing

router = APIRouter()


@router.get("/overtaken")
def list_overtaken(request: Request, user: SignedIn, query: Annotated[OvertakenQuery, Query()]) -> Response:
    found, oversees = listing.listed(user.reader_service, query), listing.may_list_unowned(user.reader_service)
    return rendering.show(request, "overtaken.html", found=found, query=query, oversees=oversees)


@router.post("/overtaken/{change}/{verdict}")
def decide_on_change(user: SignedIn, change: Name, verdict: ChangeVerdict) -> Response:
    return rendering.redirect("/overtaken", decide.decide(user.reader_service, change, verdict).result)
