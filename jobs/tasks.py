"""What each queued job does. A job that finds its lock taken ends, and the schedule queues it again if it is due."""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from compiler.git import repository
from compiler.index.embeddings import embed
from compiler.pipeline import derive
from connectors.files.watcher import FEW
from jobs import queue
from schema.events import Depth
from schema.progress import Progress
from services.build import full_build, push_repos
from services.erasure import erasures
from services.lint import lint_pass
from services.sync import sync_schedule, sync_source
from services.sync.slack_events import Follower
from store.audit import audit_texts
from store.db import Connection
from store.db.database import BUILD, EMBED, MODEL, BusyError, Store, holding
from store.db.queries import value
from store.git import file_versions, retractions
from store.originals import blobs
from store.raw import file_locations
from store.sources import sources
from store.sources.sources import Source

INDEX = "index"
# Seconds until a job that nothing else would bring back tries its lock again.
AGAIN_SOON, AGAIN_LATER = 0.05, 2.0
log = logging.getLogger(__name__)


def _give_way() -> None:
    """Embedding fills every core. On Linux this holds for one thread and those that it starts, and cannot be undone."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)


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
            if found and depth in sync_schedule.due(db, self._settings, found):
                self._read(db, found, depth)

    sweep = sync

    def walk(self, source: int) -> None:
        """A folder's sync, ahead of its time. One that is running may have passed the change already."""
        with self._store.pool.connection() as db:
            try:
                if found := sources.by_id(db, source):
                    self._read(db, found, "changes")
            except BusyError:
                queue.enqueue(db, "walk", delay=AGAIN_LATER, source=source)

    def _read(self, db: Connection, source: Source, depth: Depth) -> None:
        before = value(db, "syncs.error", source=source.id)
        if changes := sync_source.sync(db, self._settings, source, depth, self._progress, wait=False):
            queue.enqueue(db, "commit" if source.kind == "folder" and changes.total() <= FEW else "index")
        if source.is_live and depth != "changes":  # other readers change what git may hold
            queue.compile_soon(db, self._settings)
        if (error := value(db, "syncs.error", source=source.id)) and error != before:
            log.warning("The sync of source %d failed. `bible status` says why.", source.id)

    def index(self) -> None:
        with self._store.pool.connection() as db, suppress(BusyError), holding(db, INDEX):
            derive(db, self._settings, self._progress)

    def compile(self) -> None:
        with self._store.pool.connection() as db:
            if not self._compiled(db):
                queue.compile_soon(db, self._settings)

    def model(self) -> None:
        """The model's part of a compile, and the commit of what it wrote."""
        with self._store.pool.connection() as db:
            if self._settings.writer:
                try:
                    with holding(db, MODEL):
                        full_build.run_model(self._store, db, self._progress)
                except BusyError:
                    queue.enqueue(db, "model", delay=AGAIN_LATER)
                    return
            while not self._committed(db):
                self._progress.sleep(AGAIN_SOON)

    # Under a name of its own, so that its long wait delays no other compile.
    resume = model

    def push(self) -> None:
        with self._store.pool.connection() as db, suppress(BusyError), holding(db, push_repos.PUSH):
            push_repos.push_due(db, self._settings, self._progress)

    def commit(self) -> None:
        """A compile that starts as soon as no other runs."""
        with self._store.pool.connection() as db:
            while not self._compiled(db):
                self._progress.sleep(AGAIN_SOON)

    def _compiled(self, db: Connection) -> bool:
        """With a model, new text is committed once that has read it. A retraction is committed at once."""
        if not self._settings.writer:
            return self._committed(db)
        done = not retractions.are_pending(db) or self._committed(db)
        queue.enqueue(db, "model")
        return done

    def _committed(self, db: Connection) -> bool:
        try:
            with holding(db, BUILD):
                full_build.commit_pages(self._store, db, self._progress)
        except BusyError:
            return False
        queue.enqueue(db, "embed")
        return True

    def embed(self) -> None:
        with self._store.pool.connection() as db:
            try:
                with holding(db, EMBED), ThreadPoolExecutor(1, initializer=_give_way) as thread:
                    thread.submit(embed, self._store, db, self._progress).result()
            except BusyError:
                queue.enqueue(db, "embed", delay=AGAIN_LATER)

    def expire(self) -> None:
        with self._store.pool.connection() as db:
            audit_texts.expire(db, self._settings.audit_text_days)
            if erasure := erasures.expire(db):
                log.info("Retention erased old items. `bible erasures` has receipt %d.", erasure)
            file_versions.request_full_check(db)
            queue.enqueue(db, "compile")
            file_locations.drop_past_of_deleted(db)
            blobs.tidy(db, self._settings)

    def pack(self) -> None:
        with self._store.pool.connection() as db:
            paths = [self._settings.wiki(name) for name in sources.teams(db)]
        for path in filter(Path.exists, paths):
            with repository.opened(path) as repo:
                repo.pack()

    def lint(self) -> None:
        with self._store.pool.connection() as db:
            report = lint_pass.run_pass(db, self._settings, "schedule", None, fix=True)
            queue.enqueue(db, "compile")
        log.info("Lint found %d faults in %d pages. `bible lint` lists them.", len(report.faults), report.pages)
