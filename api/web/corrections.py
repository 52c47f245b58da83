"""The screen for the corrections that the user has proposed, or has to accept or reject."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from answers.feedback import corrections
from api.auth.sessions import SignedIn
from api.parameters import Position
from api.web import rendering
from api.web.forms import FormText
from schema.api.responses import Name
from schema.api.review import Quoted, Ruling
from schema.errors import validated
from services.review import decide_corrections

router = APIRouter()


@router.get("/corrections")
def list_corrections(request: Request, user: SignedIn) -> Response:
    return rendering.show(
        request, "corrections.html", corrections=decide_corrections.list_corrections(user.reader_service).corrections
    )


@router.post("/source/{item}/correct")
def propose(
    user: SignedIn, item: Name, revision: Position = 0, start: Position = 0, end: Position = 0, text: FormText = ""
) -> Response:
    with user.reader_service.store.writing() as db:
        quote = Quoted(item=item, revision=revision, start=start, end=end)
        proposed = corrections.propose(db, user.reader_service.reader, text, quote)
    return rendering.redirect("/corrections", corrections.receipt(proposed))


@router.post("/corrections/{correction}")
def decide(
    user: SignedIn,
    correction: Name,
    verdict: Annotated[Literal["accept", "reject"], Form()],
    replaces: FormText = "",
    sentence: FormText = "",
    note: FormText = "",
) -> Response:
    choice = {"replaces": 0} if sentence == "none" else {"replaces": replaces or None, "sentence": sentence or None}
    ruling = validated(Ruling, accept=verdict == "accept", note=note, **choice)
    outcome = decide_corrections.decide(user.reader_service.store, user.reader_service.reader, correction, ruling)
    return rendering.redirect("/corrections", outcome)
