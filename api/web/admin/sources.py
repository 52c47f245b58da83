"""The screens that list the sources, and that test, preview, pause, sync and remove one."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.screens import FORM_ERRORS, show
from api.web.forms import SubmittedForm
from schema.api.admin import PREVIEW_ITEMS, Passwords
from schema.api.responses import Name
from schema.errors import NotFoundError, validated
from schema.source_options import Finding
from services.admin import sources
from services.admin.context import AdminContext
from services.admin.visible_places import VisiblePlaces
from services.sources import live_sources
from services.sources.preview import preview
from services.sources.source_status import source_status
from store.acl import explanation
from store.sources.sources import Source, active
from text.plurals import counted

router = APIRouter(prefix="/sources")
MAX_PREVIEW_ITEMS = 10_000


def _chosen_source(admin: SignedInAdmin, source: Name) -> Source:
    """Looks up the id before the name, because links hold ids and a source's name may look like one."""
    known = active(admin.db)
    by_name_or_id = {found.name: found for found in known} | {str(found.id): found for found in known}
    if source not in by_name_or_id:
        raise NotFoundError("There is no such source. It may have been removed.")
    return by_name_or_id[source]


ChosenSource = Annotated[Source, Depends(_chosen_source)]


def source_screen(
    request: Request,
    admin: AdminContext,
    source: Source,
    *,
    findings: Sequence[Finding] = (),
    added: bool = False,
    error: Exception | None = None,
) -> Response:
    status = source_status(admin.db, source, admin.reader)
    principals = {principal for readers in status.readers for principal in readers.principals}
    if findings:
        places = VisiblePlaces(admin, source)
        findings = [Finding(level=finding.level, text=places.redact(finding.text)) for finding in findings]
    return show(
        request,
        "source",
        source=status,
        names=explanation.describe_principals(admin.db, principals if source.kind == "folder" else ()),
        syncs=sources.sync_activity(admin, [status]),
        findings=findings,
        added=added,
        error=error,
    )


@router.get("")
def list_sources(request: Request, admin: SignedInAdmin) -> Response:
    statuses = sources.statuses(admin)
    return show(request, "sources", sources=statuses, syncs=sources.sync_activity(admin, statuses))


@router.get("/{source}")
def show_source(request: Request, admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    return source_screen(request, admin, chosen)


@router.post("/{source}/test")
def test(request: Request, admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    return source_screen(request, admin, chosen, findings=live_sources.test(admin.db, admin.settings, chosen))


@router.post("/{source}/preview")
def preview_source(request: Request, admin: SignedInAdmin, chosen: ChosenSource, form: SubmittedForm) -> Response:
    limit = MAX_PREVIEW_ITEMS if form["more"] else PREVIEW_ITEMS
    try:
        found = preview(admin.db, admin.settings, chosen, admin.reader, limit)
    except FORM_ERRORS as error:
        return source_screen(request, admin, chosen, error=error)
    source = {"id": chosen.id, "name": chosen.name, "paused": chosen.paused}
    return show(request, "preview", source=source, preview=found, limit=limit, max_limit=MAX_PREVIEW_ITEMS)


@router.post("/{source}/pause")
def pause(admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    sources.pause(admin, chosen)
    return rendering.redirect(f"/admin/sources/{chosen.id}", "Syncing is paused. What was read before is kept.")


@router.post("/{source}/resume")
def resume(admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    sources.resume(admin, chosen, sync_soon=True)
    return rendering.redirect(f"/admin/sources/{chosen.id}", "Syncing is on.")


@router.post("/{source}/passwords")
def set_passwords(admin: SignedInAdmin, chosen: ChosenSource, form: SubmittedForm) -> Response:
    passwords = validated(
        Passwords, passwords=[line for line in form.verbatim("passwords").splitlines() if line]
    ).passwords
    sources.set_passwords(admin, chosen, passwords)
    return rendering.redirect(f"/admin/sources/{chosen.id}", f"It has {counted(len(passwords), 'password')} now.")


@router.post("/{source}/sync")
def sync(request: Request, admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    try:
        sources.queue_sync(admin, chosen)
    except FORM_ERRORS as error:
        return source_screen(request, admin, chosen, error=error)
    return rendering.redirect(f"/admin/sources/{chosen.id}", "A full sync is queued.")


@router.post("/{source}/remove")
def remove(admin: SignedInAdmin, chosen: ChosenSource) -> Response:
    sources.remove(admin, chosen)
    return rendering.redirect("/admin/sources", f"{chosen.name} is removed from pages, search and answers.")
