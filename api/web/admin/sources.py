"""The sources, and what an admin does to one that is connected."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from api.auth.bearer import AdminContext
from api.auth.sessions import SignedInAdmin
from api.web import rendering
from api.web.admin.forms import Sent
from api.web.admin.screens import REFUSALS, show
from api.web.admin.visible_names import Places
from jobs import queue
from schema.api.admin import PREVIEW_ITEMS, Passwords
from schema.api.responses import Name
from schema.errors import NotFoundError, parsed
from schema.source_options import Finding
from services.sources import folders, live_sources
from services.sources.preview import preview as look
from services.sources.source_status import SourceStatus, source_status
from store.acl import explanation
from store.db import session
from store.db.database import LEADER
from store.db.queries import column
from store.sources import file_passwords, sources
from store.sources.sources import Source
from text.plurals import counted

router = APIRouter(prefix="/sources")
MAX_PREVIEWED = 10_000


def find(admin: SignedInAdmin, source: Name) -> Source:
    """By id before name, as links hold ids and a source may be named like one."""
    active = sources.active(admin.db)
    for each in [*(s for s in active if str(s.id) == source), *(s for s in active if s.name == source)]:
        return each
    raise NotFoundError("There is no such source. It may have been removed.")


Chosen = Annotated[Source, Depends(find)]


def progress(admin: AdminContext, statuses: Sequence[SourceStatus]) -> dict[str, Any]:
    queued = set(column(admin.db, "admin_screens.requested"))
    running = (each.state in ("new", "syncing") or each.id in queued for each in statuses)
    return {"queued": queued, "busy": any(running), "scheduled": session.is_locked(admin.db, LEADER)}


def screen(
    request: Request, admin: AdminContext, source: Source, findings: Sequence[Finding] = (), **values: Any
) -> Response:
    status = source_status(admin.db, source, admin.reader)
    granted = {each for readers in status.readers for each in readers.principals} if source.kind == "folder" else ()
    if findings:
        places = Places(admin, source)
        findings = [Finding(level=each.level, text=places.redact(each.text)) for each in findings]
    names, values = explanation.named(admin.db, granted), {"added": False, **progress(admin, [status]), **values}
    return show(request, "source", source=status, names=names, findings=findings, **values)


@router.get("")
def listed(request: Request, admin: SignedInAdmin) -> Response:
    statuses = [source_status(admin.db, each, admin.reader) for each in sources.active(admin.db)]
    return show(request, "sources", sources=statuses, **progress(admin, statuses))


@router.get("/{source}")
def one(request: Request, admin: SignedInAdmin, chosen: Chosen) -> Response:
    return screen(request, admin, chosen)


@router.post("/{source}/test")
def test(request: Request, admin: SignedInAdmin, chosen: Chosen) -> Response:
    return screen(request, admin, chosen, findings=live_sources.test(admin.db, admin.store.settings, chosen))


@router.post("/{source}/preview")
def preview(request: Request, admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    limit = MAX_PREVIEWED if sent["more"] else PREVIEW_ITEMS
    try:
        seen = look(admin.db, admin.store.settings, chosen, admin.reader, limit)
    except REFUSALS as error:
        return screen(request, admin, chosen, error=error)
    source = {"id": chosen.id, "name": chosen.name, "paused": chosen.paused}
    return show(request, "preview", source=source, seen=seen, limit=limit, most=MAX_PREVIEWED)


@router.post("/{source}/pause")
def pause(admin: SignedInAdmin, chosen: Chosen) -> Response:
    live_sources.pause(admin.db, admin.actor, chosen.id, paused=True)
    return rendering.redirect(f"/admin/sources/{chosen.id}", "Paused. What was read stays.")


@router.post("/{source}/resume")
def resume(admin: SignedInAdmin, chosen: Chosen) -> Response:
    live_sources.pause(admin.db, admin.actor, chosen.id, paused=False)
    queue.enqueue(admin.db, "sync", source=chosen.id, depth="full")
    return rendering.redirect(f"/admin/sources/{chosen.id}", "Syncing is on.")


@router.post("/{source}/passwords")
def unlock(admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    given = parsed(Passwords, passwords=[each for each in sent.verbatim("passwords").splitlines() if each]).passwords
    file_passwords.save(admin.db, admin.store.settings, admin.actor, chosen.id, given)
    admin.recompile()
    return rendering.redirect(f"/admin/sources/{chosen.id}", f"It has {counted(len(given), 'password')} now.")


@router.post("/{source}/sync")
def sync(request: Request, admin: SignedInAdmin, chosen: Chosen) -> Response:
    try:
        live_sources.request_sync(admin.db, admin.actor, chosen)
    except REFUSALS as error:
        return screen(request, admin, chosen, error=error)
    queue.enqueue(admin.db, "sync", source=chosen.id, depth="full")
    return rendering.redirect(f"/admin/sources/{chosen.id}", "A full sync is queued.")


@router.post("/{source}/remove")
def remove(admin: SignedInAdmin, chosen: Chosen) -> Response:
    folders.remove(admin.db, admin.actor, chosen)
    admin.recompile()
    return rendering.redirect("/admin/sources", f"{chosen.name} is removed from pages, search and answers.")
