"""The screen on which a team's owner and admins accept or dismiss proposed pages."""

from fastapi import APIRouter, Request, Response

from answers.feedback.answered_questions import MIN_PEOPLE
from api.answer_threads import run_on_answer_thread
from api.auth.sessions import SignedIn
from api.web import rendering
from api.web.forms import FormText
from schema.api.proposals import ProposalAcceptance
from schema.api.responses import Name
from schema.errors import validated
from services.proposals import decide_proposals, find_proposals

router = APIRouter(prefix="/proposals")


@router.get("")
def list_proposals(request: Request, user: SignedIn) -> Response:
    found = find_proposals.list_proposals(user.reader_service)
    return rendering.show(request, "proposals.html", min_people=MIN_PEOPLE, **dict(found))


@router.post("/{proposal}/accept")
async def accept(request: Request, user: SignedIn, proposal: Name, question: FormText = "") -> Response:
    request.app.state.limits.spend("question", user.email)
    reworded = validated(ProposalAcceptance, question=question).question
    page = await run_on_answer_thread(lambda: decide_proposals.accept(user.reader_service, proposal, reworded))
    return rendering.redirect(f"/wiki/{page.team}/{page.slug}", "Saved. The page stays while the text it cites does.")


@router.post("/{proposal}/dismiss")
def dismiss(user: SignedIn, proposal: Name) -> Response:
    decide_proposals.dismiss(user.reader_service, proposal)
    return rendering.redirect("/proposals", "Dismissed. That question will not be proposed again.")
