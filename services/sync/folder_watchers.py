"""Reads a folder's files as soon as they are saved, without a walk of the whole folder."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from connectors.files.watcher import EVERYTHING, watch_changes
from jobs import queue
from parsers.process_pool import pool
from schema.errors import BibleError
from schema.progress import SILENT
from services.sources import connector_factory, moved_folders
from services.sources.moved_files import TrackedFolder
from services.sync import sync_source
from store.db import Connection, session
from store.db.database import BUILD, BusyError, Store, advisory_lock
from store.raw.ingest import Ingest
from store.sources import sources
from store.sources.sources import Source
from text.words import commonness

# Every revision is kept for good, so a file that is saved more often than this in an hour is left to the poll.
MAX_READS_PER_HOUR, HOUR = 60, 3600
TIMEOUT_SECONDS = 2.0
log = logging.getLogger(__name__)


class Watchers:
    """One thread for each folder source."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._running: dict[tuple[int, str], tuple[threading.Thread, threading.Event]] = {}

    def keep(self, active: Iterable[Source]) -> None:
        """Watches the folders among these, and no others."""
        wanted = {
            (source.id, source.location): source for source in active if source.kind == "folder" and not source.paused
        }
        for key in self._running.keys() - wanted.keys():
            thread, stop = self._running.pop(key)
            stop.set()
            thread.join(TIMEOUT_SECONDS * 2)  # a mount may hang
        for key in wanted.keys() - self._running.keys():
            stop = threading.Event()
            thread = threading.Thread(target=self._watch, args=[wanted[key], stop], name="watcher", daemon=True)
            self._running[key] = thread, stop
            thread.start()
        if wanted:  # load both now, as each takes longer to load than an edit takes to compile
            commonness("word")
            with suppress(BibleError):
                pool.start_spare_worker(self._store.settings.parse_megabytes)

    def _watch(self, source: Source, stop: threading.Event) -> None:
        limiter, last_error = ReadLimiter(), None
        while not stop.is_set():
            try:
                for paths in watch_changes(Path(source.location), stop):
                    if allowed := limiter.take(paths, time.monotonic()):
                        store_saved_files(self._store, source.id, allowed)
            except Exception as error:
                if type(error) is not last_error:
                    last_error = type(error)
                    log.warning("Source %d cannot be watched for now, but is still polled.", source.id)
                stop.wait(self._store.settings.sync_seconds)


class ReadLimiter:
    """Limits how often each file is read in an hour."""

    def __init__(self) -> None:
        self._reads: Counter[str] = Counter()
        self._hour = 0.0

    def take(self, paths: Collection[str], now: float) -> frozenset[str]:
        if now // HOUR != self._hour:
            self._reads, self._hour = Counter(), now // HOUR
        self._reads.update(paths)
        return frozenset(path for path in paths if self._reads[path] <= MAX_READS_PER_HOUR)


def store_saved_files(store: Store, source_id: int, paths: frozenset[str]) -> None:
    """Stores the files at these paths. Any other change, such as a move or a deletion, queues a walk of the folder."""
    with store.pool.connection() as db, suppress(BibleError):  # the next poll meets the same error and records it
        source = sources.by_id(db, source_id)
        if source is None:
            return
        folder = connector_factory.connector(db, store.settings, moved_folders.follow_before_sync(db, source), SILENT)
        assert isinstance(folder, TrackedFolder)
        files = None if paths == EVERYTHING else folder.saved(paths, cursor=source.cursor)
        if files is None:
            queue.enqueue(db, "walk", source=source.id)
        elif files:
            with _between_compiles(db):
                changes = Ingest(db=db, settings=store.settings, source=source).store_events(folder.read_files(files))
            if changes:
                queue.enqueue(db, "commit")
            # A walk that read the file before this save may yet store it over this reading.
            if session.is_locked(db, sync_source.lock_name(source, "changes")):
                queue.enqueue(db, "walk", source=source.id)


@contextmanager
def _between_compiles(db: Connection) -> Iterator[None]:
    """Waits briefly for a running compile, which would commit the file's old page as deleted without its new one."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with ExitStack() as lock:
        while time.monotonic() < deadline:
            with suppress(BusyError):
                lock.enter_context(advisory_lock(db, BUILD))
                break
            time.sleep(0.02)
        yield
