"""The screens for reviewing claims."""

import re
from typing import Annotated, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response

from api.routes import review as routes
from api.web import markdown, pages
from api.web.admin.forms import Sent
from api.web.visitor import SignedInCompliance
from jobs.review.reviewer import Reviewer
from schema import review as shapes
from schema.counts import counted
from schema.derived import ClaimState
from schema.errors import UsageError, parsed
from schema.replies import Citation, Name
from store import access, conventions

router = APIRouter(prefix="/compliance")
QUEUE = "/compliance/review"
_DONE = {"approve": "Approved", "reject": "Rejected", "flag": "Flagged", "reopen": "Reopened"}


def _reviewer(request: Request, staff: SignedInCompliance) -> Reviewer:
    return routes.at_work(request, staff)


Reviewing = Annotated[Reviewer, Depends(_reviewer)]


@router.get("/review")
def queue(request: Request, who: Reviewing, wanted: Annotated[shapes.Wanted, Query()]) -> Response:
    query = urlencode(wanted.model_dump(include={"team", "state"}, exclude_none=True))
    return pages.show(
        request,
        "review/queue.html",
        queue=routes.queue(who, wanted),
        wanted=wanted,
        query=query,
        here=f"{QUEUE}?{query}&offset={wanted.offset}",
        teams=access.visible_teams(who.db, who.desk.reader),
        states=("draft", *get_args(ClaimState)),
    )


@router.get("/review/{team}/{slug}")
def page(request: Request, who: Reviewing, team: Name, slug: Name) -> Response:
    found = routes.page(who, team, slug)
    cards = {each.n: claim.id for claim in reversed(found.claims) for each in claim.evidence}

    def link(citation: Citation) -> str:
        return f"#claim-{cards[citation.n]}" if citation.n in cards else pages.citation_link(citation)

    article = markdown.article(found.page, f"{QUEUE}/{found.team}", link)
    return pages.show(request, "review/page.html", found=found, article=article, here=request.url.path)


@router.post("/reviews")
def decide(who: Reviewing, sent: Sent) -> Response:
    if not sent.every("claims"):
        raise UsageError("Select at least one claim.")
    fields = {"claims": sent.every("claims"), "verdict": sent["verdict"], "note": sent["note"]}
    days = sent["days"] if sent["verdict"] == "approve" else ""
    done = routes.decide(who, parsed(shapes.Decision, days=days or None, **fields))
    return _back(sent["then"], f"{_DONE[sent['verdict']]} {counted(done.claims, 'claim')}.")


@router.post("/resolutions")
def resolve(who: Reviewing, sent: Sent) -> Response:
    routes.resolve(
        who, parsed(shapes.Resolution, claims=sent.every("claims"), keep=sent["keep"] or None, note=sent["note"])
    )
    return _back(sent["then"], "The conflict is resolved.")


@router.get("/citations/{team}")
def citations(who: Reviewing, team: Name, page: Name | None = None, format: shapes.Format = "csv") -> Response:
    return routes.citations(who, team, page, format)


@router.get("/drafts")
def rules(request: Request, who: Reviewing) -> Response:
    teams, types = access.visible_teams(who.db, who.desk.reader), conventions.current(who.db).templates
    return pages.show(request, "review/drafts.html", found=routes.rules(who), teams=teams, types=types)


@router.post("/drafts")
def change(who: Reviewing, sent: Sent) -> Response:
    rule = parsed(shapes.DraftRule, team=sent["team"], type=sent["type"])
    (routes.release if sent["release"] else routes.hold)(who, rule)
    return pages.redirect("/compliance/drafts", "The rule is removed." if sent["release"] else "The rule is in force.")


def _back(then: str, news: str) -> Response:
    return pages.redirect(then if re.fullmatch(rf"{QUEUE}[!-~]*", then) else QUEUE, news)
