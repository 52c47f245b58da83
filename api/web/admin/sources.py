"""The sources, and what an admin does to one that is connected."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from api.bearer import Console
from api.web import pages
from api.web.admin.forms import Sent
from api.web.admin.places import Places
from api.web.admin.screens import REFUSALS, show
from api.web.visitor import SignedInAdmin
from jobs import connecting, queue, registry
from jobs.preview import preview as look
from jobs.source_status import SourceStatus, source_status
from schema.admin import PREVIEW_ITEMS, Passwords
from schema.connections import Finding
from schema.counts import counted
from schema.errors import NotFoundError, parsed
from schema.replies import Name
from store import explanation, passwords, sources
from store.database import LEADER
from store.queries import column, value
from store.sources import Source

router = APIRouter(prefix="/sources")
MOST_PREVIEWED = 10_000


def find(admin: SignedInAdmin, source: Name) -> Source:
    """By id before name, as links hold ids and a source may be named like one."""
    active = sources.active(admin.db)
    for each in [*(s for s in active if str(s.id) == source), *(s for s in active if s.name == source)]:
        return each
    raise NotFoundError("There is no such source. It may have been removed.")


Chosen = Annotated[Source, Depends(find)]


def progress(admin: Console, statuses: Sequence[SourceStatus]) -> dict[str, Any]:
    queued = set(column(admin.db, "console.requested"))
    running = (each.state in ("new", "syncing") or each.id in queued for each in statuses)
    return {"queued": queued, "busy": any(running), "scheduled": value(admin.db, "database.is_locked", name=LEADER)}


def screen(
    request: Request, admin: Console, source: Source, findings: Sequence[Finding] = (), **values: Any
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
    return screen(request, admin, chosen, findings=connecting.test(admin.db, admin.store.settings, chosen))


@router.post("/{source}/preview")
def preview(request: Request, admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    limit = MOST_PREVIEWED if sent["more"] else PREVIEW_ITEMS
    try:
        seen = look(admin.db, admin.store.settings, chosen, admin.reader, limit)
    except REFUSALS as error:
        return screen(request, admin, chosen, error=error)
    source = {"id": chosen.id, "name": chosen.name, "paused": chosen.paused}
    return show(request, "preview", source=source, seen=seen, limit=limit, most=MOST_PREVIEWED)


@router.post("/{source}/pause")
def pause(admin: SignedInAdmin, chosen: Chosen) -> Response:
    connecting.pause(admin.db, admin.actor, chosen.id, paused=True)
    return pages.redirect(f"/admin/sources/{chosen.id}", "Paused. What was read stays.")


@router.post("/{source}/resume")
def resume(admin: SignedInAdmin, chosen: Chosen) -> Response:
    connecting.pause(admin.db, admin.actor, chosen.id, paused=False)
    queue.enqueue(admin.db, "sync", source=chosen.id, depth="full")
    return pages.redirect(f"/admin/sources/{chosen.id}", "Syncing is on.")


@router.post("/{source}/passwords")
def unlock(admin: SignedInAdmin, chosen: Chosen, sent: Sent) -> Response:
    given = parsed(Passwords, passwords=[each for each in sent.verbatim("passwords").splitlines() if each]).passwords
    passwords.save(admin.db, admin.store.settings, admin.actor, chosen.id, given)
    admin.recompile()
    return pages.redirect(f"/admin/sources/{chosen.id}", f"It has {counted(len(given), 'password')} now.")


@router.post("/{source}/sync")
def sync(request: Request, admin: SignedInAdmin, chosen: Chosen) -> Response:
    try:
        connecting.request_sync(admin.db, admin.actor, chosen)
    except REFUSALS as error:
        return screen(request, admin, chosen, error=error)
    queue.enqueue(admin.db, "sync", source=chosen.id, depth="full")
    return pages.redirect(f"/admin/sources/{chosen.id}", "A full sync is queued.")


@router.post("/{source}/remove")
def remove(admin: SignedInAdmin, chosen: Chosen) -> Response:
    registry.remove(admin.db, admin.actor, chosen)
    admin.recompile()
    return pages.redirect("/admin/sources", f"{chosen.name} is removed from pages, search and answers.")
