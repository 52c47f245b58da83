"""The routes that manage sources, their routes to teams, and hidden items."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

import services.monitoring.status
import services.sources.preview
from api.auth.bearer import Admin
from schema.api.admin import (
    PREVIEW_ITEMS,
    Added,
    Findings,
    HiddenItems,
    NewSource,
    Passwords,
    Route,
    Routed,
    SourcePreview,
)
from schema.api.responses import Name
from services.admin import items, routing, sources
from services.monitoring.status import Status
from services.sources import folders, hide_items, live_sources
from services.sources.source_status import SourceStatus, source_status

router = APIRouter(prefix="/admin", tags=["admin"])


class Sources(BaseModel):
    sources: list[SourceStatus]


@router.get("/status")
def status(admin: Admin) -> Status:
    """Returns the sources, teams, backlog and model costs, without the names of what you cannot read."""
    return services.monitoring.status.status(admin.store, admin.db, admin.reader)


@router.get("/sources")
def list_sources(admin: Admin) -> Sources:
    """Lists the sources with their sync state, counts and skipped items, but never their credentials."""
    return Sources(sources=sources.statuses(admin))


@router.post("/sources", status_code=201)
def add(admin: Admin, body: NewSource) -> Added:
    """Tests and adds a source, or changes the given settings of the source that already has this name or path."""
    source, findings = sources.add(admin, body)
    return Added(id=source.id, name=source.name, findings=findings)


@router.get("/sources/{source}")
def show(admin: Admin, source: Name) -> SourceStatus:
    """Returns one source, by its name or id."""
    return source_status(admin.db, folders.find(admin.db, source), admin.reader)


@router.post("/sources/{source}/test")
def test(admin: Admin, source: Name) -> Findings:
    """Checks a source's connection, and names any scope or role that is missing."""
    return Findings(findings=live_sources.test(admin.db, admin.settings, folders.find(admin.db, source)))


@router.post("/sources/{source}/preview")
def preview(
    admin: Admin, source: Name, limit: Annotated[int, Query(ge=1, le=10_000)] = PREVIEW_ITEMS, join: bool = False
) -> SourcePreview:
    """Shows what a source holds and which widely shared files look sensitive; `join` lets the bot join channels."""
    found = folders.find(admin.db, source)
    return services.sources.preview.preview(admin.db, admin.settings, found, admin.reader, limit, join=join)


@router.post("/sources/{source}/pause", status_code=204)
def pause(admin: Admin, source: Name) -> None:
    """Stops syncing a source, whose content stays readable until its permissions expire."""
    sources.pause(admin, folders.find(admin.db, source))


@router.post("/sources/{source}/resume", status_code=204)
def resume(admin: Admin, source: Name) -> None:
    """Starts syncing a paused source again."""
    sources.resume(admin, folders.find(admin.db, source))


@router.put("/sources/{source}/passwords", status_code=204)
def unlock(admin: Admin, source: Name, body: Passwords) -> None:
    """Replaces the passwords for a source's protected files, whose readers then get their text without a password."""
    sources.set_passwords(admin, folders.find(admin.db, source), body.passwords)


@router.post("/sources/{source}/sync", status_code=202)
def sync(admin: Admin, source: Name) -> SourceStatus:
    """Queues a full sync of a source, for a worker to run."""
    found = folders.find(admin.db, source)
    sources.queue_sync(admin, found)
    return source_status(admin.db, found, admin.reader)


@router.post("/sources/{source}/routes")
def route(admin: Admin, source: Name, body: Route) -> Routed:
    """Sends a channel or Drive folder to a team's wiki, without changing who can read it."""
    return Routed(items=routing.add(admin, folders.find(admin.db, source), body.place, body.team))


@router.delete("/sources/{source}/routes", status_code=204)
def unroute(admin: Admin, source: Name, place: Name) -> None:
    """Removes a route, so that the channel or folder feeds its source's team again."""
    routing.remove(admin, folders.find(admin.db, source), place)


@router.delete("/sources/{source}", status_code=204)
def remove(admin: Admin, source: Name) -> None:
    """Removes a source from pages, search and answers and deletes its credentials, but keeps its raw history."""
    sources.remove(admin, folders.find(admin.db, source))


@router.get("/hidden")
def hidden(admin: Admin) -> HiddenItems:
    """Lists the items that are hidden or held back."""
    return HiddenItems(items=hide_items.hidden_and_held_back(admin.db, admin.reader))


@router.put("/hidden/{item}", status_code=204)
def hide(admin: Admin, item: Name) -> None:
    """Hides an item from pages, search and answers at once, even if only a preview has shown it so far."""
    items.hide(admin, item)


@router.delete("/hidden/{item}", status_code=204)
def unhide(admin: Admin, item: Name) -> None:
    """Gives a hidden or held-back item back to its readers."""
    items.unhide(admin, item)
