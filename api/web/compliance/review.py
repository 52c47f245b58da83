"""The screens for reviewing claims."""

import re
from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response

from api import downloads
from api.auth.sessions import SignedIn, SignedInCompliance
from api.web import markdown, rendering
from api.web.forms import SubmittedForm
from schema.api import review
from schema.api.responses import Citation, Name
from schema.derived import ClaimState
from schema.errors import UsageError, validated
from services.admin.review import change_draft_rule, open_review
from services.review import decide_claims, draft_rules, review_queue
from services.review.reviewer import Reviewer
from store.acl import access
from store.wiki import conventions
from text.plurals import counted

router = APIRouter(prefix="/compliance")
QUEUE = "/compliance/review"
_DONE = {"approve": "Approved", "reject": "Rejected", "flag": "Flagged", "reopen": "Reopened"}


def _reviewer(staff: SignedInCompliance, user: SignedIn) -> Reviewer:
    return open_review(staff, user.reader_service)


Reviewing = Annotated[Reviewer, Depends(_reviewer)]


@router.get("/review")
def queue(request: Request, reviewer: Reviewing, filters: Annotated[review.QueueQuery, Query()]) -> Response:
    query = urlencode(filters.model_dump(include={"team", "state"}, exclude_none=True))
    return rendering.show(
        request,
        "review/queue.html",
        queue=review_queue.queue(reviewer, filters),
        filters=filters,
        query=query,
        here=f"{QUEUE}?{query}&offset={filters.offset}",
        teams=access.visible_teams(reviewer.db, reviewer.service.reader),
        states=("draft", *get_args(ClaimState)),
    )


@router.get("/review/{team}/{slug}")
def page(request: Request, reviewer: Reviewing, team: Name, slug: Name) -> Response:
    found = review_queue.page(reviewer, team, slug, each_claim=True)
    cards = {evidence.n: claim.id for claim in reversed(found.claims) for evidence in claim.evidence}

    def link(citation: Citation) -> str:
        return f"#claim-{cards[citation.n]}" if citation.n in cards else rendering.citation_link(citation)

    article = markdown.article(found.page, f"{QUEUE}/{found.team}", link)
    return rendering.show(request, "review/page.html", found=found, article=article, here=request.url.path)


@router.post("/reviews")
def decide(reviewer: Reviewing, form: SubmittedForm) -> Response:
    if not form.every("claims"):
        raise UsageError("Select at least one claim.")
    fields = {"claims": form.every("claims"), "verdict": form["verdict"], "note": form["note"]}
    days = form["days"] if form["verdict"] == "approve" else ""
    decided = decide_claims.decide(reviewer, validated(review.Decision, days=days or None, **fields))
    return _back(form["then"], f"{_DONE[form['verdict']]} {counted(decided.claims, 'claim')}.")


@router.post("/resolutions")
def resolve(reviewer: Reviewing, form: SubmittedForm) -> Response:
    resolution = validated(review.Resolution, claims=form.every("claims"), keep=form["keep"] or None, note=form["note"])
    decide_claims.resolve(reviewer, resolution)
    return _back(form["then"], "The conflict is resolved.")


@router.get("/citations/{team}")
def citations(reviewer: Reviewing, team: Name, page: Name | None = None, format: review.Format = "csv") -> Response:
    return downloads.citations(reviewer, team, page, format)


@router.get("/drafts")
def rules(request: Request, reviewer: Reviewing) -> Response:
    teams, types = (
        access.visible_teams(reviewer.db, reviewer.service.reader),
        conventions.current(reviewer.db).templates,
    )
    return rendering.show(
        request, "review/drafts.html", found=draft_rules.list_rules(reviewer), teams=teams, types=types
    )


@router.post("/drafts")
def change_rule(reviewer: Reviewing, form: SubmittedForm) -> Response:
    held = not form["release"]
    change_draft_rule(reviewer, validated(review.DraftRule, team=form["team"], type=form["type"]), held=held)
    return rendering.redirect("/compliance/drafts", "The rule is in force." if held else "The rule is removed.")


def _back(then: str, message: str) -> Response:
    """Returns to the review screen that the form named, and never to any other address."""
    return rendering.redirect(then if re.fullmatch(rf"{QUEUE}[!-~]*", then) else QUEUE, message)
