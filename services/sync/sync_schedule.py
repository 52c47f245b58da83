"""Which syncs of a source are due, from when each last ran."""

from datetime import datetime

from schema.events import SyncDepth
from schema.settings import Settings
from store.db import Connection
from store.sources import syncs
from store.sources.sources import Source
from store.sources.syncs import SyncRun

# Seconds until a failed or interrupted sync is tried again, at most.
AFTER_FAILURE, AFTER_INTERRUPTION = 300, 30


def intervals(settings: Settings, source: Source) -> dict[SyncDepth, float]:
    """Seconds between syncs at each depth, deepest first. "sweep" is the permission sync.

    Drive uses a full sync for that, because it downloads only what changed.
    """
    match source.kind:
        case "slack":
            return {
                "full": settings.rescan_seconds,
                "sweep": settings.sweep_seconds,
                "changes": settings.slack_poll_seconds,
            }
        case "drive":
            return {"full": settings.sweep_seconds, "changes": settings.sync_seconds}
        case "uploads":
            return {}
        case _:
            return {"changes": settings.sync_seconds}


def due(db: Connection, settings: Settings, source: Source) -> list[SyncDepth]:
    if source.paused or source.kind == "uploads":
        return []
    state = syncs.state(db, source.id)
    last = {run.depth: run for run in syncs.last_runs(db, source.id)}
    full = last.get("full")
    requested = state.requested_at and (full is None or full.started_at < state.requested_at)
    found: list[SyncDepth] = ["full"] if requested else []
    for depth, interval in intervals(settings, source).items():
        if depth == "full" and full and full.finished_at and (state.missed or full.error):
            # If some part can never be read, a large source must not be rescanned without a pause.
            pause = 10 * (full.finished_at - full.started_at).total_seconds()
            interval = min(interval, max(pause, AFTER_FAILURE if full.error else settings.sweep_seconds))
        if depth not in found and _has_passed(state.now, depth, last.get(depth) or full, interval):
            found.append(depth)
    # A full sync does the others' work, but a permission sync must not wait for one that cannot start yet.
    return [depth for depth in found if depth == "full" or "full" not in found or (depth == "sweep" and full)]


def _has_passed(now: datetime, depth: SyncDepth, run: SyncRun | None, interval: float) -> bool:
    if run is None:
        return True
    own = run.depth == depth
    if own and run.finished_at is None:
        interval = min(interval, AFTER_INTERRUPTION)
    elif own and run.error and depth != "full":
        interval = min(interval, AFTER_FAILURE)
    # A full sync reads permissions first, so the next permission sync counts from its start.
    since = run.finished_at if run.finished_at and (own or depth == "changes") else run.started_at
    return (now - since).total_seconds() >= interval
