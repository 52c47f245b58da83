"""The routes for corrections, which anyone can propose."""

from fastapi import APIRouter

from answers.feedback import corrections
from api.auth.bearer import Caller
from schema.api import review
from schema.api.responses import Name
from services.review import decide_corrections

router = APIRouter(prefix="/corrections", tags=["corrections"])


@router.get("")
def listed(caller: Caller) -> review.Corrections:
    """Lists the latest 200 corrections that you proposed or received, open ones first."""
    return decide_corrections.list_corrections(caller)


@router.post("", status_code=201)
def propose(caller: Caller, body: review.NewCorrection) -> review.Proposed:
    """Sends a correction of an answer or a quote to the team's owner."""
    with caller.store.writing() as db:
        return corrections.propose(db, caller.reader, body.text, body.about)


@router.post("/{correction}")
def decide(caller: Caller, correction: Name, body: review.Ruling) -> review.Correction:
    """Accepts or rejects a correction that was sent to you."""
    decide_corrections.decide(caller.store, caller.reader, correction, body)
    return decide_corrections.list_corrections(caller, correction).corrections[0]
