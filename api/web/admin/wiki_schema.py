"""The schema editor. A change is applied only after its differences and its cost have been shown."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import FORM_ERRORS, show
from api.web.forms import FormFields, SubmittedForm
from schema.api.responses import Name
from schema.conventions import AGENTS, MAX_CHARACTERS
from schema.errors import UsageError
from schema.progress import SILENT
from services import wiki_schema
from services.admin.context import AdminContext
from store.sources import sources
from store.wiki import conventions

router = APIRouter()


@router.get("/schema")
def editor(request: Request, admin: SignedInAdmin, team: Name = "") -> Response:
    return _editor(request, admin, team, conventions.texts(admin.db, wiki_schema.team_id(admin.db, team or None)))


@router.post("/schema")
def edit(request: Request, admin: SignedInAdmin, form: SubmittedForm, team: Name = "") -> Response:
    team_id = wiki_schema.team_id(admin.db, team or None)
    texts = {name: form.verbatim(f"text:{name}") for name in (AGENTS, *form.every("file"))}
    try:
        files = wiki_schema.checked(admin.db, _edited_files(texts, form), team_id)
        if not wiki_schema.changed(admin.db, files, team_id):
            return rendering.redirect(_path(team), "This is the schema in use. Nothing changes.")
        if wiki_schema.apply(admin, files, team_id, reviewed=form["apply"]):
            return rendering.redirect(_path(team), "The schema is applied. Pages are being compiled again.")
    except FORM_ERRORS as error:
        return _editor(request, admin, team, texts, form=form, error=error)
    current = conventions.texts(admin.db, team_id)
    review = {
        "digest": wiki_schema.digest(current, files),
        "edited_since_review": bool(form["apply"]),
        "changed_by_someone_else": form["base"] != wiki_schema.digest(current),
        "differences": wiki_schema.differences(current, files),
        "estimate": wiki_schema.preview(admin.store, admin.db, files, team_id, SILENT),
    }
    return _editor(request, admin, team, files, form=FormFields({"base": form["base"]}), review=review)


def _edited_files(texts: Mapping[str, str], form: FormFields) -> dict[str, str]:
    """Drops the templates that were emptied, and adds the new page type if the form has one."""
    files = {name: text for name, text in texts.items() if name == AGENTS or text.strip()}
    if form["new_type"] or form["new_text"]:
        if (name := f"templates/{form['new_type'].lower()}.md") in files:
            raise UsageError(f"There is a page type {form['new_type']} already. Edit that one instead.")
        files[name] = form.verbatim("new_text")
    return files


def _editor(request: Request, admin: AdminContext, team: str, texts: Mapping[str, str], **values: Any) -> Response:
    base = wiki_schema.digest(conventions.texts(admin.db, wiki_schema.team_id(admin.db, team or None)))
    values = {"review": None, "form": FormFields({"base": base}), **values}
    return show(
        request,
        "schema",
        team=team.lower(),
        teams=list(sources.teams(admin.db)),
        address=_path(team),
        texts=texts,
        max_characters=MAX_CHARACTERS,
        has_model=bool(admin.settings.writer or admin.settings.embedder),
        **values,
    )


def _path(team: str) -> str:
    return f"/admin/schema?{urlencode({'team': team})}" if team else "/admin/schema"
