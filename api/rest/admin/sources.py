"""Administration of sources and their items."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel

from api.auth.bearer import Admin
from jobs import queue
from schema.api import admin as shapes
from schema.api.responses import Name
from services.monitoring.status import Status
from services.monitoring.status import status as gather
from services.people import teams
from services.sources import folders, hide_items, live_sources
from services.sources.preview import preview as look
from services.sources.source_status import SourceStatus, source_status
from store.sources import file_passwords, sources

router = APIRouter(prefix="/admin", tags=["admin"])


class Sources(BaseModel):
    sources: list[SourceStatus]


@router.get("/status")
def status(admin: Admin) -> Status:
    """Sources, teams, the backlog and spend. Names of what the admin cannot read are withheld."""
    return gather(admin.store, admin.db, admin.reader)


@router.get("/sources")
def list_sources(admin: Admin) -> Sources:
    """Each source, with its last success, lag, counts and skipped items. Credentials are never returned."""
    return Sources(sources=[source_status(admin.db, each, admin.reader) for each in sources.active(admin.db)])


@router.post("/sources", status_code=201)
def add(admin: Admin, body: shapes.NewSource) -> shapes.Added:
    """Tests a source and adds it. Under a known name or path, it changes only what is given."""
    db, settings = admin.db, admin.store.settings
    given: dict[str, Any] = body.model_dump(include={"team", "never_send", "paused"}) | {"confined": True}
    if isinstance(body, shapes.NewFolder):
        readers = teams.circle(db, body.readers, body.groups, body.everyone)
        source = live_sources.add_folder(db, settings, admin.actor, body.path, readers=readers, **given)
        findings = live_sources.test(db, settings, source)
    else:
        given |= body.model_dump(include={"everyone", "allow_unmatched", "remove_secrets"}) | {"viewer": admin.reader}
        source, findings = live_sources.connect(
            db, settings, admin.actor, body.name, body.options, body.secrets, **given
        )
    admin.recompile()
    return shapes.Added(id=source.id, name=source.name, findings=findings)


@router.get("/sources/{source}")
def show(admin: Admin, source: Name) -> SourceStatus:
    """One source, by its name or id."""
    return source_status(admin.db, folders.find(admin.db, source), admin.reader)


@router.post("/sources/{source}/test")
def test(admin: Admin, source: Name) -> shapes.Findings:
    """Checks the connection, and names any missing scope or role."""
    return shapes.Findings(findings=live_sources.test(admin.db, admin.store.settings, folders.find(admin.db, source)))


@router.post("/sources/{source}/preview")
def preview(
    admin: Admin, source: Name, limit: Annotated[int, Query(ge=1, le=10_000)] = shapes.PREVIEW_ITEMS, join: bool = False
) -> shapes.SourcePreview:
    """What the source holds, and widely shared files that look sensitive. With `join`, the bot enters channels."""
    return look(admin.db, admin.store.settings, folders.find(admin.db, source), admin.reader, limit, join=join)


@router.post("/sources/{source}/pause", status_code=204)
def pause(admin: Admin, source: Name) -> None:
    """Stops reading it. What it holds stays, until its permissions are out of date."""
    live_sources.pause(admin.db, admin.actor, folders.find(admin.db, source).id, paused=True)


@router.post("/sources/{source}/resume", status_code=204)
def resume(admin: Admin, source: Name) -> None:
    """Reads a paused source again."""
    live_sources.pause(admin.db, admin.actor, folders.find(admin.db, source).id, paused=False)


@router.put("/sources/{source}/passwords", status_code=204)
def unlock(admin: Admin, source: Name, body: shapes.Passwords) -> None:
    """Replaces the passwords of its protected files. Whoever may read such a file then gets its text."""
    file_passwords.save(admin.db, admin.store.settings, admin.actor, folders.find(admin.db, source).id, body.passwords)
    admin.recompile()


@router.post("/sources/{source}/sync", status_code=202)
def sync(admin: Admin, source: Name) -> SourceStatus:
    """Queues a full sync, for a worker to run."""
    found = folders.find(admin.db, source)
    live_sources.request_sync(admin.db, admin.actor, found)
    queue.enqueue(admin.db, "sync", source=found.id, depth="full")
    return source_status(admin.db, found, admin.reader)


@router.post("/sources/{source}/routes")
def route(admin: Admin, source: Name, body: shapes.Route) -> shapes.Routed:
    """Sends a channel or Drive folder to a team's wiki. Who can read it does not change."""
    items = teams.route(admin.db, admin.actor, folders.find(admin.db, source), body.place, body.team, admin.reader)
    admin.recompile()
    return shapes.Routed(items=items)


@router.delete("/sources/{source}/routes", status_code=204)
def unroute(admin: Admin, source: Name, place: Name) -> None:
    """Removes a route."""
    teams.route(admin.db, admin.actor, folders.find(admin.db, source), place, None)
    admin.recompile()


@router.delete("/sources/{source}", status_code=204)
def remove(admin: Admin, source: Name) -> None:
    """Takes a source out of pages, search and answers, and forgets its credentials. Its raw history stays."""
    folders.remove(admin.db, admin.actor, folders.find(admin.db, source))
    admin.recompile()


@router.get("/hidden")
def hidden(admin: Admin) -> shapes.HiddenItems:
    """The items that are hidden from everyone."""
    return shapes.HiddenItems(items=hide_items.listed(admin.db, admin.reader))


@router.put("/hidden/{item}", status_code=204)
def hide(admin: Admin, item: Name) -> None:
    """Takes an item out of pages, search and answers at once, even one that only a preview has shown."""
    hide_items.hide(admin.db, admin.actor, item)
    admin.recompile()


@router.delete("/hidden/{item}", status_code=204)
def unhide(admin: Admin, item: Name) -> None:
    """Gives a hidden item back to its readers."""
    hide_items.hide(admin.db, admin.actor, item, hidden=False)
    admin.recompile()
