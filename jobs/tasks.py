"""What each queued job does. A job that finds its lock taken ends, and the schedule queues it again if it is due."""

import logging
from contextlib import suppress

from compiler.derive import derive
from jobs import build, queue, sync, timetable
from jobs.erasure import orders
from jobs.inbox import Follower
from jobs.lint import passes
from schema.events import Depth
from schema.progress import Progress
from store import audit_texts, sources
from store.database import BUILD, BusyError, Store, holding
from store.queries import value

INDEX = "index"
log = logging.getLogger(__name__)


class Tasks:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._settings, self._progress = store, store.settings, progress
        self._follower = Follower(store, progress)

    def follow(self, source: int) -> None:
        with suppress(BusyError):
            self._follower.follow(source)

    def sync(self, source: int, depth: Depth) -> None:
        with self._store.pool.connection() as db, suppress(BusyError):
            found = sources.by_id(db, source)
            # Another sync may have run while this one waited.
            if found is None or depth not in timetable.due(db, self._settings, found):
                return
            before = value(db, "syncs.error", source=source)
            if sync.sync(db, self._settings, found, depth, self._progress, wait=False):
                queue.enqueue(db, "index")
            if found.is_live and depth != "changes":  # other readers change what git may hold
                queue.compile_soon(db, self._settings)
            if (error := value(db, "syncs.error", source=source)) and error != before:
                log.warning("The sync of %s failed. %s", found.name, error)

    sweep = sync

    def index(self) -> None:
        with self._store.pool.connection() as db, suppress(BusyError), holding(db, INDEX):
            derive(db, self._settings, self._progress)

    def compile(self) -> None:
        with self._store.pool.connection() as db:
            try:
                with holding(db, BUILD):
                    build.compile_all(self._store, db, self._progress)
            except BusyError:
                queue.compile_soon(db, self._settings)

    def expire(self) -> None:
        with self._store.pool.connection() as db:
            audit_texts.expire(db, self._settings.audit_text_days)
            if erasure := orders.expire(db, self._settings.home):
                log.info("Retention erased old items. `bible erasures` has receipt %d.", erasure)

    def lint(self) -> None:
        with self._store.pool.connection() as db:
            report = passes.run_pass(db, self._settings, "schedule", None, fix=True)
            queue.enqueue(db, "compile")
        log.info("Lint found %d faults in %d pages. `bible lint` lists them.", len(report.faults), report.pages)
