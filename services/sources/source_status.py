"""What one source holds, who can read it, and how its syncs are going."""

import shlex
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from compiler.parse import originals
from schema.api.admin import Route, Skip
from schema.events import EMPLOYEES
from services.sync import sync_source
from services.visible_names import VisibleNames
from store.acl import expiry, explanation
from store.acl.access import Reader
from store.acl.expiry import PermissionAge
from store.db import Connection, session
from store.people import teams
from store.sources import slack_inbox, source_contents, sources, syncs, workspaces
from store.sources.sources import Source, SourceKind

SourceState = Literal["new", "syncing", "ok", "incomplete", "failed", "paused"]


class Readers(BaseModel):
    label: str
    principals: list[str]
    doubt: Literal["omitted", "disputed"] | None = Field(description="A newer source lacks the channel, or two differ.")


class SourceStatus(BaseModel):
    id: int
    name: str
    kind: SourceKind
    location: str
    team: str
    options: dict[str, Any]
    routes: list[Route]
    state: SourceState = Field(description="`incomplete`: something that should have been read was not.")
    items: int
    files: int
    messages: int
    redactions: int
    audiences: int = Field(description="Distinct sets of readers.")
    readers: list[Readers] = Field(description="For a folder, and for each channel.")
    access: list[str] = Field(
        description="Where it or its channels have fewer readers than usual: why, and how to open them."
    )
    never_send: bool
    retention_days: int | None
    skipped: list[Skip]
    error: str | None
    synced_at: datetime | None = Field(description="When the last sync that missed nothing began.")
    lag_seconds: float | None = Field(description="The time since then.")
    events_waiting: int
    trusted_until: datetime | None = Field(description="When restricted content closes, unless permissions are read.")
    company_trusted_until: datetime | None = Field(description="The same, for what all employees can read.")
    alerts: list[str]


def source_status(db: Connection, source: Source, viewer: Reader | None) -> SourceStatus:
    """Describes one source. With a viewer, the names of files and channels that they cannot read are withheld."""
    contents = source_contents.summary(db, source.id, originals.VERSION)
    acls = [] if source.kind in ("drive", "uploads") else source_contents.acls(db, source)
    names = VisibleNames(db, viewer, [*(entry.acl for entry in contents.skipped), *(acl.key for acl in acls)])
    now, error = session.now(db), syncs.last_error(db, source.id)
    shown = [
        entry.skip.model_copy(update={"path": names.name(entry.skip.path, entry.acl)}) for entry in contents.skipped
    ]
    state = _state(db, source, failed=bool(error), missed=any(skip.missed for skip in shown))
    permissions = expiry.of_source(db, source.id)
    return SourceStatus(
        id=source.id,
        name=source.name,
        kind=source.kind,
        location=source.location,
        team=source.team,
        options=source.options if source.is_live else {},
        routes=teams.routes(db, source.id),
        state=state,
        items=contents.files + contents.messages,
        files=contents.files,
        messages=contents.messages,
        redactions=contents.redactions,
        audiences=contents.acls,
        readers=[
            Readers(label=acl.label, principals=acl.principals, doubt=acl.doubt)
            for acl in acls
            if source.kind == "folder" or names.shows(acl.key)
        ],
        # Sorted again, as the order of hidden names would tell of them.
        skipped=sorted(shown, key=lambda skip: (not skip.missed, skip.path, skip.reason)),
        access=_access_notes(db, source),
        never_send=source.never_send,
        retention_days=source.retention_days,
        error=error,
        synced_at=source.synced_at,
        lag_seconds=round((now - source.synced_at).total_seconds(), 1) if source.synced_at else None,
        events_waiting=slack_inbox.size(db, source.id),
        trusted_until=source.trusted_until,
        company_trusted_until=permissions.company_until if permissions else None,
        alerts=_alerts(source, state, permissions),
    )


def _state(db: Connection, source: Source, *, failed: bool, missed: bool) -> SourceState:
    runs = syncs.last_runs(db, source.id)
    unfinished = [run for run in runs if run.finished_at is None]
    if source.paused:
        return "paused"
    if unfinished and session.is_locked(db, sync_source.lock_name(source, "full")):
        return "syncing"
    if missed or failed:
        return "incomplete" if missed else "failed"
    if not runs:
        return "ok" if source.kind == "uploads" else "new"
    return "incomplete" if any(run.depth != "sweep" for run in unfinished) else "ok"


def _access_notes(db: Connection, source: Source) -> list[str]:
    def open_command(name: str, location: str) -> str:
        live = source.is_live and location == source.location
        return f"`bible {f'source add slack {name}' if live else f'build {shlex.quote(location)}'} --everyone`"

    notes, own = [], open_command(source.name, source.location)
    if sources.has_no_readers(db, source):
        notes.append(f"To give it readers, run `bible build {shlex.quote(source.location)} --readers EMAIL,...`.")
    if workspaces.has_members_only(db, source.id):
        opened = EMPLOYEES in workspaces.readers(db, source.id)
        notes.append(
            "Only the members of its Slack workspace can read its public channels, because the company is on "
            "Enterprise Grid or has more than one workspace. To open them to all employees, "
            + ("give --everyone to the newest source of that workspace too." if opened else f"run {own}.")
        )
    for limit in workspaces.limits(db, source.id):
        people = ", ".join(sorted(explanation.describe_principals(db, limit.readers).values()))
        export = f"the removed export {limit.name}" if limit.removed else limit.name
        channels = "Its channels are" if limit.source == source.id else f"The channels that it shares with {export} are"
        notes.append(
            f"{channels} limited to {people}, who can read only those that Slack lets them read. "
            f"To lift this, run {own if limit.removed else open_command(limit.name, limit.location)}."
        )
    return notes


def _alerts(source: Source, state: SourceState, permissions: PermissionAge | None) -> list[str]:
    alerts = []
    if permissions and (permissions.restricted_closed or state in ("paused", "failed")):
        alerts.append(permissions.warning)
    if source.listener_error:
        alerts.append(f"No events arrive, so changes wait for the next poll. {source.listener_error}")
    return alerts
