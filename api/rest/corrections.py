"""Corrections, which anyone can propose."""

from fastapi import APIRouter

from answers.feedback import corrections
from api.auth.bearer import Caller
from schema.api import review
from schema.api.responses import Name
from services.review import decide_corrections

router = APIRouter(prefix="/corrections", tags=["corrections"])


@router.get("")
def listed(desk: Caller) -> review.Corrections:
    """The latest 200 that you proposed or were sent, the open ones first."""
    return decide_corrections.listed(desk)


@router.post("", status_code=201)
def propose(desk: Caller, body: review.NewCorrection) -> review.Proposed:
    """Sends a correction of an answer or a quote to the team's owner."""
    with desk.store.writing() as db:
        return corrections.propose(db, desk.reader, body.text, body.about)


@router.post("/{correction}")
def decide(desk: Caller, correction: Name, body: review.Ruling) -> review.Correction:
    """Accepts or rejects one that was sent to you."""
    decide_corrections.decide(desk.store, desk.reader, correction, body)
    return decide_corrections.listed(desk, correction).corrections[0]
