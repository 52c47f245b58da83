"""The routes for reviewing claims."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from api import downloads
from api.auth.bearer import Caller, Compliance
from schema.api import review
from schema.api.responses import Name
from services.admin.review import change_draft_rule, open_review
from services.review import decide_claims, draft_rules, review_queue
from services.review.reviewer import Reviewer

router = APIRouter(prefix="/compliance", tags=["review"])


def _reviewer(staff: Compliance, caller: Caller) -> Reviewer:
    return open_review(staff, caller)


Reviewing = Annotated[Reviewer, Depends(_reviewer)]


@router.get("/claims")
def queue(reviewer: Reviewing, query: Annotated[review.QueueQuery, Query()]) -> review.Queue:
    """Lists the claims you can read that are waiting for review, or that are in the given state."""
    return review_queue.queue(reviewer, query)


@router.get("/claims/{team}/{slug}")
def page(reviewer: Reviewing, team: Name, slug: Name) -> review.Dossier:
    """Returns a page including its drafts, with each claim beside its evidence."""
    return review_queue.page(reviewer, team, slug)


@router.post("/reviews")
def decide(reviewer: Reviewing, body: review.Decision) -> review.Decided:
    """Approves, rejects, flags or reopens claims, and changes none of them if any has changed since you read it."""
    return decide_claims.decide(reviewer, body)


@router.post("/resolutions")
def resolve(reviewer: Reviewing, body: review.Resolution) -> review.Decided:
    """Resolves a conflict between claims, by keeping one of them or by recording that they do not conflict."""
    return decide_claims.resolve(reviewer, body)


@router.get("/citations/{team}", response_class=Response)
def citations(reviewer: Reviewing, team: Name, page: Name | None = None, format: review.Format = "csv") -> Response:
    """Downloads the citations of a wiki or of one page, as CSV or printable HTML."""
    return downloads.citations(reviewer, team, page, format)


@router.get("/drafts")
def rules(reviewer: Reviewing) -> review.DraftRules:
    """Lists the draft rules, which name the teams and page types whose claims are hidden until they are approved."""
    return draft_rules.list_rules(reviewer)


@router.post("/drafts")
def hold(reviewer: Reviewing, body: review.DraftRule) -> review.DraftRules:
    """Adds a draft rule, which also takes the claims that are not approved yet off the pages."""
    return change_draft_rule(reviewer, body, held=True)


@router.delete("/drafts")
def release(reviewer: Reviewing, rule: Annotated[review.DraftRule, Query()]) -> review.DraftRules:
    """Removes a draft rule, which publishes its drafts."""
    return change_draft_rule(reviewer, rule, held=False)
