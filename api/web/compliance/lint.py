"""The screen that checks wikis and merges pages."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInCompliance
from api.web import rendering
from api.web.forms import SubmittedForm
from schema.api.lint import Merge, Pass
from schema.api.responses import Name
from schema.errors import validated
from services.admin import lint

router = APIRouter(prefix="/compliance")


@router.get("/lint")
def last(request: Request, staff: SignedInCompliance, team: Name = "") -> Response:
    return rendering.show(request, "review/lint.html", report=lint.last(staff, team or None), team=team)


@router.post("/lint")
def check(staff: SignedInCompliance, form: SubmittedForm) -> Response:
    options = validated(Pass, team=form["team"] or None, fix=bool(form["fix"]))
    lint.lint(staff, options.team, fix=options.fix)
    return rendering.redirect(f"/compliance/lint?{urlencode({'team': form['team']})}", "The check is done.")


@router.post("/merges")
def merge(staff: SignedInCompliance, form: SubmittedForm) -> Response:
    pages = validated(Merge, team=form["team"], page=form["page"], into=form["into"])
    if form["undo"]:
        lint.unmerge(staff, pages.team, pages.page)
        return rendering.redirect("/compliance/lint", f"{pages.page} is a page of its own again.")
    lint.merge(staff, pages)
    return rendering.redirect("/compliance/lint", f"The pages are merged. {pages.page} now redirects to {pages.into}.")
