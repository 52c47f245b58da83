"""The routes for proposed pages, which a team's owner and admins decide on."""

from fastapi import APIRouter, Request

from api.answer_threads import run_on_answer_thread
from api.auth.bearer import Caller
from schema.api.proposals import PageProposals, ProposalAcceptance
from schema.api.responses import Name, PageReference
from services.proposals import decide_proposals, find_proposals

router = APIRouter(prefix="/proposals", tags=["proposals"])


@router.get("")
def listed(caller: Caller) -> PageProposals:
    """Lists up to 100 questions that many people asked, for the teams that you own or are an admin and a member of."""
    return find_proposals.list_proposals(caller)


@router.post("/{proposal}/accept", status_code=201)
async def accept(
    request: Request, caller: Caller, proposal: Name, body: ProposalAcceptance | None = None
) -> PageReference:
    """Answers a proposed question from what the whole team can read, and saves the answer as a page."""
    request.app.state.limits.spend("question", str(caller.reader.email))
    return await run_on_answer_thread(
        lambda: decide_proposals.accept(caller, proposal, body.question if body else None)
    )


@router.delete("/{proposal}", status_code=204)
def dismiss(caller: Caller, proposal: Name) -> None:
    """Dismisses a proposed question for good."""
    decide_proposals.dismiss(caller, proposal)
