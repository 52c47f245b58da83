"""What each queued job does. A job that finds its lock taken ends, and the schedule queues it again if it is due."""

import logging
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from compiler.git import repository
from compiler.index.embed_passages import embed
from compiler.pipeline import derive
from connectors.files.watcher import MAX_SINGLE_CHANGES
from jobs import queue
from schema.events import SyncDepth
from schema.progress import Progress
from services.build import full_build, push_repos
from services.erasure import erasures
from services.lint import lint_pass
from services.proposals.embed_questions import embed_questions
from services.sync import sync_schedule, sync_source
from services.sync.slack_events import EventProcessor
from store.audit import audit_texts
from store.db import Connection
from store.db.database import BUILD, EMBED, MODEL, BusyError, Store, advisory_lock
from store.git import file_versions, retractions
from store.llm import llm_calls
from store.originals import blobs
from store.raw import file_locations
from store.sources import sources, syncs
from store.sources.sources import Source

INDEX = "index"
# How long a job waits before it tries a busy lock again, if the schedule would not queue it again.
POLL_SECONDS, RETRY_SECONDS = 0.05, 2.0
log = logging.getLogger(__name__)


def _lower_priority() -> None:
    """Embedding uses every core. On Linux this affects only this thread and its children, and cannot be undone."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)


class Tasks:
    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._settings, self._progress = store, store.settings, progress
        self._follower = EventProcessor(store, progress)

    def follow(self, source: int) -> None:
        with suppress(BusyError):
            self._follower.follow(source)

    def sync(self, source: int, depth: SyncDepth) -> None:
        with self._store.pool.connection() as db, suppress(BusyError):
            found = sources.by_id(db, source)
            # Another sync may have run while this one waited.
            if found and depth in sync_schedule.due(db, self._settings, found):
                self._read(db, found, depth)

    sweep = sync  # a permission sync, which has a lane of its own

    def walk(self, source: int) -> None:
        """Syncs a folder that its watcher saw change. It waits for a running sync, which may have missed the change."""
        with self._store.pool.connection() as db:
            try:
                if found := sources.by_id(db, source):
                    self._read(db, found, "changes")
            except BusyError:
                queue.enqueue(db, "walk", delay=RETRY_SECONDS, source=source)

    def _read(self, db: Connection, source: Source, depth: SyncDepth) -> None:
        before = syncs.last_error(db, source.id)
        if changes := sync_source.sync(db, self._settings, source, depth, self._progress, wait=False):
            queue.enqueue(
                db, "commit" if source.kind == "folder" and changes.total() <= MAX_SINGLE_CHANGES else "index"
            )
        if source.is_live and depth != "changes":  # changed permissions change what git may hold
            queue.compile_soon(db, self._settings)
        if (error := syncs.last_error(db, source.id)) and error != before:
            log.warning("The sync of source %d failed. `bible status` says why.", source.id)

    def index(self) -> None:
        with self._store.pool.connection() as db, suppress(BusyError), advisory_lock(db, INDEX):
            derive(db, self._settings, self._progress)

    def compile(self) -> None:
        with self._store.pool.connection() as db:
            if not self._try_compile(db):
                queue.compile_soon(db, self._settings)

    def model(self) -> None:
        """Runs the language model's steps of a compile, and commits the result."""
        with self._store.pool.connection() as db:
            if self._settings.writer:
                try:
                    with advisory_lock(db, MODEL):
                        full_build.run_model(self._store, db, self._progress)
                except BusyError:
                    queue.enqueue(db, "model", delay=RETRY_SECONDS)
                    return
            while not self._try_commit(db):
                self._progress.sleep(POLL_SECONDS)

    # A name of its own, so that a `resume` that is queued for much later does not block queueing `model`.
    resume = model

    def push(self) -> None:
        with self._store.pool.connection() as db, suppress(BusyError), advisory_lock(db, push_repos.PUSH):
            push_repos.push_due(db, self._settings, self._progress)

    def commit(self) -> None:
        """Compiles as soon as no other compile is running."""
        with self._store.pool.connection() as db:
            while not self._try_compile(db):
                self._progress.sleep(POLL_SECONDS)

    def _try_compile(self, db: Connection) -> bool:
        """Returns False if another build has the lock.

        With a model, new text is committed only after the model has read it. A retraction is always committed at once.
        """
        if not self._settings.writer:
            return self._try_commit(db)
        done = not retractions.are_pending(db) or self._try_commit(db)
        queue.enqueue(db, "model")
        return done

    def _try_commit(self, db: Connection) -> bool:
        try:
            with advisory_lock(db, BUILD):
                full_build.commit_pages(self._store, db, self._progress)
        except BusyError:
            return False
        queue.enqueue(db, "embed")
        return True

    def embed(self) -> None:
        with self._store.pool.connection() as db:
            try:
                with advisory_lock(db, EMBED), ThreadPoolExecutor(1, initializer=_lower_priority) as thread:
                    thread.submit(embed, self._store, db, self._progress).result()
                    thread.submit(embed_questions, self._store, db, self._progress).result()
            except BusyError:
                queue.enqueue(db, "embed", delay=RETRY_SECONDS)

    def expire(self) -> None:
        with self._store.pool.connection() as db:
            audit_texts.expire(db, self._settings.audit_text_days)
            llm_calls.expire_person_tokens(db)
            if erasure := erasures.expire(db):
                log.info("Retention erased old items. `bible erasures` has receipt %d.", erasure)
            file_versions.request_full_check(db)
            queue.enqueue(db, "compile")
            file_locations.drop_past_of_deleted(db)
            blobs.delete_orphans(db, self._settings)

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
