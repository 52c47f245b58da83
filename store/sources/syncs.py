"""Records each source's last sync at each depth, and how it ended."""

from dataclasses import dataclass
from datetime import datetime

from schema.events import SyncDepth
from store.db import Connection
from store.db.queries import rows, run, value
from store.sources.sources import Source


@dataclass(frozen=True, kw_only=True)
class SyncRun:
    depth: SyncDepth
    started_at: datetime
    finished_at: datetime | None  # None while it runs, and after an interruption
    error: str | None


@dataclass(frozen=True, kw_only=True)
class SyncState:
    now: datetime
    requested_at: datetime | None  # when a full sync was last asked for
    missed: bool  # something should have been read, and was not


def start(db: Connection, source_id: int, depth: SyncDepth) -> None:
    run(db, "syncs.start", source=source_id, depth=depth)


def finish(db: Connection, source: Source, depth: SyncDepth, error: str | None) -> None:
    """Records the end of a sync. If nothing has failed or been missed, the source now counts as synced."""
    with db.transaction():
        run(db, "syncs.finish", source=source.id, depth=depth, error=error)
        if not source.is_live:
            run(db, "syncs.supersede", source=source.id, depth=depth)
        if depth != "sweep":
            run(db, "syncs.succeed", source=source.id, depth=depth)
        if depth != "sweep" and not error:
            run(db, "syncs.end_import", source=source.id)


def last_runs(db: Connection, source_id: int) -> list[SyncRun]:
    """The last run at each depth, newest first."""
    return [SyncRun(**row) for row in rows(db, "syncs.last", source=source_id)]


def last_error(db: Connection, source_id: int) -> str | None:
    error: str | None = value(db, "syncs.error", source=source_id)
    return error


def state(db: Connection, source_id: int) -> SyncState:
    (row,) = rows(db, "syncs.state", source=source_id)
    return SyncState(**row)
