"""Decides when jobs are queued. Every worker runs it, and the one that holds the leader's lock acts."""

import logging
from collections.abc import Callable
from datetime import UTC, date, datetime

from apscheduler.schedulers.background import BackgroundScheduler

from compiler.git import local_copy
from jobs import queue
from jobs.tasks import INDEX
from services.build import push_repos
from services.sync import slack_events, sync_schedule, sync_source
from services.sync.folder_watchers import Watchers
from services.sync.slack_listeners import ListenerFactory, Listeners
from store.acl import expiry
from store.db import Connection, session
from store.db.database import BUILD, EMBED, Store
from store.db.leader import LeaderLock
from store.db.queries import rows, run, value
from store.git import remotes
from store.ledger import file as ledger_file
from store.sources import sources
from store.sources.sources import Source

TICK_SECONDS, LISTEN_SECONDS, COPY_SECONDS, COMPILE_SECONDS, LINT_HOUR = 2.0, 5.0, 60, 600, 3
log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self, store: Store, listener: ListenerFactory | None = None, chore: Callable[[], None] | None = None
    ) -> None:
        """The leader opens Slack's connections with `listener`, and calls `chore` every few seconds."""
        self._store, self._listeners, self._chore = store, Listeners(store, listener), chore
        self._watchers = Watchers(store)
        self._leader_lock = LeaderLock(store.address)
        self._warned: set[tuple[int, date, str]] = set()
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})

    def start(self) -> None:
        add, now = self._scheduler.add_job, datetime.now(UTC)
        add(self._as_leader, "interval", [self.tick], seconds=TICK_SECONDS, next_run_time=now)
        add(self._listen, "interval", seconds=LISTEN_SECONDS, next_run_time=now)
        # Grants expire, and a model's budget renews, with no event to tell of it.
        add(self._as_leader, "interval", [lambda db: queue.enqueue(db, "compile")], seconds=COMPILE_SECONDS)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "lint")], hour=LINT_HOUR)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "expire")], hour=LINT_HOUR - 1)
        add(self._as_leader, "cron", [lambda db: queue.enqueue(db, "pack")], hour=LINT_HOUR + 1)
        add(self._drop_outdated, "interval", seconds=COPY_SECONDS, next_run_time=now)
        add(self._update_ledger, "interval", seconds=COPY_SECONDS)
        if self._chore:
            add(self._do_chore, "interval", seconds=LISTEN_SECONDS, next_run_time=now)
        self._scheduler.start()

    def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown()
        self._keep([])
        self._leader_lock.release()

    def leads(self) -> bool:
        return self._leader_lock.try_acquire()

    def tick(self, db: Connection) -> None:
        def free(lock: str) -> bool:
            return not session.is_locked(db, lock)

        for source in sources.active(db):
            for depth in sync_schedule.due(db, self._store.settings, source):
                if free(sync_source.lock_name(source, depth)):
                    queue.enqueue(db, "sweep" if depth == "sweep" else "sync", source=source.id, depth=depth)
            if value(db, "syncs.events_wait", source=source.id) and free(slack_events.lock_name(source.id)):
                queue.enqueue(db, "follow", source=source.id)
        (waits,) = rows(db, "syncs.work_waits")
        if waits["items"] and free(INDEX):
            queue.enqueue(db, "index")
        if waits["pages"] and free(BUILD):
            queue.compile_soon(db, self._store.settings)
        if waits["vectors"] and free(EMBED) and free(BUILD):
            queue.enqueue(db, "embed")
        if remotes.teams_to_push(db, push_repos.RETRY_SECONDS) and free(push_repos.PUSH):
            queue.enqueue(db, "push")
        run(db, "syncs.drop_orphaned_jobs")
        self._tell_of_closures(db)

    def _tell_of_closures(self, db: Connection) -> None:
        """Once a day for each source that is not syncing, and at once when more of it closes."""
        warnings = {(risk.source, risk.now.date(), risk.warning) for risk in expiry.at_risk(db)}
        for source, _, text in warnings - self._warned:
            log.warning("Source %d is not syncing. %s", source, text)
            queue.enqueue(db, "compile")
        self._warned = warnings

    def _drop_outdated(self) -> None:
        with self._store.pool.connection() as db:
            local_copy.drop_outdated(db, self._store.settings)

    def _update_ledger(self) -> None:
        """With what another process could not write, or did not live to."""
        with self._store.pool.connection() as db:
            ledger_file.catch_up(db, self._store.settings)

    def _do_chore(self) -> None:
        if self._chore and self.leads():
            self._chore()

    def _listen(self) -> None:
        if not self._as_leader(lambda db: self._keep(sources.active(db))):
            self._keep([])

    def _keep(self, active: list[Source]) -> None:
        self._listeners.keep(active)
        self._watchers.keep(active)

    def _as_leader(self, act: Callable[[Connection], None]) -> bool:
        if not self.leads():
            return False
        with self._store.pool.connection() as db:
            act(db)
        return True
