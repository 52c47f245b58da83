"""Corrections that the visitor proposes, or has to decide."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from answers import corrections
from api.web import pages
from api.web.evidence import Number
from api.web.visitor import SignedIn
from jobs.review import correcting
from schema.errors import parsed
from schema.replies import Name
from schema.review import Quoted, Ruling

router = APIRouter()
Typed = Annotated[str, Form()]


@router.get("/corrections")
def listed(request: Request, visitor: SignedIn) -> Response:
    return pages.show(request, "corrections.html", corrections=correcting.listed(visitor.desk).corrections)


@router.post("/source/{item}/correct")
def propose(
    visitor: SignedIn, item: Name, revision: Number = 0, start: Number = 0, end: Number = 0, text: Typed = ""
) -> Response:
    with visitor.desk.store.writing() as db:
        quote = Quoted(item=item, revision=revision, start=start, end=end)
        proposed = corrections.propose(db, visitor.desk.reader, text, quote)
    return pages.redirect("/corrections", corrections.receipt(proposed))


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
    outcome = correcting.decide(visitor.desk.store, visitor.desk.reader, correction, ruling)
    return pages.redirect("/corrections", outcome)
