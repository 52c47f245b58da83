"""Corrections, which anyone can propose."""

from fastapi import APIRouter

from answers import corrections
from api.bearer import Caller
from jobs.review import correcting
from schema import review as shapes
from schema.replies import Name

router = APIRouter(prefix="/corrections", tags=["corrections"])


@router.get("")
def listed(desk: Caller) -> shapes.Corrections:
    """The latest 200 that you proposed or were sent, the open ones first."""
    return correcting.listed(desk)


@router.post("", status_code=201)
def propose(desk: Caller, body: shapes.NewCorrection) -> shapes.Proposed:
    """Sends a correction of an answer or a quote to the team's owner."""
    with desk.store.writing() as db:
        return corrections.propose(db, desk.reader, body.text, body.about)


@router.post("/{correction}")
def decide(desk: Caller, correction: Name, body: shapes.Ruling) -> shapes.Correction:
    """Accepts or rejects one that was sent to you."""
    correcting.decide(desk.store, desk.reader, correction, body)
    return correcting.listed(desk, correction).corrections[0]
