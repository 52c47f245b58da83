"""The screens for lint and for merging pages."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInCompliance
from api.rest.compliance import lint as routes
from api.web import rendering
from api.web.admin.forms import Sent
from schema.api import lint as shapes
from schema.errors import parsed

router = APIRouter(prefix="/compliance")


@router.get("/lint")
def offer(request: Request, _: SignedInCompliance) -> Response:
    return rendering.show(request, "review/lint.html", report=None, team="")


@router.post("/lint")
def lint(request: Request, staff: SignedInCompliance, sent: Sent) -> Response:
    report = routes.lint(staff, parsed(shapes.Pass, team=sent["team"] or None, fix=bool(sent["fix"])))
    return rendering.show(request, "review/lint.html", report=report, team=sent["team"])


@router.post("/merges")
def merge(staff: SignedInCompliance, sent: Sent) -> Response:
    wanted = parsed(shapes.Merge, team=sent["team"], page=sent["page"], into=sent["into"])
    if sent["undo"]:
        routes.unmerge(staff, wanted.team, wanted.page)
        return rendering.redirect("/compliance/lint", f"{wanted.page} is a page of its own again.")
    routes.merge(staff, wanted)
    return rendering.redirect("/compliance/lint", f"Merged. {wanted.page} now leads to {wanted.into}.")
