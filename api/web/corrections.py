"""Corrections that the visitor proposed, or has to decide."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from answers import feedback
from api.web import pages
from api.web.visitor import SignedIn
from schema.replies import Name

router = APIRouter()


@router.get("/corrections")
def listed(request: Request, visitor: SignedIn) -> Response:
    with visitor.desk.store.reading() as db:
        found = feedback.corrections(db, visitor.desk.reader)
    return pages.show(request, "corrections.html", corrections=found, cite=visitor.desk.citations)


@router.post("/corrections/{correction}")
def decide(
    visitor: SignedIn,
    correction: Name,
    verdict: Annotated[Literal["accept", "reject"], Form()],
    note: Annotated[str, Form()] = "",
) -> Response:
    with visitor.desk.store.writing() as db:
        feedback.decide(db, visitor.desk.reader, correction, accept=verdict == "accept", note=note)
    accepted = "Accepted. Now change the source, and the wiki will follow."
    return pages.redirect("/corrections", accepted if verdict == "accept" else "Rejected.")
