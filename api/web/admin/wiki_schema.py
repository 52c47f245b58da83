"""The schema editor. A change is applied only after its differences and its cost have been shown."""

import difflib
import hashlib
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.forms import Fields, Sent
from api.web.admin.screens import REFUSALS, show
from schema.api.responses import Name
from schema.conventions import AGENTS, MAX_CHARACTERS
from schema.errors import UsageError
from schema.progress import SILENT
from services import wiki_schema
from store.db import session
from store.sources import sources
from store.wiki import conventions

router = APIRouter()


@router.get("/schema")
def editor(request: Request, admin: SignedInAdmin, team: Name = "") -> Response:
    return _editor(request, admin, team, conventions.texts(admin.db, wiki_schema.team_id(admin.db, team or None)))


@router.post("/schema")
def edit(request: Request, admin: SignedInAdmin, sent: Sent, team: Name = "") -> Response:
    db, chosen = admin.db, wiki_schema.team_id(admin.db, team or None)
    texts = {name: sent.verbatim(f"text:{name}") for name in (AGENTS, *sent.every("file"))}
    try:
        files = wiki_schema.checked(db, _wanted(texts, sent), chosen)
        with db.transaction():
            session.lock_transaction(db, "schema")
            current = conventions.texts(db, chosen)
            if not (changed := wiki_schema.changed(db, files, chosen)):
                return rendering.redirect(_address(team), "This is the schema in use. Nothing changes.")
            # What was reviewed is a pair, so an edit since then, here or by another admin, is reviewed again.
            if applied := sent["apply"] == _digest(current, files):
                conventions.save(db, admin.actor, files, chosen)
    except REFUSALS as error:
        return _editor(request, admin, team, texts, typed=sent, error=error)
    if applied:
        admin.recompile()
        return rendering.redirect(_address(team), "The schema is applied. Pages are being compiled again.")
    review = {
        "digest": _digest(current, files),
        "again": bool(sent["apply"]),
        "overtaken": sent["base"] != _digest(current),
        "differences": {name: _difference(current.get(name, ""), files.get(name, "")) for name in changed},
        "estimate": wiki_schema.preview(admin.store, db, files, chosen, SILENT),
    }
    return _editor(request, admin, team, files, typed=Fields({"base": sent["base"]}), review=review)


def _wanted(texts: Mapping[str, str], sent: Fields) -> dict[str, str]:
    """An emptied template is dropped."""
    wanted = {name: text for name, text in texts.items() if name == AGENTS or text.strip()}
    if sent["new_type"] or sent["new_text"]:
        if (name := f"templates/{sent['new_type'].lower()}.md") in wanted:
            raise UsageError(f"There is a page type {sent['new_type']} already. Edit that one instead.")
        wanted[name] = sent.verbatim("new_text")
    return wanted


def _editor(request: Request, admin: AdminContext, team: str, texts: Mapping[str, str], **values: Any) -> Response:
    base = _digest(conventions.texts(admin.db, wiki_schema.team_id(admin.db, team or None)))
    values = {"review": None, "typed": Fields({"base": base}), **values}
    return show(
        request,
        "schema",
        team=team.lower(),
        teams=list(sources.teams(admin.db)),
        address=_address(team),
        texts=texts,
        most=MAX_CHARACTERS,
        has_model=bool(admin.store.settings.endpoints),
        **values,
    )


def _address(team: str) -> str:
    return "/admin/schema" + f"?{urlencode({'team': team})}" * bool(team)


def _digest(*versions: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps([dict(each) for each in versions], sort_keys=True).encode()).hexdigest()


def _difference(old: str, new: str) -> list[str]:
    _, _, _, *lines = [*difflib.unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")] or [""] * 3
    return lines
