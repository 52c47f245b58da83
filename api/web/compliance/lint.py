"""The screen that checks wikis and merges pages."""

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInCompliance
from api.web import rendering
from api.web.forms import SubmittedForm
from schema.api.lint import Merge, Pass
from schema.errors import validated
from services.admin import lint

router = APIRouter(prefix="/compliance")


@router.get("/lint")
def start(request: Request, _: SignedInCompliance) -> Response:
    return rendering.show(request, "review/lint.html", report=None, team="")


@router.post("/lint")
def check(request: Request, staff: SignedInCompliance, form: SubmittedForm) -> Response:
    options = validated(Pass, team=form["team"] or None, fix=bool(form["fix"]))
    report = lint.lint(staff, options.team, fix=options.fix)
    return rendering.show(request, "review/lint.html", report=report, team=form["team"])


@router.post("/merges")
def merge(staff: SignedInCompliance, form: SubmittedForm) -> Response:
    pages = validated(Merge, team=form["team"], page=form["page"], into=form["into"])
    if form["undo"]:
        lint.unmerge(staff, pages.team, pages.page)
        return rendering.redirect("/compliance/lint", f"{pages.page} is a page of its own again.")
    lint.merge(staff, pages)
    return rendering.redirect("/compliance/lint", f"The pages are merged. {pages.page} now redirects to {pages.into}.")
