"""The screens for reviewing claims."""

import re
from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response

from api.auth.sessions import SignedInCompliance
from api.rest.compliance import review
from api.web import markdown, rendering
from api.web.admin.forms import Sent
from schema.api import review as shapes
from schema.api.responses import Citation, Name
from schema.derived import ClaimState
from schema.errors import UsageError, parsed
from services.review.reviewer import Reviewer
from store.acl import access
from store.wiki import conventions
from text.plurals import counted

router = APIRouter(prefix="/compliance")
QUEUE = "/compliance/review"
_DONE = {"approve": "Approved", "reject": "Rejected", "flag": "Flagged", "reopen": "Reopened"}


def _reviewer(request: Request, staff: SignedInCompliance) -> Reviewer:
    return review.at_work(request, staff)


Reviewing = Annotated[Reviewer, Depends(_reviewer)]


@router.get("/review")
def queue(request: Request, who: Reviewing, wanted: Annotated[shapes.Wanted, Query()]) -> Response:
    query = urlencode(wanted.model_dump(include={"team", "state"}, exclude_none=True))
    return rendering.show(
        request,
        "review/queue.html",
        queue=review.queue(who, wanted),
        wanted=wanted,
        query=query,
        here=f"{QUEUE}?{query}&offset={wanted.offset}",
        teams=access.visible_teams(who.db, who.desk.reader),
        states=("draft", *get_args(ClaimState)),
    )


@router.get("/review/{team}/{slug}")
def page(request: Request, who: Reviewing, team: Name, slug: Name) -> Response:
    found = review.page(who, team, slug)
    cards = {each.n: claim.id for claim in reversed(found.claims) for each in claim.evidence}

    def link(citation: Citation) -> str:
        return f"#claim-{cards[citation.n]}" if citation.n in cards else rendering.citation_link(citation)

    article = markdown.article(found.page, f"{QUEUE}/{found.team}", link)
    return rendering.show(request, "review/page.html", found=found, article=article, here=request.url.path)


@router.post("/reviews")
def decide(who: Reviewing, sent: Sent) -> Response:
    if not sent.every("claims"):
        raise UsageError("Select at least one claim.")
    fields = {"claims": sent.every("claims"), "verdict": sent["verdict"], "note": sent["note"]}
    days = sent["days"] if sent["verdict"] == "approve" else ""
    done = review.decide(who, parsed(shapes.Decision, days=days or None, **fields))
    return _back(sent["then"], f"{_DONE[sent['verdict']]} {counted(done.claims, 'claim')}.")


@router.post("/resolutions")
def resolve(who: Reviewing, sent: Sent) -> Response:
    review.resolve(
        who, parsed(shapes.Resolution, claims=sent.every("claims"), keep=sent["keep"] or None, note=sent["note"])
    )
    return _back(sent["then"], "The conflict is resolved.")


@router.get("/citations/{team}")
def citations(who: Reviewing, team: Name, page: Name | None = None, format: shapes.Format = "csv") -> Response:
    return review.citations(who, team, page, format)


@router.get("/drafts")
def rules(request: Request, who: Reviewing) -> Response:
    teams, types = access.visible_teams(who.db, who.desk.reader), conventions.current(who.db).templates
    return rendering.show(request, "review/drafts.html", found=review.rules(who), teams=teams, types=types)


@router.post("/drafts")
def change(who: Reviewing, sent: Sent) -> Response:
    rule = parsed(shapes.DraftRule, team=sent["team"], type=sent["type"])
    (review.release if sent["release"] else review.hold)(who, rule)
    return rendering.redirect(
        "/compliance/drafts", "The rule is removed." if sent["release"] else "The rule is in force."
    )


def _back(then: str, news: str) -> Response:
    return rendering.redirect(then if re.fullmatch(rf"{QUEUE}[!-~]*", then) else QUEUE, news)
