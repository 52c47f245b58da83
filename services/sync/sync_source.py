"""Reads one source into the store, and records how that went."""

from collections.abc import Callable, Iterator

from schema.errors import BibleError, SourceError, SourceStoppedError, StorageError
from schema.events import ConnectorEvent, Skipped, SyncDepth
from schema.logs import Loggable
from schema.progress import Progress
from schema.settings import Settings
from services.sources import connector_factory, moved_folders
from store.db import Connection, DatabaseError
from store.db.database import advisory_lock
from store.raw.current_revisions import Changes
from store.raw.ingest import BatchCallback, Ingest
from store.sources import sources, syncs
from store.sources.sources import Source


def lock_name(source: Source, depth: SyncDepth) -> str:
    # Slack's permission sync has no cursor, and must not wait for a backfill that takes days.
    return f"{'sweep' if source.kind == 'slack' and depth == 'sweep' else 'sync'}:{source.id}"


def sync(
    db: Connection,
    settings: Settings,
    source: Source,
    depth: SyncDepth,
    progress: Progress,
    *,
    wait: bool,
    stored: BatchCallback | None = None,
) -> Changes:
    """Syncs a source. If it cannot be read, its items stay and the error is recorded.

    Raises BusyError if another sync of it is running, unless told to `wait`.
    """
    notice = Loggable("Waiting for a sync of %s to finish.", source.name) if wait else None
    with advisory_lock(db, lock_name(source, depth), progress, notice):
        current = sources.by_id(db, source.id)
        return read(db, settings, current, depth, progress, stored) if current else Changes()


def read(
    db: Connection,
    settings: Settings,
    source: Source,
    depth: SyncDepth,
    progress: Progress,
    stored: BatchCallback | None = None,
) -> Changes:
    """Like `sync`, for a caller that already holds the source's lock."""
    if source.paused or source.kind == "uploads":
        return Changes()
    problems: list[str] = []
    syncs.start(db, source.id, depth)

    def events() -> Iterator[ConnectorEvent]:
        current = moved_folders.follow_before_sync(db, source) if source.kind == "folder" else source
        connector = connector_factory.connector(db, settings, current, progress)
        for event in connector.read(known=ingest.known, cursor=source.cursor, depth=depth):
            if isinstance(event, Skipped) and event.missed and event.key is None and not problems:
                problems.append(f"Part of it could not be read: {event.reason.rstrip('.')}.")
            yield event

    ingest = Ingest(db=db, settings=settings, source=source, depth=depth, stored=stored)
    try:
        ingest.store_events(progress.track(isolate_errors(events), f"Reading {source.name}"))
    except SourceStoppedError:
        return ingest.changes
    except (SourceError, StorageError) as error:
        problems.append(str(error))
    syncs.finish(db, source, depth, problems[-1] if problems else None)
    return ingest.changes


def isolate_errors(events: Callable[[], Iterator[ConnectorEvent]]) -> Iterator[ConnectorEvent]:
    """Turns any failure of a connector into a SourceError, so that it does not stop the other sources."""
    try:
        yield from events()
    except (SourceError, DatabaseError):
        raise
    except BibleError as error:
        raise SourceError(str(error)) from error
    except Exception as error:
        # Only the type, because a library's message may hold a token or source text.
        raise SourceError(f"Its connector failed ({type(error).__name__}); please report this.") from error
