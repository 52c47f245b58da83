"""Reviewing claims, for compliance staff and admins."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response

from api.auth.bearer import AdminContext, Compliance, reader_service_of
from schema.api import review
from schema.api.responses import Name
from services.review import decide_claims, draft_rules, export, review_queue, reviewer
from services.review.reviewer import Reviewer

router = APIRouter(prefix="/compliance", tags=["review"])
# Units to which a new rule is applied before the reply.
AT_ONCE = 200


def at_work(request: Request, staff: AdminContext) -> Reviewer:
    return reviewer.opened(reader_service_of(request, staff.reader), staff.db, staff.reader)


def _reviewer(request: Request, staff: Compliance) -> Reviewer:
    return at_work(request, staff)


Reviewing = Annotated[Reviewer, Depends(_reviewer)]


@router.get("/claims")
def queue(who: Reviewing, wanted: Annotated[review.Wanted, Query()]) -> review.Queue:
    """The claims that wait for review, or those in one state, among what you can read."""
    return review_queue.queue(who, wanted)


@router.get("/claims/{team}/{slug}")
def page(who: Reviewing, team: Name, slug: Name) -> review.Dossier:
    """A page with its drafts, and each of its claims beside the evidence."""
    return review_queue.page(who, team, slug)


@router.post("/reviews")
def decide(who: Reviewing, body: review.Decision) -> review.Decided:
    """Approves, rejects, flags or reopens claims: all of them, or none if any has changed."""
    return decide_claims.decide(who, body)


@router.post("/resolutions")
def resolve(who: Reviewing, body: review.Resolution) -> review.Decided:
    """Ends a conflict, by keeping one side or by finding that they all hold."""
    return decide_claims.resolve(who, body)


@router.get("/citations/{team}", response_class=Response)
def citations(who: Reviewing, team: Name, page: Name | None = None, format: review.Format = "csv") -> Response:
    """A team's citations, or one page's, as CSV or printable HTML."""
    made = export.make(who, team, page, format)
    manner = "inline" if format == "html" else "attachment"
    headers = {
        "Content-Disposition": f"{manner}; filename*=UTF-8''{quote(made.name, safe='')}",
        "Content-Security-Policy": f"default-src 'none'; style-src '{export.style_hash()}'; frame-ancestors 'none'",
    }
    return Response(made.content, 200, headers, made.media_type)


@router.get("/drafts")
def rules(who: Reviewing) -> review.DraftRules:
    """The teams and types of page whose claims are held until they are approved."""
    return draft_rules.listed(who)


@router.post("/drafts")
def hold(who: Reviewing, body: review.DraftRule) -> review.DraftRules:
    """Adds such a rule. It also takes what is not approved yet off the pages."""
    return draft_rules.change(who, body, held=True, most=AT_ONCE)


@router.delete("/drafts")
def release(who: Reviewing, rule: Annotated[review.DraftRule, Query()]) -> review.DraftRules:
    """Removes one."""
    return draft_rules.change(who, rule, held=False, most=AT_ONCE)
