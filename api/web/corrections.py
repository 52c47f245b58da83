"""Corrections that the visitor proposes, or has to decide."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from answers.feedback import corrections
from api.auth.sessions import SignedIn
from api.web import rendering
from api.web.source_view import Number
from schema.api.responses import Name
from schema.api.review import Quoted, Ruling
from schema.errors import parsed
from services.review import decide_corrections

router = APIRouter()
Typed = Annotated[str, Form()]


@router.get("/corrections")
def listed(request: Request, visitor: SignedIn) -> Response:
    return rendering.show(request, "corrections.html", corrections=decide_corrections.listed(visitor.desk).corrections)


@router.post("/source/{item}/correct")
def propose(
    visitor: SignedIn, item: Name, revision: Number = 0, start: Number = 0, end: Number = 0, text: Typed = ""
) -> Response:
    with visitor.desk.store.writing() as db:
        quote = Quoted(item=item, revision=revision, start=start, end=end)
        proposed = corrections.propose(db, visitor.desk.reader, text, quote)
    return rendering.redirect("/corrections", corrections.receipt(proposed))


@router.post("/corrections/{correction}")
def decide(
    visitor: SignedIn,
    correction: Name,
    verdict: Annotated[Literal["accept", "reject"], Form()],
    replaces: Typed = "",
    sentence: Typed = "",
    note: Typed = "",
) -> Response:
    choice = {"replaces": 0} if sentence == "none" else {"replaces": replaces or None, "sentence": sentence or None}
    ruling = parsed(Ruling, accept=verdict == "accept", note=note, **choice)
    outcome = decide_corrections.decide(visitor.desk.store, visitor.desk.reader, correction, ruling)
    return rendering.redirect("/corrections", outcome)
